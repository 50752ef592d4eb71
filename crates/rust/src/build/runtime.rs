//! Unpacks runtimes/rust, with the scripts and links through which tools reach glasstest.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use glasstest_model::UnitKey;
use glasstest_runner::lane::LANE_VARIABLE;
use glasstest_runner::{files, sealed};
use ra_ap_syntax::Edition;
use xxhash_rust::xxh3::xxh3_64;

use super::slot::Slot;
use super::tools::SHIMS_FOLDER;
use crate::spell;

const RECORDER_FILE: &str = "recorder.so";
const RECORDER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/recorder.so"));
const LOADER: &str = include_str!("../../../../runtimes/rust/loader.rs");
const HARNESS: &str = include_str!("../../../../runtimes/rust/harness.rs");

pub struct Runtime {
    folder: PathBuf,
    /// loader.rs, filled in.
    loader: String,
}

impl Runtime {
    pub fn install(slot: &Slot) -> Result<Self> {
        let (program, lane) = (std::env::current_exe()?, slot.default_lane());
        let [quoted_program, quoted_lane] = [shlex::try_quote(as_text(&program)?)?, shlex::try_quote(as_text(&lane)?)?];
        let [cargo, rustc] = ["cargo", "rustc"].map(|tool| {
            let script = format!(
                "#!/bin/sh\n[ -e \"${LANE_VARIABLE}\" ] || export {LANE_VARIABLE}=\"$(readlink {quoted_lane})\"\n\
                 exec {quoted_program} hook rust {tool} \"$@\"\n"
            );
            (format!("{SHIMS_FOLDER}/{tool}"), script)
        });
        let contents = [(RECORDER_FILE, RECORDER), (&cargo.0, cargo.1.as_bytes()), (&rustc.0, rustc.1.as_bytes())];
        let folder = files::install(slot.folder(), &contents)?;

        let (recorder, mut loader) = (folder.join(RECORDER_FILE), LOADER.to_string());
        let values =
            [("recorder", as_text(&recorder)?), ("variable", &slot.lane_variable()), ("lane", as_text(&lane)?)];
        for (name, value) in values {
            loader = loader.replace(&format!("\"@{name}\""), &format!("{:?}", format!("{value}\0")));
        }
        let runtime = Self { folder, loader };
        for link in [runtime.wrapper(), runtime.rustdoc(), runtime.doctest()].iter().filter(|link| !link.is_symlink()) {
            std::os::unix::fs::symlink(&program, link).with_context(|| format!("can't make {}", link.display()))?;
        }
        Ok(runtime)
    }

    /// The folder to put on `PATH`.
    pub fn shims(&self) -> PathBuf {
        self.folder.join(SHIMS_FOLDER)
    }

    /// A link rather than a script, because a shell would drop variables such as `CARGO_BIN_EXE_my-app`.
    pub fn wrapper(&self) -> PathBuf {
        self.folder.join("glasstest-hook-rust-wrapper")
    }

    pub fn rustdoc(&self) -> PathBuf {
        self.folder.join("glasstest-hook-rust-rustdoc")
    }

    pub fn doctest(&self) -> PathBuf {
        self.folder.join("glasstest-hook-rust-doctest")
    }

    /// The module to append to a crate's root, for its units and their numbers of flags.
    pub fn loader(&self, edition: Edition, build: u64, units: &[(UnitKey, u32)]) -> String {
        let mut code = match edition.at_least_2024() {
            true => self.loader.clone(),
            false => self.loader.replace("unsafe extern \"C\" {", "extern \"C\" {"),
        };
        for &(key, flags) in units {
            let _ = writeln!(code, "unit!({}, {flags}, {}, {build});", spell::unit_module(key), key.0);
        }
        format!("\nmod {} {{\n{code}}}\n", spell::LOADER)
    }

    /// The stand-in for the crate `test`, built by `compiler`, which has the target's options. None if it won't build.
    pub fn harness(&self, compiler: impl Fn() -> Command) -> Result<Option<PathBuf>> {
        let source = HARNESS.to_string() + &self.loader(Edition::Edition2021, 0, &[]);
        let version = compiler().arg("-vV").output()?.stdout;
        let identity = xxh3_64(&[format!("{:?}{source}", compiler().get_args()).as_bytes(), &version].concat());
        let folder = self.folder.join(format!("harness-{identity:016x}"));
        let library = folder.join("libglasstest_harness.rlib");
        let is_built = sealed::make_folder(&folder, || {
            let file = library.with_extension("rs");
            fs::write(&file, source)?;
            let mut command = compiler();
            command.args([
                "--edition=2021",
                "--crate-type=rlib",
                "--crate-name=glasstest_harness",
                "--cap-lints=allow",
            ]);
            // Like the real crate it is optimised and has line tables, so that backtraces look the same.
            command.args(["-Copt-level=2", "-Cdebuginfo=1", "-Ztls-model=initial-exec"]);
            // The crate `test` is unstable to all but the code that the compiler writes.
            command.env("RUSTC_BOOTSTRAP", "1").arg(file).arg("-o").arg(&library).stderr(Stdio::null()).status()?;
            Ok(library.exists())
        })?;
        Ok(is_built.then_some(library))
    }
}

fn as_text(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("Cargo can't use {}, because its name is not UTF-8", path.display()))
}
