//! Included by the build scripts of the language crates, which embed their runtime's native part in the binary.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Compiles a one-file crate to `OUT_DIR/<output>`. Its host's symbols are left for the host to provide.
pub fn compile(source: &str, crate_type: &str, output: &str) {
    let variable = |name: &str| env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"));
    let runtimes = Path::new(&variable("CARGO_MANIFEST_DIR")).join("../../runtimes");
    println!("cargo::rerun-if-changed={}", runtimes.join(source).display());
    println!("cargo::rerun-if-changed={}", runtimes.join("native").display());
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(runtimes.join(source)).args([
        "--edition=2024",
        "--crate-type",
        crate_type,
        "--target",
        &variable("TARGET"),
    ]);
    rustc.args(["-Copt-level=3", "-Clto", "-Cpanic=abort", "-Ccodegen-units=1", "-Cstrip=symbols"]);
    if variable("CARGO_CFG_TARGET_OS") == "macos" {
        rustc.arg("-Clink-arg=-Wl,-undefined,dynamic_lookup");
    }
    let status = rustc.arg("-o").arg(PathBuf::from(variable("OUT_DIR")).join(output)).status();
    assert!(status.is_ok_and(|status| status.success()), "runtimes/{source} did not compile");
}
