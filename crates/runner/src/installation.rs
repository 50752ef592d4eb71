//! What was installed along with glasstest. Its wheel depends on those of Z3 and libclang, which are on no search path
//! unless their environment is active.

use std::env::consts::DLL_SUFFIX;
use std::fs;
use std::path::PathBuf;

/// The real folder of the program, which installers such as pipx link to from elsewhere.
fn programs() -> Option<PathBuf> {
    Some(std::env::current_exe().and_then(fs::canonicalize).ok()?.parent()?.into())
}

pub fn z3() -> Option<PathBuf> {
    Some(programs()?.join("z3")).filter(|it| it.is_file())
}

/// Packages are in `PREFIX/lib/PYTHON/site-packages` or its like, or after `pip install --target` in the prefix itself.
pub fn libclang() -> Option<PathBuf> {
    let prefix = programs()?.parent()?.to_path_buf();
    let libraries = ["lib", "lib64"].into_iter().flat_map(|it| fs::read_dir(prefix.join(it))).flatten().flatten();
    let mut pythons: Vec<_> =
        libraries.filter(|it| it.file_name().as_encoded_bytes().starts_with(b"py")).map(|it| it.path()).collect();
    pythons.sort();
    let packages = pythons.iter().flat_map(|it| ["site-packages", "dist-packages"].map(|name| it.join(name)));
    packages.chain([prefix]).map(|it| it.join(format!("clang/native/libclang{DLL_SUFFIX}"))).find(|it| it.is_file())
}
