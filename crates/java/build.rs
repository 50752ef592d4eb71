#[path = "../../runtimes/native/compile.rs"]
mod compile;

fn main() {
    println!("cargo::rerun-if-changed=../../runtimes/java/agent");
    compile::compile("java/agent/lib.rs", "cdylib", "agent");
}
