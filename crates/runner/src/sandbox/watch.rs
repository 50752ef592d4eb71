//! Tells that nothing has changed in some folders, without listing them. Only Linux can.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::PathBuf;

#[derive(Default)]
pub struct Watch {
    /// Kept from one beginning to the next, because closing it takes milliseconds.
    events: Option<File>,
    is_complete: bool,
}

impl Watch {
    /// Whether it is certain that nothing has changed since the watch began.
    pub fn is_quiet(&mut self) -> bool {
        self.is_complete &= !self.take_events();
        self.is_complete
    }

    /// Whether there were any.
    fn take_events(&mut self) -> bool {
        let (Some(events), mut buffer) = (&mut self.events, [0; 4096]) else { return true };
        let is_empty = events.read(&mut buffer).is_err_and(|it| it.kind() == ErrorKind::WouldBlock);
        while !is_empty && events.read(&mut buffer).is_ok() {}
        !is_empty
    }

    #[cfg(target_os = "linux")]
    pub fn begin<'p>(&mut self, mut folders: impl Iterator<Item = &'p PathBuf>) {
        use std::os::fd::{AsRawFd, FromRawFd};

        use libc::{IN_ATTRIB, IN_CLOSE_WRITE, IN_CREATE, IN_DELETE, IN_DELETE_SELF, IN_MODIFY, IN_MOVE, IN_MOVE_SELF};
        const CHANGES: u32 =
            IN_ATTRIB | IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_DELETE_SELF | IN_MODIFY | IN_MOVE | IN_MOVE_SELF;
        if self.events.is_none() {
            // SAFETY: the descriptor is new, so the file owns it.
            self.events = Some(unsafe { libc::inotify_init1(libc::IN_NONBLOCK | libc::IN_CLOEXEC) })
                .filter(|&it| it >= 0)
                .map(|it| unsafe { File::from_raw_fd(it) });
        }
        let Some(events) = self.events.as_ref().map(File::as_raw_fd) else { return };
        self.is_complete = folders.all(|folder| {
            let path = std::ffi::CString::new(folder.as_os_str().as_encoded_bytes());
            // SAFETY: the path outlives the call.
            path.is_ok_and(|path| unsafe { libc::inotify_add_watch(events, path.as_ptr(), CHANGES) } >= 0)
        });
        self.take_events();
    }

    #[cfg(not(target_os = "linux"))]
    pub fn begin<'p>(&mut self, _folders: impl Iterator<Item = &'p PathBuf>) {}

    /// Has the next look find that something may have changed.
    pub fn doubt(&mut self) {
        self.is_complete = false;
    }
}
