//! Mutants in C. Their switches are [spelled](spell) into the copy's own files, so macros and `#if` work on them as they would
//! on the mutant itself. The wrapper then only has to take back those that don't compile.

mod programs;
mod spell;

use std::fs;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use glasstest_model::{
    Compiled, Launch, Lines, Module, Mutating, Notation, Session, SkipKind, Source, Span, Type, UnitKey, stray_bytes,
};
use glasstest_runner::{RollBacks, files, sealed};

use crate::lexer::{Lexeme, Lexer};
use crate::spell::page_size;
use crate::{build_rules, last_build, lower, project, records, unbuilt, wrapper};
pub use programs::test_programs;
pub use spell::{WITHOUT_PROBES, culprit_on};

/// Holds `CPPFLAGS` as glasstest was given it, which a build may change.
const CPPFLAGS_VARIABLE: &str = "GLASSTEST_C_CPPFLAGS";

pub static NOTATION: Notation = Notation {
    operators: Notation::OPERATORS_OF_C,
    and: "&&",
    or: "||",
    not: "!",
    booleans: ["0", "1"],
    null: "0",
    empty_statement: ";",
    opposite_calls: &[
        ["floor", "ceil"],
        ["fmin", "fmax"],
        ["strchr", "strrchr"],
        ["tolower", "toupper"],
        ["islower", "isupper"],
    ],
    arid_names: &["assert", "fprintf(stderr", "perror", "syslog"],
    spare_rounds: 50_000_000,
    workers_fork: false,
    compiled: Some(Compiled {
        never: ["{ if (0) ", " }"],
        instead: |new, old| format!("1 ? {new} : ({old})"),
        blank_values: |ty| match ty {
            Type::Bool => &["0", "1"],
            Type::Integer { .. } | Type::Float { .. } | Type::Pointer(_) | Type::Text => &["0"],
            _ => &[],
        },
        keeps_text_length: true,
        narrower_types: &[
            ["long", "int"],
            ["int", "short"],
            ["int", "unsigned"],
            ["double", "float"],
            ["size_t", "int"],
        ],
        flag_alignment: page_size,
        builds_in_tree: true,
        is_build_step: project::is_build_step,
        is_product: build_rules::is_product,
        warming_up: Duration::ZERO,
    }),
};

/// What holds a directive can't be copied. Also notes the statements between directives of which nothing was lowered.
pub fn note_directives(text: &str, module: &mut Module) {
    let tokens: Vec<_> = Lexer::new(text).filter(|it| it.kind != Lexeme::Comment).collect();
    let directives: Vec<u32> =
        tokens.iter().filter(|it| it.kind == Lexeme::Directive).map(|it| it.span.start).collect();
    let holds = |starts: &[u32], span: Span| {
        starts.get(starts.partition_point(|&it| it < span.start)).is_some_and(|&it| it < span.end)
    };
    let mut lowered = Vec::new();
    for function in &mut module.functions {
        lowered.extend(function.exprs().map(|it| it.1.span.start));
        let holders: Vec<_> = function.exprs().filter(|it| holds(&directives, it.1.span)).map(|it| it.0).collect();
        holders.into_iter().for_each(|it| function.set_replaceable(it, false));
    }
    lowered.sort_unstable();
    let lines = Lines::of(text);
    for run in tokens.split(|it| it.kind == Lexeme::Directive) {
        let acts = run.iter().any(|it| matches!(it.span.text(text), "if" | "return" | "while" | "for" | "switch"));
        let span = run.first().zip(run.last()).map(|(first, last)| first.span.cover(last.span));
        module.left_out.extend(span.filter(|&it| acts && !holds(&lowered, it)).map(|it| lines.line(it.start)));
    }
}

pub fn prepare(session: &dyn Session, mutating: &dyn Mutating, launch: &mut Launch) -> Result<()> {
    let cppflags = std::env::var("CPPFLAGS").unwrap_or_default();
    launch.set(CPPFLAGS_VARIABLE, &cppflags);
    last_build::share(session)?;
    records::register(session, UnitKey(0))?;
    // Text from the cache includes it too.
    wrapper::runtime(session)?;
    session.for_each_source(&|source| {
        let key = session.key(&source, &[]);
        records::register(session, key)?;
        match sealed::read(&cached(session, key)) {
            _ if mutating.is_built() => Ok(()),
            Some(text) => put_in_place(session, &source, &text),
            None => spell_afresh(session, &source, &cppflags, &RollBacks::default()),
        }
    })
}

/// Takes the probes that have been rejected or rolled back out of a file.
pub fn respell(session: &dyn Session, path: &str, roll_backs: &RollBacks) -> Result<()> {
    let turn = fs::File::create(session.cache().join("spelling.lock"))?;
    turn.lock()?;
    last_build::follow(session);
    let source = session.read(path).with_context(|| format!("{path} was not planned"))?;
    spell_afresh(session, &source, &std::env::var(CPPFLAGS_VARIABLE).unwrap_or_default(), roll_backs)
}

/// Says whether the build's flags change what any source is read as.
pub fn learn_from_build(session: &dyn Session) -> Result<bool> {
    let (changed, cppflags) = (last_build::learn(session)?, std::env::var("CPPFLAGS").unwrap_or_default());
    let differs = AtomicBool::new(false);
    session.for_each_source(&|source| {
        let read = |flags: &[String]| {
            let module = unbuilt::lower_for_reading(&source, session.original(), flags, &cppflags).ok()?;
            Some(lower::fingerprint(&module))
        };
        if let Some(earlier) = changed.get(&source.path).filter(|_| !differs.load(Relaxed)) {
            differs.fetch_or(read(earlier) != read(&last_build::flags_of(session.original(), &source.path)), Relaxed);
        }
        Ok(())
    })?;
    Ok(differs.into_inner())
}

fn cached(session: &dyn Session, key: UnitKey) -> std::path::PathBuf {
    session.cache().join("spelled").join(key.to_string())
}

fn spell_afresh(session: &dyn Session, source: &Source, cppflags: &str, roll_backs: &RollBacks) -> Result<()> {
    let flags = last_build::flags_of(session.original(), &source.path);
    let lowered = unbuilt::lower_for_reading(source, session.original(), &flags, cppflags);
    let mut module = lowered.map_err(|skip| anyhow!("{}:{}: {}", source.path, skip.line, skip.reason))?;
    roll_backs.apply(source, &mut module);
    for function in &mut module.functions {
        if function.body.is_some_and(|it| !function[it].span.text(&source.text).starts_with('{')) {
            function.unmeasured.get_or_insert((SkipKind::Function, "a macro writes its braces".into()));
        }
    }
    let key = session.key(source, &[]);
    let text =
        spell::spell(&source.text, &module, &session.plan(key, source, &module)?, key, &wrapper::runtime(session)?);
    let bytes = stray_bytes::encode(&text);
    sealed::write(&cached(session, key), &bytes)?;
    put_in_place(session, source, &bytes)
}

/// A link would lead to another file, perhaps the user's, so it is replaced and not followed.
fn put_in_place(session: &dyn Session, source: &Source, text: &[u8]) -> Result<()> {
    let file = session.project().join(&source.path);
    if *text == *stray_bytes::encode(&source.text)
        || !file.parent().and_then(|it| it.canonicalize().ok()).is_some_and(|it| it.starts_with(session.project()))
    {
        return Ok(());
    }
    files::overwrite_unnoticed(&file, text).with_context(|| format!("can't write {}", file.display()))
}
