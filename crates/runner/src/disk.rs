//! A disk that is full. Flags are in a sparse file, so a program that raises one there dies of SIGBUS, which looks like
//! a failing test. Nothing that a run saw can be trusted then.

use std::ffi::CString;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};

/// With less left it counts as full, because a process that met the end may have given some back as it died.
const LEAST_ROOM: u64 = 1 << 20;

/// `folder` is in the cache.
pub fn ensure_room(folder: &Path) -> Result<()> {
    ensure!(
        free_bytes(folder).is_none_or(|it| it >= LEAST_ROOM),
        "the disk that holds the cache ({}) is full; free some space, or set XDG_CACHE_HOME to a folder on another",
        folder.ancestors().find(|it| it.ends_with(crate::cache::FOLDER)).unwrap_or(folder).display()
    );
    Ok(())
}

/// None if the file system doesn't say.
#[allow(clippy::useless_conversion)] // The fields' types differ from one system to the next.
fn free_bytes(folder: &Path) -> Option<u64> {
    let path = CString::new(folder.as_os_str().as_bytes()).ok()?;
    // SAFETY: the path and the structure outlive the call, and zeroes are valid in every field.
    let (disk, is_root) = unsafe {
        let mut disk: libc::statvfs = std::mem::zeroed();
        ((libc::statvfs(path.as_ptr(), &mut disk) == 0).then_some(disk)?, libc::geteuid() == 0)
    };
    let blocks = u64::from(if is_root { disk.f_bfree } else { disk.f_bavail });
    (disk.f_blocks > 0).then(|| blocks.saturating_mul(u64::from(disk.f_frsize)))
}

/// Has a write past `ulimit -f` fail rather than kill this process. Commands still get the signal as they would.
pub fn survive_size_limit() {
    if !crate::process::is_ignored(libc::SIGXFSZ) {
        signal_hook::flag::register(libc::SIGXFSZ, Arc::default()).ok();
    }
}

/// What to do about an error that comes of a lack of room.
pub fn remedy(error: &anyhow::Error) -> Option<&'static str> {
    error.chain().find_map(|cause| match cause.downcast_ref::<std::io::Error>()?.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Some("free some space on that disk"),
        ErrorKind::FileTooLarge => Some("raise `ulimit -f` to 64 MB or more"),
        _ => None,
    })
}
