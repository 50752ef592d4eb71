#[path = "../../runtimes/native/compile.rs"]
mod native;

fn main() {
    for module in ["fork", "platform", "processes"] {
        println!("cargo::rerun-if-changed=../../runtimes/javascript/addon/{module}.rs");
    }
    native::compile("javascript/addon.rs", "cdylib", "lane.node");
}
