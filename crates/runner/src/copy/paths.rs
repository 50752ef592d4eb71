//! Absolute paths inside text.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

pub fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'+' | b'~' | 0x80..)
}

/// Calls `change` with the text from the start of each absolute path, as in `/a/b` or `-I/a/b`. It may answer with the
/// number of bytes to drop there, and what to put in their place.
pub fn change_paths(text: &[u8], mut change: impl FnMut(&[u8]) -> Option<(usize, Vec<u8>)>) -> Vec<u8> {
    let (mut result, mut copied) = (Vec::with_capacity(text.len()), 0);
    for at in memchr::memchr_iter(b'/', text) {
        let word = text[..at].rsplit(|&it| !is_in_name(it)).next().unwrap_or_default();
        let continues =
            text[..at - word.len()].ends_with(b"/") || text[..at].ends_with(b"}") || text[..at].ends_with(b")");
        let starts_path = at >= copied && !continues && word.first().is_none_or(|&it| it == b'-');
        if let Some((dropped, replacement)) = starts_path.then(|| change(&text[at..])).flatten() {
            result.extend_from_slice(&text[copied..at]);
            result.extend(replacement);
            copied = at + dropped;
        }
    }
    result.extend_from_slice(&text[copied..]);
    result
}

/// Points paths at the copy, whose own path is the project's with something in front.
pub struct Relocator {
    project: PathBuf,
    prefix: Vec<u8>,
    /// The project's path as it is, and with its spaces escaped for a shell and for Ninja.
    spellings: [Vec<u8>; 3],
    /// Whether each folder seen is the project, by way of a symbolic link. None if there is no such folder.
    aliases: RefCell<FxHashMap<Vec<u8>, Option<bool>>>,
}

impl Relocator {
    pub fn new(project: &Path, prefix: &Path) -> Self {
        let words: Vec<_> = project.as_os_str().as_bytes().split(|&it| it == b' ').collect();
        Self {
            project: project.into(),
            prefix: prefix.as_os_str().as_bytes().into(),
            spellings: [" ", "\\ ", "$ "].map(|space| words.join(space.as_bytes())),
            aliases: RefCell::default(),
        }
    }

    pub fn to_copy(&self, text: &[u8]) -> Vec<u8> {
        change_paths(text, |path| {
            let names = |it: &Vec<u8>| path.starts_with(it) && !path.get(it.len()).copied().is_some_and(is_in_name);
            let (length, project) = match self.spellings.iter().find(|it| names(it)) {
                Some(spelling) => (spelling.len(), spelling),
                None => (self.alias_in(path)?, &self.spellings[0]),
            };
            Some((length, [self.prefix.as_slice(), project].concat()))
        })
    }

    pub fn to_project(&self, text: &[u8]) -> Vec<u8> {
        without_prefix(text, &self.prefix)
    }

    /// The length of the start of `text` that is another name for the project.
    fn alias_in(&self, text: &[u8]) -> Option<usize> {
        let (mut aliases, mut end) = (self.aliases.borrow_mut(), 0);
        while text.get(end) == Some(&b'/') {
            end += 1 + text[end + 1..].iter().take_while(|&&it| is_in_name(it)).count();
            let resolve = || Some(Path::new(OsStr::from_bytes(&text[..end])).canonicalize().ok()? == self.project);
            if (*aliases.entry(text[..end].to_vec()).or_insert_with(resolve))? {
                return Some(end).filter(|_| !text.starts_with(b"/proc/"));
            }
        }
        None
    }
}

/// Makes the paths in `text` that lead into `copy` lead into `project`.
pub fn as_in_project(text: &[u8], copy: &Path, project: &Path) -> Vec<u8> {
    without_prefix(text, copy.as_os_str().as_bytes().strip_suffix(project.as_os_str().as_bytes()).unwrap_or_default())
}

fn without_prefix(text: &[u8], prefix: &[u8]) -> Vec<u8> {
    let (mut result, mut copied) = (Vec::with_capacity(text.len()), 0);
    for at in memchr::memmem::find_iter(text, prefix).filter(|_| !prefix.is_empty()) {
        result.extend_from_slice(&text[copied..at]);
        copied = at + prefix.len();
    }
    result.extend_from_slice(&text[copied..]);
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_paths_into_the_project_move() {
        let relocator = Relocator::new(Path::new("/my src"), Path::new("/c"));
        let text = r#"-I/my\ src/a "/my src" x=/my$ src /usr/my src /my srcs $(top)/my src"#;
        let moved = r#"-I/c/my\ src/a "/c/my src" x=/c/my$ src /usr/my src /my srcs $(top)/my src"#;
        assert_eq!(relocator.to_copy(text.as_bytes()), moved.as_bytes());
        assert_eq!(relocator.to_project(moved.as_bytes()), text.as_bytes());
    }
}
