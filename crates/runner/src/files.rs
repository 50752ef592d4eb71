//! Writing files that other runs may be reading.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xxhash_rust::xxh3::Xxh3;

/// ELF, an archive, a thin archive, Mach-O and LLVM bitcode.
const COMPILED: [&[u8]; 5] = [b"\x7fELF", b"!<arch>\n", b"!<thin>\n", b"\xcf\xfa\xed\xfe", b"BC\xc0\xde"];

/// Whether it is an object, a library or a program.
pub fn is_compiled(path: &Path) -> bool {
    let mut start = [0; 8];
    path.is_file()
        && fs::File::open(path).and_then(|mut it| it.read_exact(&mut start)).is_ok()
        && starts_compiled(&start)
}

pub fn starts_compiled(start: &[u8]) -> bool {
    COMPILED.iter().any(|it| start.starts_with(it))
}

/// Puts a whole file in place in one step, making its folder if need be.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with_mode(path, bytes, 0o644)
}

/// Like [`write_atomically`], for a file that can be run. One that holds these bytes already is left.
pub fn write_program(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) { Ok(()) } else { write_with_mode(path, bytes, 0o755) }
}

/// Replaces a file's bytes in one step, and keeps its mode and its time.
pub fn overwrite_unnoticed(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let metadata = path.metadata()?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    file.write_all(bytes)?;
    file.as_file().set_permissions(metadata.permissions())?;
    file.as_file().set_modified(metadata.modified()?)?;
    put_in_place(file, path)
}

/// Keeps the file's mode and time.
pub fn copy_with_time(from: &Path, to: &Path) -> std::io::Result<()> {
    let (mut original, mut copy) = (fs::File::open(from)?, fs::File::create(to)?);
    let metadata = original.metadata()?;
    std::io::copy(&mut original, &mut copy)?;
    copy.set_permissions(metadata.permissions())?;
    copy.set_modified(metadata.modified()?)?;
    finish_writing(copy, to)
}

/// Unpacks a runtime's files, all executable, into a folder under `parent` that is named after their contents.
pub fn install(parent: &Path, files: &[(&str, &[u8])]) -> Result<PathBuf> {
    let mut hasher = Xxh3::new();
    for (name, bytes) in files {
        hasher.update(name.as_bytes());
        hasher.update(bytes);
    }
    let folder = parent.join(format!("runtime-{:016x}", hasher.digest()));
    files.iter().try_for_each(|(name, bytes)| write_program(&folder.join(name), bytes))?;
    Ok(folder)
}

fn write_with_mode(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().permissions(fs::Permissions::from_mode(mode)).tempfile_in(folder)?;
        file.write_all(bytes)?;
        put_in_place(file, path)
    };
    write().with_context(|| format!("can't write {}", path.display()))
}

fn put_in_place(file: tempfile::NamedTempFile, path: &Path) -> std::io::Result<()> {
    let (file, temporary) = file.into_parts();
    finish_writing(file, &temporary)?;
    Ok(temporary.persist(path)?)
}

/// Closes a file so that it can be run at once, which the system refuses while any process has it open for writing.
///
/// A child that another thread is starting holds a copy of the descriptor for a moment. A lock lasts as long as any copy does.
pub(crate) fn finish_writing(file: fs::File, path: &Path) -> std::io::Result<()> {
    let is_program = file.metadata()?.permissions().mode() & 0o111 != 0;
    // Not every file system has locks.
    let is_locked = is_program && file.try_lock().is_ok();
    drop(file);
    if is_locked { fs::File::open(path)?.lock_shared() } else { Ok(()) }
}

/// A locked file. Closing it would leave the lock with any child that another thread is starting, so it is unlocked first.
pub(crate) struct Lock(pub(crate) fs::File);

impl Drop for Lock {
    fn drop(&mut self) {
        self.0.unlock().ok();
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn a_lock_ends_though_its_descriptor_has_been_copied() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let lock = Lock(file.reopen().unwrap());
        lock.0.lock_shared().unwrap();
        let _as_in_a_child = lock.0.try_clone().unwrap();
        assert!(file.as_file().try_lock().is_err());
        drop(lock);
        assert!(file.as_file().try_lock().is_ok());
    }

    #[test]
    fn a_program_can_be_run_while_other_threads_write_it_and_start_it() {
        let folder = tempfile::tempdir().unwrap();
        let program = folder.path().join("program");
        std::thread::scope(|threads| {
            for thread in 0..6 {
                let (program, copy) = (&program, folder.path().join(thread.to_string()));
                threads.spawn(move || {
                    for _ in 0..40 {
                        write_program(program, b"#!/bin/sh\nexit 7\n").unwrap();
                        assert_eq!(Command::new(program).status().unwrap().code(), Some(7));
                        copy_with_time(program, &copy).unwrap();
                        assert_eq!(Command::new(&copy).status().unwrap().code(), Some(7));
                    }
                });
            }
        });
    }
}
