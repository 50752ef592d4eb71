//! The JDK that the user's tests run on, which compiles the runtime and the twins.

use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use glasstest_model::stray_bytes;
use glasstest_runner::{files, sealed};

#[macro_export]
macro_rules! embedded {
    ($($name:literal),*) => { [$(($name, include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../runtimes/java/", $name)) as &[u8])),*] };
}

const RUNTIME: [(&str, &[u8]); 8] = embedded![
    "SideCompiler.java",
    "glasstest/Agent.java",
    "glasstest/Builds.java",
    "glasstest/Lanes.java",
    "glasstest/Probe.java",
    "glasstest/Reflection.java",
    "glasstest/Roster.java",
    "glasstest/Tests.java"
];

/// For a JVM that ends within seconds. Probes deepen the syntax tree, which javac walks recursively.
const BRIEF_JVM: [&str; 4] = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xshare:auto", "-Xss64m"];

pub struct Jdk {
    home: PathBuf,
    /// The folder of the compiled runtime.
    pub runtime: PathBuf,
    /// The side compiler stays for the next request, which it then answers much sooner.
    compiler: Mutex<Option<Child>>,
}

/// A source for the side compiler.
pub struct Input {
    /// Where the user has it, which is where Lombok looks for its settings.
    pub place: PathBuf,
    pub text: String,
}

/// With the number of its input, if it is in one.
pub struct Diagnostic {
    pub input: Option<usize>,
    pub line: u32,
    /// Where it points in the text that was compiled.
    pub bytes: Range<usize>,
    pub message: String,
}

impl Jdk {
    /// Compiles the runtime, unless this JDK has done so before.
    pub fn open(home: &Path, cache: &Path) -> Result<Self> {
        let javac = home.join("bin/javac");
        ensure!(javac.is_file(), "{} has no javac; run the tests on a full JDK, 17 or later", home.display());
        let identity = [home.as_os_str().as_bytes(), &fs::read(home.join("release")).unwrap_or_default()].concat();
        let sources = files::install(cache, &[&RUNTIME[..], &[("jdk", &identity)]].concat())?;
        let jdk = Self { home: home.into(), runtime: sources.join("classes"), compiler: Mutex::default() };
        sealed::make_folder(&jdk.runtime, || {
            let mut command = jdk.command("javac");
            command.args(BRIEF_JVM.map(|it| format!("-J{it}"))).args([
                "-proc:none",
                "-XDstringConcat=inline",
                "-cp",
                ".",
            ]);
            command.arg("--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED").arg("-d").arg(&jdk.runtime);
            let result = command.args(RUNTIME.map(|it| it.0)).current_dir(&sources).output()?;
            let said = String::from_utf8_lossy(&result.stderr);
            let complaint = said.lines().next().unwrap_or_default();
            ensure!(
                result.status.success(),
                "{} can't compile the runtime ({complaint}); use JDK 17 or later",
                javac.display()
            );
            Ok(true)
        })?;
        Ok(jdk)
    }

    /// The user's own agents and options have no business there.
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.home.join("bin").join(program));
        for variable in ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "JDK_JAVAC_OPTIONS", "_JAVA_OPTIONS"] {
            command.env_remove(variable);
        }
        command
    }

    /// Compiles some of glasstest's own sources against the user's libraries. Gives whether it could.
    pub fn compile_against(&self, libraries: &OsStr, sources: &[PathBuf], output: &Path) -> Result<bool> {
        let mut command = self.command("javac");
        command
            .args(BRIEF_JVM.map(|it| format!("-J{it}")))
            .args(["-proc:none", "-XDstringConcat=inline", "-cp"])
            .arg(libraries);
        Ok(command.arg("-d").arg(output).args(sources).output()?.status.success())
    }

    /// Compiles one file as the source launcher does. If that fails there are no classes, and so no twins.
    pub fn compile_plainly(&self, source: &Path, options: &[&Path]) -> Result<()> {
        let mut command = self.command("javac");
        command.args(BRIEF_JVM.map(|it| format!("-J{it}"))).arg("-proc:none").args(options).arg(source).output()?;
        Ok(())
    }

    /// Gives the errors. `scratch` is a folder for the inputs' texts.
    pub fn compile(
        &self,
        inputs: &[Input],
        encoding: &str,
        options: &[String],
        scratch: &Path,
    ) -> Result<Vec<Diagnostic>> {
        let mut words = [&[encoding.into(), options.len().to_string()], options].concat();
        for (index, input) in inputs.iter().enumerate() {
            // Copies have names that the JVM can spell in any locale.
            let [original, probed] = ["original", "probed"].map(|kind| scratch.join(format!("{index}.{kind}")));
            fs::copy(&input.place, &original)?;
            fs::write(&probed, stray_bytes::encode(&input.text))?;
            words.extend([uri(&input.place), original.to_string_lossy().into(), probed.to_string_lossy().into()]);
        }
        let request = scratch.join("request");
        fs::write(&request, words.join("\0"))?;
        let mut slot = self.compiler.lock().unwrap_or_else(PoisonError::into_inner);
        let mut compiler = slot.take().map_or_else(|| self.start_compiler(), Ok)?;
        compiler.stdin.as_mut().map(|it| writeln!(it, "{}", uri(&request)));
        let (mut errors, mut verdict) = (Vec::new(), None);
        for line in
            compiler.stdout.as_mut().into_iter().flat_map(|it| BufReader::new(it).split(b'\n').map_while(Result::ok))
        {
            match String::from_utf8_lossy(&line).splitn(5, '\t').collect::<Vec<_>>()[..] {
                ["done", compiled] => verdict = Some(compiled == "true"),
                [input, line, start, end, message] => {
                    let text = input.parse().ok().and_then(|it: usize| inputs.get(it)).map_or("", |it| &it.text);
                    let [start, end] = [start, end].map(|it| stray_bytes::offset_in(text, it.parse().unwrap_or(0)));
                    errors.push(Diagnostic {
                        input: input.parse().ok(),
                        line: line.parse().unwrap_or(0),
                        bytes: start..end,
                        message: message.into(),
                    });
                }
                _ => {}
            }
            if verdict.is_some() {
                break;
            }
        }
        *slot = verdict.and(Some(compiler));
        if errors.is_empty() && verdict != Some(true) {
            errors.push(Diagnostic { input: None, line: 0, bytes: 0..0, message: "javac crashed".into() });
        }
        Ok(errors)
    }

    /// It ends when its input does.
    fn start_compiler(&self) -> Result<Child> {
        let mut command = self.command("java");
        command.args(BRIEF_JVM).arg("-cp").arg(&self.runtime).arg("SideCompiler").current_dir(&self.runtime);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .context("can't run the JDK's compiler")
    }
}

fn uri(path: &Path) -> String {
    let escaped = |&byte: &u8| match byte {
        b'/' | b'.' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    format!("file:{}", path.as_os_str().as_bytes().iter().map(escaped).collect::<String>())
}
