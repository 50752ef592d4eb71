//! The agent reads every class that a JVM loads, so no bytes may make it panic.

#[path = "../../../runtimes/java/agent/class_file.rs"]
mod class_file;

use std::fs;
use std::process::Command;

#[test]
fn a_spoiled_class_is_read_or_refused() {
    let folder = tempfile::tempdir().unwrap();
    let source =
        "class A { static long n = 1L << 40; int f(int a) { try { while (a > n) a--; } finally { n++; } return a; } }";
    fs::write(folder.path().join("A.java"), source).unwrap();
    let mut javac = Command::new("javac");
    assert!(javac.args(["-J-XX:TieredStopAtLevel=1", "-g", "A.java"]).current_dir(&folder).status().unwrap().success());
    glasstest_fuzz::bytes(&[fs::read(folder.path().join("A.class")).unwrap()], 3000, |bytes| {
        let Some(class) = class_file::ClassFile::parse(bytes) else { return false };
        let prologues: Vec<_> = class.methods.iter().map(|it| (it, vec![0; 4])).collect();
        drop((class_file::fingerprint(bytes), class.source(), class.flags().count(), class.mentions("A")));
        class.with_prologues(&[], &prologues).is_some()
    });
}
