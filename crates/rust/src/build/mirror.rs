//! The copy of a crate that is compiled in its place. It repeats the path of each file that the compiler reads, from the
//! root of the file system, so that `mod`, `#[path]` and `include_str!` find what they would have. Measured files have
//! probes, and the rest are links.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use glasstest_model::{Edits, Session, Skip, Source, UnitKey, decode_utf8};
use glasstest_runner::markers::Marks;
use glasstest_runner::{CompileError, RollBacks, lane};
use ra_ap_syntax::ast::{self, AstNode, AstToken};
use ra_ap_syntax::{Edition, SourceFile};

use super::invocation::Invocation;
use super::messages::{Complaint, Place};
use super::record::{Fate, source_at};
use super::runtime::Runtime;
use crate::cfg::{Cfg, Standing};
use crate::modules::{self, SetApart};
use crate::{columns, lower, spell, syntax};

pub struct Mirror<'a> {
    session: &'a dyn Session,
    invocation: &'a Invocation,
    /// Stands for the root of the file system.
    top: PathBuf,
    edition: Edition,
    cfg: Cfg,
    inputs: Vec<Input>,
    pub set_apart: Vec<SetApart>,
    /// What has become of each source.
    pub fates: BTreeMap<String, Fate>,
    /// Where each source's mutants are in the mirror.
    marks: BTreeMap<String, Marks>,
}

struct Input {
    /// As the compiler spells it.
    path: PathBuf,
    /// Its path in the project, if it is to be measured.
    source: Option<String>,
    /// For a Rust file that parses.
    code: Option<(String, SourceFile)>,
}

impl<'a> Mirror<'a> {
    pub fn new(session: &'a dyn Session, invocation: &'a Invocation, top: PathBuf, edition: Edition, cfg: Cfg) -> Self {
        let (inputs, set_apart, fates, marks) = Default::default();
        Self { session, invocation, top, edition, cfg, inputs, set_apart, fates, marks }
    }

    /// Reads the files that the compiler read.
    pub fn read(&mut self, paths: &[PathBuf]) -> Result<()> {
        for path in paths {
            let real = path.canonicalize().unwrap_or_default();
            let (source, is_root) = (source_at(self.session, &real).map(String::from), *path == self.invocation.root);
            let text = match &source {
                Some(source) => self.session.read(source).map(|it| it.text).ok_or(Skip::file(1, "it can't be read")),
                None if is_root
                    || real.starts_with(self.session.project()) && real.extension() == Some("rs".as_ref()) =>
                {
                    decode_utf8(fs::read(path)?)
                }
                None => Err(Skip::file(1, "it is not Rust")),
            };
            let code = text.and_then(|text| Ok((syntax::parse(&text, Some(self.edition))?.0, text)));
            match (&code, real.strip_prefix(self.session.project())) {
                (Ok((file, _)), Ok(path)) => {
                    self.set_apart.extend(modules::set_apart(&path.to_string_lossy(), file, is_root, &self.cfg));
                }
                (Err(skip), _) => self.fates.extend(source.clone().map(|path| (path, Fate::Skipped(skip.clone())))),
                _ => {}
            }
            self.inputs.push(Input { path: path.clone(), source, code: code.ok().map(|(file, text)| (text, file)) });
        }
        for input in &mut self.inputs {
            let is_test = |path: &mut String| modules::standing_of(path, &self.set_apart) == Standing::Test;
            self.fates.extend(input.source.take_if(is_test).map(|path| (path, Fate::Test)));
        }
        Ok(())
    }

    /// Where a file or folder, as the compiler would spell it, is in the mirror.
    pub fn of(&self, path: &Path) -> Result<PathBuf> {
        Ok(self.top.join(std::env::current_dir()?.join(path).strip_prefix("/")?))
    }

    /// Plans the probes and writes the mirror. Tells whether there are any.
    pub fn write(&mut self, roll_backs: &RollBacks, runtime: &Runtime, build: u64) -> Result<bool> {
        let (mut texts, mut units) = (Vec::new(), BTreeMap::new());
        for input in &self.inputs {
            let Some((text, file)) = &input.code else {
                texts.push(None);
                continue;
            };
            let (mut edits, mut anchors) = (Edits::default(), Vec::new());
            if let Some(path) = &input.source {
                let source = Source { path: path.clone(), text: text.clone() };
                // Mutants were planned with no build at hand.
                let alone = self.session.mutating().and_then(|_| lower::lower_alone(text).ok());
                let mut lowered = alone.unwrap_or_else(|| lower::lower(text, file, self.edition, &self.cfg));
                roll_backs.apply(&source, &mut lowered.module);
                // Builds that differ only in options which the file doesn't ask about share a unit.
                let variant = format!("{:?}{:?}{}", self.edition, lowered.left_out, roll_backs.variant(path));
                let key: UnitKey = self.session.key(&source, variant.as_bytes());
                let plan = self.session.plan(key, &source, &lowered.module)?;
                spell::spell(text, &lowered, &plan, key, &mut edits);
                units.extend((plan.flags > 0).then_some((key, plan.flags)));
                anchors = columns::anchors(&lowered);
                self.fates.insert(source.path, Fate::Measured { unit: key.0, left_out: lowered.left_out });
            }
            quote_originals(file, text, &std::path::absolute(&input.path)?, &mut edits);
            let probed = columns::apply_keeping(edits, text, file, &anchors);
            self.marks.extend(self.session.mutating().and(input.source.clone()).map(|path| (path, Marks::of(&probed))));
            texts.push(Some(probed));
        }
        if self.session.mutating().is_some() && !units.is_empty() {
            units.insert(UnitKey(0), lane::RESERVED as u32);
        }
        fs::remove_dir_all(&self.top).ok();
        for (input, mut text) in self.inputs.iter().zip(texts) {
            if input.path == self.invocation.root {
                let loader = runtime.loader(self.edition, build, &Vec::from_iter(units.clone()));
                text = Some(text.map_or_else(|| fs::read_to_string(&input.path), Ok)? + &loader);
            }
            self.put(&input.path, text).with_context(|| format!("can't write in {}", self.top.display()))?;
        }
        Ok(!units.is_empty())
    }

    fn put(&self, original: &Path, text: Option<String>) -> Result<()> {
        let file = self.of(original)?;
        fs::create_dir_all(file.parent().unwrap_or(&file))?;
        // One file can have two spellings. Writing through a link would change the user's.
        if file.symlink_metadata().is_ok() {
            return Ok(());
        }
        match text {
            Some(text) => fs::write(file, text)?,
            None => std::os::unix::fs::symlink(std::path::absolute(original)?, file)?,
        }
        Ok(())
    }

    /// The complaint as an error in a measured file, if it points into one.
    pub fn locate(&self, complaint: &Complaint) -> Option<CompileError> {
        let (path, place) = complaint.places.iter().find_map(|it| Some((self.source_of(it)?, it)))?;
        complaint.is_error.then(|| CompileError {
            path: path.into(),
            line: place.line,
            message: complaint.message.clone(),
        })
    }

    fn source_of(&self, place: &Place) -> Option<&str> {
        self.inputs.iter().find(|it| self.invocation.remapped(&it.path) == place.file)?.source.as_deref()
    }

    /// Drops the mutants that a complaint is about. Gives whether there were any.
    pub fn reject(&self, complaint: &Complaint) -> bool {
        let path = complaint.places.iter().find_map(|it| self.source_of(it));
        let Some(((mutating, path), marks)) =
            self.session.mutating().zip(path).zip(path.and_then(|it| self.marks.get(it)))
        else {
            return false;
        };
        let places = complaint.places.iter().filter(|it| self.source_of(it) == Some(path));
        let mut culprits = marks.blame(&Vec::from_iter(places.map(|it| it.bytes.clone())));
        culprits.retain(|it| complaint.is_error || it.alternative.is_some());
        culprits.iter().for_each(|&it| mutating.reject(path, it));
        !culprits.is_empty()
    }

    /// Lists the sources that pass the test as not measured after all.
    pub fn give_up_on(&mut self, reason: &str, test: impl Fn(&Path) -> bool) {
        for input in self.inputs.iter().filter(|it| it.code.is_some() && test(&it.path)) {
            self.fates.extend(input.source.clone().map(|path| (path, Fate::Skipped(Skip::file(1, reason)))));
        }
    }
}

/// Makes `include_str!` and `include_bytes!` of a Rust file name the user's, and not the mirror's with its probes.
fn quote_originals(file: &SourceFile, text: &str, path: &Path, edits: &mut Edits) {
    if !text.contains("include_str") && !text.contains("include_bytes") {
        return;
    }
    let tokens: Vec<_> = syntax::code_tokens(file.syntax()).collect();
    for (at, _) in tokens.iter().enumerate().filter(|it| matches!(it.1.text(), "include_str" | "include_bytes")) {
        let Some([_, _, first, rest @ ..]) =
            tokens.get(at + 1..).filter(|it| it.first().is_some_and(|it| it.text() == "!"))
        else {
            continue;
        };
        let literal = ast::String::cast(first.clone()).and_then(|it| Some(it.value().ok()?.into_owned()));
        let (last, original) = match (literal, rest) {
            (Some(named), _) if named.ends_with(".rs") => (first, path.with_file_name(named)),
            (None, [bang, _, last, ..]) if first.text() == "file" && bang.text() == "!" => (last, path.into()),
            _ => continue,
        };
        edits.replace(syntax::span_of(first.text_range().cover(last.text_range())), format!("{original:?}"));
    }
}
