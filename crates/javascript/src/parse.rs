//! Parses a file and resolves its names.

use glasstest_model::{Lines, Module, Skip, Source};
use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::{ParseOptions, Parser};
use oxc_semantic::SemanticBuilder;
use oxc_span::SourceType;

use crate::sites::Layout;
use crate::{lower, spell};

pub fn lower(source: &Source) -> Result<(Module, Layout), Skip> {
    let allocator = Allocator::default();
    let program = parse(&allocator, source)?;
    let scoping = SemanticBuilder::new().build(&program).semantic.into_scoping();
    let globals = scoping.root_unresolved_references().keys().map(|name| name.as_str());
    if let Some(name) = scoping.symbol_names().chain(globals).find(|name| name.starts_with(spell::FLAGS)) {
        let line = Lines::of(&source.text).line(source.text.find(name).unwrap_or(0) as u32);
        return Err(Skip::file(line, format!("probes use the name `{name}`; rename it")));
    }
    Ok(lower::program(&program, &scoping))
}

/// A file whose name doesn't settle it may be a script or a module, and a module need not import or export.
pub fn parse<'a>(allocator: &'a Allocator, source: &'a Source) -> Result<Program<'a>, Skip> {
    let extension = source.path.rsplit('.').next().unwrap_or_default();
    let dialect = match extension {
        "ts" | "mts" | "cts" => SourceType::ts(),
        "tsx" => SourceType::tsx(),
        _ => SourceType::jsx(),
    };
    let parse_as = |source_type| {
        let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
        let parsed = Parser::new(allocator, &source.text, source_type).with_options(options).parse();
        let Some(error) = parsed.diagnostics.errors().next() else { return Ok(parsed.program) };
        let offset = error.labels.iter().next().map_or(0, |label| label.offset());
        Err(Skip::file(Lines::of(&source.text).line(offset), format!("it doesn't parse: {}", error.message)))
    };
    match extension {
        "mjs" | "mts" => parse_as(dialect.with_module(true)),
        _ => parse_as(dialect.with_unambiguous(true)).or_else(|skip| parse_as(dialect.with_module(true)).or(Err(skip))),
    }
}
