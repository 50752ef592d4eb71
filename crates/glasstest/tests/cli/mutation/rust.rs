//! Mutants in Rust.

use super::{assert_agree, sh};
use crate::support::Project;

const AWKWARD: &str = r#"#![deny(warnings)]
use std::time::{Duration, Instant};
pub fn shape(words: &[&str], limit: usize) -> Option<String> {
    let mut kept = Vec::new();
    let pair = [3u8, 255];
    for word in words {
        if word.is_empty() || *word == "skip" { continue; }
        if let Some(rest) = word.strip_prefix('-') && limit > 0 { kept.push(rest); }
    }
    let mask = 0xFFFF_FFFF as u64 & (1 << 7) as u64;
    if (mask as usize) <= limit { return None; }
    let joined = kept.join("+") + &format!("{}", pair[1] - pair[0]);
    Some(joined)
}
pub fn waited(from: Instant, to: Instant) -> Duration { to - from }
pub fn sum(items: &[i32]) -> i32 { items.iter().map(|it| -it * 2).max().unwrap_or(0) }
pub fn passes() -> bool { // pragma: no mutate
    shape(&["-a", "", "-b"], 1).as_deref() == Some("a+b252") && sum(&[1, 2]) == -2
}
"#;

#[test]
fn each_mutant_compiles_by_itself_and_has_the_plain_verdict() {
    let project = Project::new(&[("lib.rs", AWKWARD), ("tests/main.rs", "fn main() { assert!(lib::passes()) }")]);
    let build =
        "rustc --edition 2024 --crate-type lib lib.rs && rustc --edition 2024 tests/main.rs --extern lib=liblib.rlib";
    project.mutate(&["--jobs", "2"], &sh(&format!("{build} && ./main"))).succeeded();
    project.assert_verdicts(&[
        ("\"+\"", "\"\"", "killed"),
        ("255", "254", "killed"),
        ("kept.push(rest);", "if false { kept.push(rest); }", "killed"),
    ]);
    let texts = project.mutated_texts();
    let module = |(at, (text, _)): (usize, &(String, bool))| format!("pub mod m{at} {{ {text} }}\n");
    let calls = String::from_iter((0..texts.len()).map(|at| format!("m{at}::passes, ")));
    let main = format!(
        "fn main() {{ for it in [{calls}] {{ println!(\"{{}}\", std::panic::catch_unwind(it).unwrap_or(false)) }} }}"
    );
    let all = String::from_iter(texts.iter().enumerate().map(module))
        .replace("#![deny(warnings)]", "#![deny(warnings)] #![allow(dead_code)]");
    project.write("all.rs", all + &main);
    assert_agree(&texts, &project.plain(&sh("rustc --edition 2024 all.rs && ./all")).succeeded().stdout);
}

const CACHED: &str = r#"use std::sync::OnceLock;
pub fn base() -> u32 { static BASE: OnceLock<u32> = OnceLock::new(); *BASE.get_or_init(|| 10) }
/// ```
/// assert_eq!(sample::documented(), 20);
/// ```
pub fn documented() -> u32 { 20 }
pub fn drain(mut n: i64) -> i64 { while n > 0 { n -= 1; } n }
pub fn descend(n: u64) -> u64 { if n == 0 { n } else { descend(n - 1) } }
pub fn forgotten() -> u32 { 30 }
#[cfg(test)]
mod checks;
"#;

const CHECKS: &str = "use super::*;
fn helper() -> u32 { 40 }
#[test] fn a_fills_the_cache() { base(); helper(); }
#[test] fn b_reads_it() { assert_eq!(base(), 10) }
#[test] fn drains() { drain(3); descend(3); }
";

#[test]
fn cargo_builds_once_and_doctests_count() {
    let manifest = "[package]\nname = \"sample\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let project = Project::new(&[("Cargo.toml", manifest), ("src/lib.rs", CACHED), ("src/checks.rs", CHECKS)]);
    let before = project.snapshot();
    let output = project.glasstest(&["mutate", "--jobs", "2"]).succeeded();
    assert!(project.snapshot() == before && !output.stderr.contains("warning"), "{}", output.stderr);
    project.assert_verdicts(&[
        ("n -= 1", "n += 1", "runaway"),
        ("n - 1", "n + 1", "killed"),
        ("30", "31", "unreached"),
    ]);
    assert_eq!(project.mutant("10", "11")["tests"][0], "src/checks.rs::checks::b_reads_it");
    assert_eq!(project.mutant("20", "21")["tests"][0], "doctest in src_lib.rs, line 3");
    assert!(project.mutants().iter().all(|it| it["original"] != "40"));
}
