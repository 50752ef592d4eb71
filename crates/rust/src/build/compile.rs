//! Compiles one of the project's crates twice. The user's own text goes first, and gives the warnings, the errors and
//! the list of files. Its mirror then gives the outputs, with lints off and nothing printed.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use glasstest_model::Session;
use glasstest_runner::{ROUNDS_FOR_MUTANTS, RollBacks};
use tempfile::TempDir;

use super::dep_info::{self, DepInfo};
use super::invocation::Invocation;
use super::loans::{self, Original};
use super::mirror::Mirror;
use super::record::{self, Record, source_at};
use super::runtime::Runtime;
use super::slot::Slot;
use super::{expansion, messages, protocol, tools};
use crate::cfg::Cfg;

const NOT_PER_TEST: &str = "glasstest's test harness doesn't build with this compiler and these options, so some Rust \
                            tests are not told apart";

/// Lints that stop a build by default, and so rule out a mutant.
const FATAL_LINTS: [&str; 3] = ["arithmetic_overflow", "overflowing_literals", "unconditional_panic"];
/// The one that mutants cause in a crate that denies warnings.
const STRICT_LINT: &str = "unused_comparisons";

/// Serves as `compiler`. Crates that are not the project's are left to it, behind the user's own `wrapper`.
pub fn run(
    session: &dyn Session,
    slot: Option<Slot>,
    wrapper: Option<OsString>,
    compiler: &OsStr,
    arguments: &[OsString],
) -> Result<i32> {
    let by_cargo =
        std::env::var_os("CARGO_CRATE_NAME").is_some() && arguments.first().is_some_and(|it| it == "--crate-name");
    let compiler = if by_cargo { tools::find_for_cargo(compiler)? } else { tools::find(compiler)? };
    let invocation = Invocation::parse(arguments).filter(|it| it.builds() && is_the_projects(session, it));
    let (Some(slot), Some(invocation)) = (slot, invocation) else {
        let mut command = Command::new(wrapper.as_deref().unwrap_or(compiler.as_os_str()));
        command.args(wrapper.map(|_| compiler)).args(arguments);
        return tools::hand_over(command);
    };
    let scratch = tempfile::tempdir_in(session.run_folder())?;
    let record = Record { id: invocation.id(&std::env::current_dir()?), ..Record::default() };
    let runtime = Runtime::install(&slot)?;
    Compilation { session, slot, runtime, compiler, invocation, scratch, harness: None, record }.run()
}

/// Cargo caps the lints of crates from a registry, which may be kept inside the project.
fn is_the_projects(session: &dyn Session, invocation: &Invocation) -> bool {
    let root = invocation.root.canonicalize().unwrap_or_default();
    let is_fetched = invocation.value("--cap-lints").is_some() && !invocation.is_test();
    source_at(session, &root).is_some() || root.starts_with(session.project()) && !is_fetched
}

struct Compilation<'a> {
    session: &'a dyn Session,
    slot: Slot,
    runtime: Runtime,
    compiler: PathBuf,
    /// As the user gave it.
    invocation: Invocation,
    scratch: TempDir,
    /// What stands in for the crate `test`.
    harness: Option<PathBuf>,
    record: Record,
}

/// How the compiler ended. What it said is empty if that went straight to the user.
struct Ending {
    status: i32,
    said: Vec<u8>,
}

impl Compilation<'_> {
    fn run(mut self) -> Result<i32> {
        // A crate with no source to measure needs nothing more, so one that seems to have none is built at once.
        let only_check = source_at(self.session, &self.invocation.root.canonicalize()?).is_some();
        if self.invocation.is_test() && !self.invocation.values("--extern").any(|it| it.starts_with("test=")) {
            self.harness = self.runtime.harness(|| self.bare_compiler())?;
            self.record.warning = self.harness.is_none().then(|| NOT_PER_TEST.into());
        }
        let (mut ending, listed) = self.compile_original(only_check, false)?;
        if ending.status == 0 {
            let inputs = listed.inputs.iter().filter_map(|it| it.canonicalize().ok());
            self.record.inputs = inputs.filter(|it| !it.starts_with(self.slot.folder())).collect();
            self.record.fingerprint = record::fingerprint(self.session, &self.record.inputs);
            self.record.expansion = expansion::gather(self.scratch.path())?;
            let is_script = self.invocation.value("--crate-name").is_some_and(|it| it.starts_with("build_script_"));
            if only_check || !is_script && self.record.inputs.iter().any(|it| source_at(self.session, it).is_some()) {
                ending = self.compile_again(&listed, ending)?;
            }
        }
        if ending.status == 0 {
            self.keep_record(listed.variables)?;
        }
        std::io::stderr().write_all(&ending.said)?;
        Ok(ending.status)
    }

    /// Makes the outputs from the mirror, or failing that from the original. `first` is how the first compilation ended.
    fn compile_again(&mut self, listed: &DepInfo, first: Ending) -> Result<Ending> {
        let notices = match self.compile_mirror(listed)? {
            Some(notices) => notices,
            None => match self.compile_original(false, true)?.0 {
                ending if ending.status == 0 => messages::part_notices(&ending.said).0,
                ending => return Ok(ending),
            },
        };
        Ok(Ending { status: 0, said: [messages::part_notices(&first.said).1, notices].concat() })
    }

    fn keep_record(&mut self, variables: Vec<(String, String)>) -> Result<()> {
        let names_copy = |it: &(String, String)| {
            it.0 == "CARGO_TARGET_TMPDIR" || Path::new(&it.1).starts_with(self.session.project())
        };
        self.record.is_bound = variables.iter().any(names_copy);
        self.record.libraries = self.invocation.libraries();
        self.note_expected_programs();
        self.record.save(&self.slot)?;
        self.record.lend_programs(&self.slot)?;
        if self.is_in_slot() {
            return Ok(());
        }
        if let Some(mutating) = self.session.mutating() {
            self.record.outputs.iter().for_each(|it| mutating.note_stray(it));
        }
        let (compiler, folder) = (self.compiler.clone(), std::env::current_dir()?);
        let original = Original { compiler, arguments: self.invocation.arguments(), folder, variables };
        loans::lend_outputs(&self.slot, &self.record.outputs, original)?;
        Ok(protocol::announce(self.session.run_folder(), format!("{:016x}", self.record.id).as_ref())?)
    }

    /// Whether the outputs go to glasstest's own target folder, rather than among the user's files.
    fn is_in_slot(&self) -> bool {
        self.invocation.value("--out-dir").is_some_and(|it| Path::new(it).starts_with(self.slot.folder()))
    }

    /// The compiler, for the same target.
    fn bare_compiler(&self) -> Command {
        let mut command = Command::new(&self.compiler);
        command.args(&self.invocation.chooser);
        command.args(
            ["--target", "--sysroot"].iter().filter_map(|it| Some(format!("{it}={}", self.invocation.value(it)?))),
        );
        command
    }

    /// Where the compiler lists its files: where it was asked to, if that is plain to see.
    fn asked_list(&self) -> Option<PathBuf> {
        let asked = self.invocation.emitted().into_iter().find(|it| it.0 == "dep-info")?;
        let stem = self.invocation.root.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_");
        let [name, extra] = ["--crate-name", "-Cextra-filename"].map(|it| self.invocation.value(it));
        let folder = Path::new(self.invocation.value("--out-dir").unwrap_or_default());
        Some(match (asked.1, self.invocation.value("-o")) {
            (Some(path), _) => path.into(),
            (None, Some(output)) => Path::new(output).with_extension("d"),
            (None, None) => folder.join(format!("{}{}.d", name.unwrap_or(&stem), extra.unwrap_or_default())),
        })
    }

    /// Runs the compiler, with the harness if there is one. The project's macros record in `lane`.
    fn call(&self, mut invocation: Invocation, lane: &Path, held_back: bool) -> Result<Ending> {
        if let Some(harness) = &self.harness {
            invocation = invocation.with("--extern", format_args!("test={}", harness.display()));
        }
        let mut command = Command::new(&self.compiler);
        command.args(invocation.arguments()).env(self.slot.lane_variable(), lane).stdin(Stdio::inherit());
        // What macros print is printed once.
        command.stdout(if lane.exists() { Stdio::inherit() } else { Stdio::null() });
        command.stderr(if held_back { Stdio::piped() } else { Stdio::inherit() });
        let output = command.output().with_context(|| tools::cannot_run(&command))?;
        Ok(Ending { status: tools::code(output.status), said: output.stderr })
    }

    /// The user's invocation, made to list its files at the path given with it.
    fn listing(&self) -> (Invocation, PathBuf) {
        let (invocation, own) = (self.invocation.clone(), self.scratch.path().join("files.d"));
        match (self.asked_list(), invocation.value("--emit")) {
            (Some(asked), _) => (invocation, asked),
            (None, Some(_)) => (invocation.with("--emit", format_args!("dep-info={}", own.display())), own),
            (None, None) => (invocation.with("--emit", format_args!("link,dep-info={}", own.display())), own),
        }
    }

    /// When it is a `repeat`, the user has seen the warnings.
    fn compile_original(&mut self, only_check: bool, repeat: bool) -> Result<(Ending, DepInfo)> {
        let (mut invocation, mut list) = self.listing();
        if only_check {
            list = self.scratch.path().join("check.d");
            let incremental = invocation.value("-Cincremental").map(|it| format!("{it}/check"));
            invocation = invocation.without(&["--emit", "-o", "--out-dir", "-Cincremental"]);
            invocation = invocation.with("--emit", format_args!("metadata,dep-info={}", list.display()));
            invocation = invocation.with("--out-dir", self.scratch.path().display());
            invocation = incremental.into_iter().fold(invocation, |it, folder| it.with("-Cincremental", folder));
        }
        let lane = expansion::open(self.scratch.path())?;
        let is_json = self.invocation.value("--json").is_some();
        let mut ending = self.call(invocation.clone(), &lane, is_json || repeat || self.harness.is_some())?;
        if ending.status != 0 && self.harness.take().is_some() {
            self.record.warning = Some(NOT_PER_TEST.into());
            ending = self.call(invocation, &lane, is_json || repeat)?;
        }
        if ending.status != 0 {
            return Ok((Ending { said: messages::part_notices(&ending.said).1, ..ending }, DepInfo::default()));
        }
        let listed = DepInfo::read(&list, self.scratch.path())?;
        self.record.outputs = listed.outputs.clone();
        Ok((ending, listed))
    }

    /// Gives the notices for Cargo, or None if the outputs are still to be made from the original.
    fn compile_mirror(&mut self, listed: &DepInfo) -> Result<Option<Vec<u8>>> {
        let asking = self.invocation.clone().without(&["--emit", "-o", "--out-dir"]).with("--print", "cfg");
        let listing = Command::new(&self.compiler).args(asking.arguments()).output()?.stdout;
        let cfg = Cfg::from_listing(&String::from_utf8_lossy(&listing));
        let obstacle = cfg.obstacle_to_recording();
        let top = Record::folder(&self.slot, self.record.id).join("mirror");
        let edition = self.invocation.edition().unwrap_or(ra_ap_syntax::Edition::LATEST);
        let mut mirror = Mirror::new(self.session, &self.invocation, top, edition, cfg);
        mirror.read(&listed.inputs)?;

        let outcome = match obstacle {
            Some(reason) => Err(reason.to_string()),
            None => self.until_it_compiles(&mut mirror)?,
        };
        let notices = match outcome {
            Ok(None) => None,
            Ok(Some((notices, outputs))) => {
                self.record.outputs = outputs;
                Some(notices)
            }
            Err(reason) => {
                mirror.give_up_on(&reason, |_| true);
                None
            }
        };
        (self.record.files, self.record.set_apart) = (mirror.fates, mirror.set_apart);
        Ok(notices)
    }

    /// Compiles the mirror, taking back the probes that the compiler rejects. Gives its notices and outputs, nothing if
    /// there is no probe, or the reason that it failed.
    fn until_it_compiles(&self, mirror: &mut Mirror) -> Result<Result<Option<Built>, String>> {
        let (invocation, list) = self.listing();
        let original = self.invocation.root.parent().unwrap_or(Path::new(""));
        let mirrored: PathBuf = mirror.of(original)?.components().collect();
        let mapping = format!("{}={}", mirrored.display(), self.invocation.remapped(original).display());
        let mut invocation = invocation.without(&["--cap-lints", "--error-format", "--color"]);
        invocation = invocation.with("--cap-lints", "allow").with("--error-format", "json");
        invocation = invocation.with("--remap-path-prefix", mapping);
        invocation.root = mirrored.join(self.invocation.root.file_name().unwrap_or_default());

        if self.session.mutating().is_some() {
            let lints = FATAL_LINTS.into_iter().chain(self.denies_warnings().then_some(STRICT_LINT));
            invocation = lints.fold(invocation, |it, lint| it.with("--force-warn", lint));
        }

        let (mut outcome, mut rounds) = (Ok(None), 0);
        RollBacks::default().until_it_compiles(|roll_backs| {
            loop {
                if !mirror.write(roll_backs, &self.runtime, self.record.id)? && outcome.is_ok() {
                    return Ok(Vec::new());
                }
                let ending = self.call(invocation.clone(), &self.scratch.path().join("no-lane"), true)?;
                let complaints = messages::complaints(&ending.said);
                let first = complaints.iter().find(|it| it.is_error).and_then(|it| it.message.lines().next());
                outcome = match ending.status {
                    0 => Ok(Some(messages::part_notices(&ending.said).0)),
                    _ => Err(format!(
                        "its crate doesn't compile with probes ({})",
                        first.unwrap_or("the compiler crashed")
                    )),
                };
                let blamed = complaints.iter().filter(|it| mirror.reject(it) && it.is_error).count();
                rounds += 1;
                if blamed == 0 || rounds > ROUNDS_FOR_MUTANTS {
                    return Ok(complaints.iter().filter_map(|it| mirror.locate(it)).collect());
                }
            }
        })?;
        let Ok(Some(notices)) = outcome else { return Ok(outcome.map(|_| None)) };

        let listed = DepInfo::read(&list, self.scratch.path())?;
        let reason = "it is included by its absolute path, which leads past the copy that has probes";
        mirror.give_up_on(reason, |path| listed.inputs.iter().any(|it| it == path));
        dep_info::translate(&list, &mirrored, original)?;
        Ok(Ok(Some((notices, listed.outputs))))
    }

    fn denies_warnings(&self) -> bool {
        ["-D", "--deny", "-F", "--forbid"].iter().flat_map(|it| self.invocation.values(it)).any(|it| it == "warnings")
            || fs::read_to_string(&self.invocation.root).is_ok_and(|it| it.contains("deny(warnings"))
    }

    /// Notes a test that spells out Cargo's usual target folder, to start a program or to write a file there.
    fn note_expected_programs(&mut self) {
        let names_target = |text: String| text.contains("target/") || text.contains("\"target\"");
        let code = self.record.inputs.iter().filter(|it| it.extension() == Some("rs".as_ref()));
        if self.invocation.is_test() && self.is_in_slot() && code.flat_map(fs::read_to_string).any(names_target) {
            let programs = std::env::vars_os().filter(|it| it.0.as_encoded_bytes().starts_with(b"CARGO_BIN_EXE_"));
            let programs = programs.map(|it| it.1.into()).collect();
            self.record.expects = std::path::absolute("target").ok().map(|usual| (programs, usual));
        }
    }
}

/// The notices that a compilation gave, and its outputs.
type Built = (Vec<u8>, Vec<PathBuf>);
