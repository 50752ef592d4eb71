//! Points Cargo at the slot's target folder and at glasstest's hooks.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use glasstest_model::{Launch, Session};

use super::protocol::{self, SAVED_PREFIX};
use super::runtime::Runtime;
use super::slot::Slot;
use super::{loans, tools};

pub const WRAPPER_VARIABLE: &str = "RUSTC_WRAPPER";
pub const RUSTDOC_VARIABLE: &str = "RUSTDOC";
/// Commands that ship what they build, which must therefore have no probes.
const SHIPPING: [&str; 3] = ["install", "package", "publish"];
/// Cargo's own options that take a value, and may come before the command's name.
const OPTIONS_WITH_VALUES: [&str; 4] = ["--color", "--config", "-C", "-Z"];

/// Sets Cargo's variables, and saves the user's. The environment reaches a Cargo that is not started through `PATH`.
pub fn redirect(launch: &mut Launch, slot: &Slot, runtime: &Runtime) {
    for (name, value) in [
        ("CARGO_TARGET_DIR", slot.target()),
        ("CARGO_BUILD_BUILD_DIR", slot.target()),
        (WRAPPER_VARIABLE, runtime.wrapper()),
        (RUSTDOC_VARIABLE, runtime.rustdoc()),
    ] {
        let saved = format!("{SAVED_PREFIX}{name}");
        // What is already saved was saved by a run around this one.
        let users = launch.variable(&saved).or_else(|| launch.variable(name));
        launch.set(&saved, users.unwrap_or_default());
        launch.set(name, value);
    }
}

/// What the user had in one of the variables that [`redirect`] sets.
pub fn users_value(name: &str) -> Option<OsString> {
    std::env::var_os(format!("{SAVED_PREFIX}{name}")).filter(|it| !it.is_empty())
}

pub fn restore_users_variables(command: &mut Command) {
    for (name, value) in protocol::users_variables() {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}

/// Where the whole command is Cargo's, does the shim's work now.
pub fn bypass_shim(launch: &mut Launch, project: &Path) {
    if let [program, arguments @ ..] = launch.command.as_slice()
        && Path::new(program).ends_with("cargo")
        && let Ok(cargo) = tools::find(program)
        && let line = CommandLine(arguments)
        && line.is_measured(project)
    {
        launch.command = [cargo.into()].into_iter().chain(line.without("--target-dir")).collect();
    }
}

/// Serves the `cargo` on `PATH`.
pub fn run(session: &dyn Session, slot: Option<Slot>, arguments: &[OsString]) -> Result<i32> {
    let (line, program) = (CommandLine(arguments), tools::find("cargo".as_ref())?);
    let mut cargo = Command::new(&program);
    let Some(slot) = slot.filter(|_| line.is_measured(session.project())) else {
        restore_users_variables(cargo.args(arguments));
        return tools::hand_over(cargo);
    };
    // A script may have named a target folder since the run began.
    let named = std::env::var_os("CARGO_TARGET_DIR").filter(|it| *it != slot.target());
    let mut launch = Launch { command: Vec::new(), folder: PathBuf::new(), environment: Default::default() };
    redirect(&mut launch, &slot, &Runtime::install(&slot)?);
    cargo.args(line.without("--target-dir")).envs(launch.environment);
    if !matches!(line.name(), Some("build" | "b" | "rustc")) {
        return tools::hand_over(cargo);
    }
    // The script that asked for a build is about to look for its results in the usual place.
    let status = tools::run(&mut cargo)?;
    let usual = line.value("--target-dir").or(named).map(PathBuf::from).or_else(|| line.usual_target(&program));
    if let (0, Some(usual)) = (status, usual) {
        let built = slot.target().join(line.value("--target").unwrap_or_default()).join(line.profile_folder());
        loans::lend_programs(&slot, &products_in(&built), &std::path::absolute(usual)?)?;
    }
    Ok(status)
}

/// The programs and libraries in the folder of one profile.
fn products_in(folder: &Path) -> Vec<PathBuf> {
    let entries = [folder.into(), folder.join("examples")].into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let is_bookkeeping = |name: &[u8]| name.starts_with(b".") || name.ends_with(b".d");
    let products = entries.filter(|it| !is_bookkeeping(it.file_name().as_encoded_bytes()));
    products.map(|it| it.path()).filter(|it| it.is_file()).collect()
}

/// Cargo's arguments.
struct CommandLine<'a>(&'a [OsString]);

impl CommandLine<'_> {
    /// Those before any `--`.
    fn own(&self) -> &[OsString] {
        self.0.split(|it| it == "--").next().unwrap_or_default()
    }

    /// The name of the command, such as `test`.
    fn name(&self) -> Option<&str> {
        let mut words = self.own().iter().filter_map(|it| it.to_str());
        while let Some(word) = words.next() {
            if OPTIONS_WITH_VALUES.contains(&word) {
                words.next();
            } else if !word.starts_with(['-', '+']) {
                return Some(word);
            }
        }
        None
    }

    /// An option's value, and the positions of the words that give it.
    fn find(&self, option: &str) -> Option<(OsString, std::ops::Range<usize>)> {
        self.own().iter().enumerate().find_map(|(at, word)| match word.to_str()?.strip_prefix(option)? {
            "" => Some((self.own().get(at + 1)?.clone(), at..at + 2)),
            joined => Some((joined.strip_prefix('=')?.into(), at..at + 1)),
        })
    }

    fn value(&self, option: &str) -> Option<OsString> {
        Some(self.find(option)?.0)
    }

    fn without(&self, option: &str) -> Vec<OsString> {
        let mut words = self.0.to_vec();
        words.drain(self.find(option).map_or(0..0, |it| it.1));
        words
    }

    /// Whether it works on the project, or on a workspace around it.
    fn is_measured(&self, project: &Path) -> bool {
        let manifest = Path::new(".").join(self.value("--manifest-path").unwrap_or("Cargo.toml".into()));
        let folder = manifest.parent().and_then(|it| it.canonicalize().ok());
        let is_around = |it: &Path| project.starts_with(it) && it.join("Cargo.toml").exists();
        folder.is_some_and(|it| it.starts_with(project) || is_around(&it))
            && !self.name().is_some_and(|name| SHIPPING.contains(&name))
    }

    fn profile_folder(&self) -> OsString {
        let is_release = self.own().iter().any(|it| it == "--release" || it == "-r");
        let profile = self.value("--profile").unwrap_or(if is_release { "release" } else { "dev" }.into());
        match profile.to_str() {
            Some("dev" | "test") => "debug".into(),
            Some("bench") => "release".into(),
            _ => profile,
        }
    }

    fn usual_target(&self, cargo: &Path) -> Option<PathBuf> {
        let mut command = Command::new(cargo);
        command.args(self.own().first().filter(|toolchain| toolchain.as_encoded_bytes().starts_with(b"+")));
        command.args(["metadata", "--no-deps", "--format-version=1"]);
        command.args(self.value("--manifest-path").iter().flat_map(|path| [OsStr::new("--manifest-path"), path]));
        restore_users_variables(&mut command);
        let metadata: serde_json::Value = serde_json::from_slice(&command.output().ok()?.stdout).ok()?;
        Some(metadata["target_directory"].as_str()?.into())
    }
}
