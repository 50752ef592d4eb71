//! Sets of class files: reading them, what they show of how they were compiled, and whether twins match them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::Result;

use super::archive;
use crate::class_file::{ClassFile, INVOKESTATIC, Member};

const PRIVATE_AND_SYNTHETIC: u16 = 0x1002;
const PREVIEW_MINOR_VERSION: u16 = 0xffff;
const LDC2_W: u8 = 0x14;

/// The classes of one source, by name.
pub type Classes = BTreeMap<String, Vec<u8>>;

/// The classes of some packages in a folder or jar, by the name of their source.
pub fn read(location: &Path, packages: &BTreeSet<&str>) -> Result<BTreeMap<String, Classes>> {
    let mut sources = BTreeMap::<String, Classes>::new();
    let mut add = |package: &str, bytes: Vec<u8>| {
        let names = ClassFile::parse(&bytes).map(|it| (it.source(), String::from_utf8_lossy(it.name).into_owned()));
        if let Some((source, name)) = names.filter(|it| package_of(&it.1) == package) {
            sources.entry(source).or_default().insert(name, bytes);
        }
    };
    if location.is_dir() {
        for package in packages {
            let files = fs::read_dir(location.join(package)).into_iter().flatten().flatten().map(|it| it.path());
            for file in files.filter(|it| it.extension().is_some_and(|it| it == "class")) {
                add(package, fs::read(file)?);
            }
        }
    } else {
        let is_wanted = |path: &str| path.ends_with(".class") && packages.contains(package_of(path));
        archive::for_each_file(location, is_wanted, |path, bytes| {
            add(package_of(path), bytes);
            Ok(())
        })?;
    }
    Ok(sources)
}

pub fn package_of(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |it| it.0)
}

/// The options of a compilation, as far as its classes show them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Traits {
    pub release: u16,
    pub preview: bool,
    pub source_names: bool,
    pub lines: bool,
    pub variables: bool,
    pub parameters: bool,
}

impl Traits {
    pub fn of(classes: &Classes) -> Self {
        let mut traits = Self::default();
        for class in classes.values().filter_map(|it| ClassFile::parse(it)) {
            // A record's constructor has its names with or without `-parameters`, and mandated parameters have none.
            let is_record = class.supertypes.first() == Some(&&b"java/lang/Record"[..]);
            let has_names =
                |it: &Member| class.attribute(it, "MethodParameters").is_some_and(|it| it.get(1..3) > Some(&[0, 0]));
            traits.release = traits.release.max(class.version.0.saturating_sub(44));
            traits.preview |= class.version.1 == PREVIEW_MINOR_VERSION;
            traits.source_names |= class.mentions("SourceFile");
            traits.lines |= class.mentions("LineNumberTable");
            traits.variables |= class.mentions("LocalVariableTable");
            traits.parameters |= class.methods.iter().any(|it| has_names(it) && !(is_record && it.name == b"<init>"));
        }
        traits
    }

    /// Takes in those of another source of the same build. One with no code or no parameters shows nothing of those options.
    pub fn absorb(&mut self, other: Self) {
        self.preview |= other.preview;
        self.source_names |= other.source_names;
        self.lines |= other.lines;
        self.variables |= other.variables;
        self.parameters |= other.parameters;
    }
}

/// How twins differ from the user's classes in a way that probes don't explain, if they do. Classes that only the user
/// has are left over from an earlier build. Switches keep javac from joining constants, so with `has_switches` only the strings
/// that show an encoding are compared.
pub fn difference(users: &Classes, twins: &Classes, has_switches: bool) -> Option<String> {
    twins.iter().find_map(|(name, twin)| {
        let Some(users) = users.get(name).and_then(|it| ClassFile::parse(it)) else {
            return Some(format!("`{name}` is missing"));
        };
        let twin = ClassFile::parse(twin)?;
        let (expected, found) = (members(&users), members(&twin));
        if let Some((_, member, _)) = expected.symmetric_difference(&found).next() {
            return Some(format!("`{name}.{}` differs", String::from_utf8_lossy(member)));
        }
        let strings: BTreeSet<_> = twin.strings().collect();
        let is_alike = users.supertypes == twin.supertypes
            && users.strings().all(|it| strings.contains(it) || has_switches && it.is_ascii());
        (!is_alike).then(|| format!("`{name}` has other strings or supertypes"))
    })
}

/// The bodies of lambdas are left out: compilers name them differently, and merge those that are alike.
fn members<'b>(class: &ClassFile<'b>) -> BTreeSet<(u16, &'b [u8], &'b [u8])> {
    let visible = class
        .fields
        .iter()
        .chain(&class.methods)
        .filter(|it| it.access & PRIVATE_AND_SYNTHETIC != PRIVATE_AND_SYNTHETIC);
    visible.map(|it| (it.access, it.name, it.descriptor)).collect()
}

/// Moves the probes that belong before a constructor call or an enum's constants to the start of their methods.
pub fn hoist_probes(bytes: &[u8]) -> Option<Vec<u8>> {
    const NOP: u8 = 0;
    let class = ClassFile::parse(bytes)?;
    let callees = ["markFirst", "traceFirst"].map(|name| class.method_constant("glasstest/Probe", name));
    let is_hoisted = |code: &[u8]| {
        matches!(*code, [LDC2_W, flag, flag_low, INVOKESTATIC, callee, callee_low]
            if callees.contains(&Some(u16::from_be_bytes([callee, callee_low])))
                && class.flag(u16::from_be_bytes([flag, flag_low])).is_some())
    };
    let (mut emptied, mut prologues) = (bytes.to_vec(), Vec::new());
    for (index, method) in class.methods.iter().enumerate().filter(|it| it.1.name.starts_with(b"<")) {
        let calls: Vec<&[u8]> = class.instructions(method)?.windows(6).filter(|it| is_hoisted(it)).collect();
        for call in &calls {
            emptied[call.as_ptr().addr() - bytes.as_ptr().addr()..][..call.len()].fill(NOP);
        }
        prologues.extend((!calls.is_empty()).then(|| (index, calls.concat())));
    }
    let class = ClassFile::parse(&emptied)?;
    let prologues: Vec<_> = prologues.into_iter().map(|(index, code)| (&class.methods[index], code)).collect();
    class.with_prologues(&[], &prologues)
}
