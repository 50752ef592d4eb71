#[path = "../../runtimes/native/compile.rs"]
mod native;

fn main() {
    native::compile("javascript/addon.rs", "cdylib", "lane.node");
}
