//! Each language in a read-only project with an awkward name and awkward links, and then with a damaged cache.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::Path;

use fastrand::Rng;

use super::{PYTHON, Sample, Scene, output_of};
use crate::support::{Output, assert_fails};

const CAP_DAC_OVERRIDE: libc::c_ulong = 1;

impl Scene {
    /// As a user whom permissions bind, which root then is too, in a link to the project.
    fn run_as_a_user(&self, name: &str) -> Output {
        let (mut command, link) = (self.command(name), self.project.root.with_file_name("link"));
        // SAFETY: `prctl` is safe between fork and exec. It fails for those who lack the power anyway.
        unsafe { command.pre_exec(|| Ok(_ = libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE))) };
        output_of(command.current_dir(&link).env("PWD", &link).spawn().unwrap())
    }
}

fn damage_all(path: &Path, random: &mut Rng) {
    match path.symlink_metadata().unwrap() {
        it if it.is_dir() => fs::read_dir(path).unwrap().for_each(|it| damage_all(&it.unwrap().path(), random)),
        it if it.is_file() && !it.permissions().readonly() => {
            fs::write(path, glasstest_fuzz::damage(&fs::read(path).unwrap(), random)).unwrap();
        }
        _ => {}
    }
}

/// Builds are slow, so the commands after `cover` run only with more effort.
fn check(sample: Sample) {
    let mut scene = Scene::of(sample, [r#"l'été "a b" $x & (1)"#, "ca ché's"], &[]);
    let root = scene.project.root.clone();
    let dangling = Path::new("gone").with_extension(Path::new(scene.sample.files[0].0).extension().unwrap());
    for (target, link) in [
        (&*root, Path::new("../link")),
        ("loop".as_ref(), "loop".as_ref()),
        (".".as_ref(), "self".as_ref()),
        ("nowhere".as_ref(), &*dangling),
    ] {
        symlink(target, root.join(link)).unwrap();
    }
    let files = scene.project.snapshot();
    scene.project.plain(&["chmod", "-R", "a-w", "."]).succeeded();
    assert_fails(scene.run_as_a_user("cover"), 2, &["can't write to .glasstest", "--store DIR"]);

    scene.options = &["--store", "../the store"];
    let names = if glasstest_fuzz::rounds(1) > 1 { &["cover", "mutate", "generate"][..] } else { &["cover"] };
    let run_all = || {
        names.iter().for_each(|it| drop(scene.run_as_a_user(it).succeeded()));
        scene.results()
    };
    let results = run_all();
    assert_eq!([&results.0["branch"]["covered"], &results.0["branch"]["total"]], [1, 2]);
    damage_all(&scene.project.cache, &mut glasstest_fuzz::random());
    assert_eq!(run_all(), results);

    scene.project.plain(&["chmod", "-R", "u+w", "."]).succeeded();
    assert!(scene.project.snapshot() == files);
    scene.assert_no_process_is_left();
}

#[test]
fn python() {
    check(PYTHON);
}

#[test]
fn javascript() {
    let files = &[
        ("lib.js", "function f(a) { return a > 0 ? 1 : 0; }\nmodule.exports = { f };\n"),
        ("tests/t.js", "process.exit(1 - require('../lib.js').f(1));\n"),
    ];
    check(Sample { files, test: "node tests/t.js" });
}

#[test]
fn java() {
    let files = &[
        ("Lib.java", "class Lib { static int f(int a) { return a > 0 ? 1 : 0; } }\n"),
        ("tests/T.java", "class T { public static void main(String[] words) { System.exit(1 - Lib.f(1)); } }\n"),
    ];
    check(Sample {
        files,
        test: "javac -J-XX:TieredStopAtLevel=1 -d ../out Lib.java tests/T.java && java -cp ../out T",
    });
}

#[test]
fn c() {
    let files = &[
        ("lib.c", "int f(int a) { return a > 0 ? 1 : 0; }\n"),
        ("tests/t.c", "int f(int);\nint main(void) { return 1 - f(1); }\n"),
    ];
    check(Sample { files, test: "cc lib.c tests/t.c -o ../t && ../t" });
}

#[test]
fn rust() {
    let files = &[
        (
            "src/main.rs",
            "fn f(a: i32) -> i32 { if a > 0 { 1 } else { 0 } }\nfn main() { std::process::exit(1 - f(1)) }\n",
        ),
        ("Cargo.toml", "[package]\nname = \"a\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
        ("Cargo.lock", "version = 4\n\n[[package]]\nname = \"a\"\nversion = \"0.1.0\"\n"),
    ];
    check(Sample { files, test: "cargo run --frozen" });
}

#[test]
fn a_store_that_is_read_only_is_reported_and_refused_before_the_tests_run() {
    let mut scene = Scene::with_results();
    symlink(&scene.project.root, scene.project.root.with_file_name("link")).unwrap();
    scene.project.plain(&["chmod", "-R", "a-w", "."]).succeeded();
    scene.sample.test = "echo ran";
    for name in ["cover", "mutate", "merge"] {
        let output = scene.run_as_a_user(name);
        assert_eq!(output.stdout, "");
        assert_fails(output, 2, &["results.sqlite", "--store DIR"]);
    }
    assert_fails(scene.run_as_a_user("report"), 2, &[".glasstest/html", "--output"]);
    scene.run_as_a_user("generate").succeeded();
    scene.project.plain(&["chmod", "-R", "u+w", "."]).succeeded();
}
