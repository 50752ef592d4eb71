#[path = "../../runtimes/native/compile.rs"]
mod native;

fn main() {
    println!("cargo::rerun-if-changed=../../runtimes/rust/protocol.rs");
    native::compile("rust/recorder.rs", "cdylib", "recorder.so");
}
