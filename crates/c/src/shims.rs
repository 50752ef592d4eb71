//! Scripts that stand in for the compilers. The one for `/usr/bin/gcc` is `<cache>/shims/usr/bin/gcc`.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use glasstest_runner::copy::paths::{change_paths, is_in_name};
use glasstest_runner::files;

/// Holds the path of glasstest. The wrapper removes it, so that a compiler that calls another is wrapped only once.
pub const HOOK_VARIABLE: &str = "GLASSTEST_C_HOOK";
/// Holds the path of libclang, which spares each wrapper the search.
pub const LIBCLANG_VARIABLE: &str = "GLASSTEST_C_LIBCLANG";

const C_COMPILERS: [&str; 5] = ["cc", "gcc", "clang", "c89", "c99"];
const CPP_COMPILERS: [&str; 3] = ["c++", "g++", "clang++"];

/// Leaves out a target before the name and a version after it: `x86_64-linux-gnu-gcc-12` is `gcc`.
fn family(name: &str) -> &str {
    name.rsplit('-').find(|part| !part.bytes().all(|it| it.is_ascii_digit() || it == b'.')).unwrap_or(name)
}

pub fn is_compiler(name: &str) -> bool {
    !name.starts_with('-') && (C_COMPILERS.contains(&family(name)) || CPP_COMPILERS.contains(&family(name)))
}

pub fn is_cpp_compiler(compiler: &Path) -> bool {
    compiler.file_name().and_then(OsStr::to_str).is_some_and(|name| CPP_COMPILERS.contains(&family(name)))
}

pub struct Shims(PathBuf);

impl Shims {
    pub fn new(cache: &Path) -> Self {
        Self(cache.join("shims"))
    }

    fn place_of(&self, path: &Path) -> PathBuf {
        self.0.join(path.strip_prefix("/").unwrap_or(path))
    }

    /// Makes the shim for a compiler, if that is what the path names.
    fn make(&self, compiler: &Path) -> Result<Option<PathBuf>> {
        let is_compiler = compiler.file_name().and_then(OsStr::to_str).is_some_and(is_compiler);
        if !is_compiler || !compiler.is_file() || compiler.starts_with(&self.0) {
            return Ok(None);
        }
        let (shim, real) = (self.place_of(compiler), shlex::bytes::try_quote(compiler.as_os_str().as_bytes())?);
        let unwrapped = format!("#!/bin/sh\n[ -n \"${HOOK_VARIABLE}\" ] || exec ");
        let wrapped = format!(" \"$@\"\nLIBCLANG_PATH=${LIBCLANG_VARIABLE} exec \"${HOOK_VARIABLE}\" hook c ");
        files::write_program(&shim, &[unwrapped.as_bytes(), &real, wrapped.as_bytes(), &real, b" \"$@\"\n"].concat())?;
        Ok(Some(shim))
    }

    /// Gives a search path with a folder of shims before each folder that has compilers.
    pub fn on_search_path(&self, path: &OsStr) -> Result<std::ffi::OsString> {
        let mut folders = Vec::new();
        for folder in std::env::split_paths(path) {
            let entries =
                folder.is_absolute().then(|| fs::read_dir(&folder).ok()).flatten().into_iter().flatten().flatten();
            let named = entries.filter(|it| it.file_name().to_str().is_some_and(is_compiler));
            let shims = named.map(|it| self.make(&it.path())).collect::<Result<Vec<_>>>()?;
            folders.extend(shims.iter().any(Option::is_some).then(|| self.place_of(&folder)));
            folders.push(folder);
        }
        Ok(std::env::join_paths(folders)?)
    }

    /// Puts shims in place of the compilers that `text` names by absolute paths.
    pub fn in_text(&self, text: &[u8]) -> Vec<u8> {
        change_paths(text, |rest| {
            let length = rest.iter().take_while(|&&it| it == b'/' || is_in_name(it)).count();
            let shim = self.make(Path::new(OsStr::from_bytes(&rest[..length]))).ok()??;
            Some((length, shim.as_os_str().as_bytes().to_vec()))
        })
    }
}
