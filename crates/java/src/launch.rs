//! Gets the agent into the first JVMs that a command starts. From there it passes itself on.
//!
//! `JAVA_TOOL_OPTIONS` would do that, but the JVM announces it on standard error.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use glasstest_model::{Launch, Session};
use glasstest_runner::files;

use crate::{protocol, side};

const AGENT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/agent"));
const INIT_SCRIPT: &str = include_str!("../../../runtimes/java/init.gradle");
/// The launch scripts of these tools may choose a JDK of their own.
const TOOL_OPTIONS: [&str; 3] = ["MAVEN_OPTS", "GRADLE_OPTS", "ANT_OPTS"];

pub fn install_agent(session: &dyn Session) -> Result<PathBuf> {
    let name = format!("libglasstest{}", std::env::consts::DLL_SUFFIX);
    Ok(files::install(session.cache(), &[(&name, AGENT)])?.join(name))
}

pub fn prepare(session: &dyn Session, launch: &mut Launch) -> Result<()> {
    let agent = install_agent(session)?;
    let Some(option) = agent.to_str().filter(|path| !path.contains('=')).map(|path| format!("-agentpath:{path}"))
    else {
        session
            .warn("the JVM can't load an agent from glasstest's cache; set XDG_CACHE_HOME to a UTF-8 path without `=`");
        return Ok(());
    };
    describe_run(session, &agent)?;

    let stand_ins = StandIns { cache: session.cache(), option: &option };
    if let Some(home) = launch.variable("JAVA_HOME").map(PathBuf::from).filter(|it| it.join("bin/java").is_file()) {
        launch.set("JAVA_HOME", stand_ins.jdk(&launch.folder.join(home))?);
    }
    for program in ["java", "javac"] {
        let path = launch.variable("PATH").unwrap_or_default();
        let mut candidates = std::env::split_paths(&path).map(|folder| launch.folder.join(folder).join(program));
        if let Some(real) = candidates.find(|it| it.is_file()) {
            launch.prepend("PATH", stand_ins.on_path(program, &real)?, ":");
        }
    }
    if option.chars().all(|it| it.is_alphanumeric() || "/:._-+@".contains(it)) {
        TOOL_OPTIONS.iter().for_each(|variable| launch.prepend(variable, &option, " "));
    }
    // Maven's own JVM ends before its optimising compiler has paid, and takes a processor from the tests meanwhile.
    if session.mutating().is_some() {
        launch.prepend("MAVEN_OPTS", "-XX:TieredStopAtLevel=1", " ");
    }
    if launch.command.first().is_some_and(|program| program.as_bytes().ends_with(b"/java")) {
        launch.command.insert(1, option.into());
    }
    Ok(())
}

fn describe_run(session: &dyn Session, agent: &Path) -> Result<()> {
    let folder = side::folder(session);
    fs::create_dir_all(folder.join(protocol::BUILDS_FOLDER))?;
    fs::write(folder.join("init.gradle"), INIT_SCRIPT)?;
    let (glasstest, index) = (std::env::current_exe()?, side::Index::make(session)?);
    let paths = [agent, &glasstest, session.project()].map(|it| it.as_os_str().as_bytes());
    let settings: Vec<&[u8]> = paths.into_iter().chain(index.names().map(str::as_bytes)).collect();
    fs::write(folder.join(protocol::SETTINGS_FILE), settings.join(&0))
        .with_context(|| format!("can't write in {}", folder.display()))
}

/// Makes scripts that stand in for `java` and `javac`. They outlast the run, and then change nothing.
struct StandIns<'a> {
    cache: &'a Path,
    option: &'a str,
}

impl StandIns<'_> {
    fn script(&self, program: &str, real: &Path) -> Result<String> {
        let real = shlex::try_quote(real.to_str().context("the JDK's path is not UTF-8; rename its folder")?)?;
        let builds = format!("${{GLASSTEST_LANE%/*}}/{}/{}", protocol::FOLDER, protocol::BUILDS_FOLDER);
        let measure = match program {
            "java" => format!("set -- {} \"$@\"", shlex::try_quote(self.option)?),
            _ => format!(r#"printf '%s\000' "$PWD" -cp "${{CLASSPATH:-.}}" "$@" > "{builds}/javac-$$""#),
        };
        Ok(format!("#!/bin/sh\n[ -d \"{builds}\" ] && {measure}\nexec {real} \"$@\"\n"))
    }

    /// A folder that looks like the JDK at `home`, since scripts look for its other files beside `bin/java`.
    fn jdk(&self, home: &Path) -> Result<PathBuf> {
        let mut scripts = Vec::new();
        for program in ["java", "javac"].into_iter().filter(|it| home.join("bin").join(it).is_file()) {
            scripts.push((format!("bin/{program}"), self.script(program, &home.join("bin").join(program))?));
        }
        let scripts: Vec<_> = scripts.iter().map(|(name, text)| (name.as_str(), text.as_bytes())).collect();
        let copy = files::install(self.cache, &scripts)?;
        for folder in ["", "bin"] {
            for entry in fs::read_dir(home.join(folder))?.flatten() {
                // It fails for the scripts, and for the links of an earlier run.
                symlink(entry.path(), copy.join(folder).join(entry.file_name())).ok();
            }
        }
        Ok(copy)
    }

    /// A folder that holds just one stand-in.
    fn on_path(&self, program: &str, real: &Path) -> Result<PathBuf> {
        let target = real.canonicalize()?;
        let home = target
            .ancestors()
            .nth(2)
            .filter(|home| home.join("release").is_file() && target.ends_with(Path::new("bin").join(program)));
        let Some(home) = home else {
            return files::install(self.cache, &[(program, self.script(program, real)?.as_bytes())]);
        };
        let copy = self.jdk(home)?;
        let folder = copy.join(format!("only-{program}"));
        fs::create_dir_all(&folder)?;
        symlink(copy.join("bin").join(program), folder.join(program)).ok();
        Ok(folder)
    }
}
