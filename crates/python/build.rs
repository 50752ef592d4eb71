#[path = "../../runtimes/native/compile.rs"]
mod native;

fn main() {
    native::compile("python/extension.rs", "cdylib", "_native.so");
}
