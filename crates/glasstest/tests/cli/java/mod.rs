//! Java, under plain `javac` and `java` and under the build tools.

mod build_tools;
mod frameworks;
mod language;
mod plain;

use std::path::PathBuf;

use crate::support::{Project, tools};

/// The class path of some of the jars that `scripts/setup` fetches.
pub fn jars(names: &[&str]) -> String {
    names.iter().map(|name| tool(&format!("lib/{name}.jar")).display().to_string()).collect::<Vec<_>>().join(":")
}

fn tool(path: &str) -> PathBuf {
    let tool = tools().join("java").join(path);
    assert!(tool.exists(), "{} is missing; run scripts/setup", tool.display());
    tool
}

fn sh(line: &str) -> [&str; 3] {
    ["sh", "-c", line]
}

/// Compiles without glasstest, quickly.
#[track_caller]
fn javac(project: &Project, arguments: &str) {
    project.plain(&sh(&format!("javac -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC {arguments}"))).succeeded();
}

const SIGN: &str = "package app;
public class Sign {
    public static int up(int n) { return n > 0 ? 1 : 0; }
    public static int down(int n) { return n < 0 ? -1 : 0; }
}";
