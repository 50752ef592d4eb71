//! A private copy of the workspace, with probes in its sources, for a twin to build in.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use glasstest_model::{Session, folders};
use regex::Regex;

use super::{Record, record_file, under};
use crate::launch;

const PACKAGES: &str = "node_modules";
/// Larger files are data, which no build of code reads.
const LARGEST_COPY: u64 = 32 << 20;
/// The times of files are coarser than the clock.
const CLOCK_SLACK: Duration = Duration::from_millis(50);

/// An option that says where to write, as opposed to what to read.
static OUTPUT_OPTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)^(-[od]|--(out[\w.-]*|dir|file|declarationDir|tsBuildInfoFile))$").unwrap());
/// The same in a file of settings, up to the start of an absolute path.
static OUTPUT_SETTING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i)\b((?:out(?:dir|file)|dir|file|path|declarationDir|tsBuildInfoFile)["']?\s*:\s*["'`])/"#).unwrap()
});

/// Builds take turns in it. It lasts for the run, so that one build's output can be the input of the next.
pub struct Mirror<'s> {
    session: &'s dyn Session,
    /// Stands for the root of the file system.
    folder: PathBuf,
    /// The real folder that is copied: the outermost package around the project, within its repository.
    root: &'s Path,
    /// Its time is when the copy was last brought up to date.
    lock: File,
}

impl<'s> Mirror<'s> {
    pub fn open(session: &'s dyn Session) -> Result<Self> {
        let folder = session.run_folder().join("mirror");
        let lock = File::options().append(true).create(true).open(folder.with_extension("lock"))?;
        lock.lock()?;
        let project = session.project();
        let repository = project.ancestors().find(|it| it.join(".git").exists());
        let candidates = project.ancestors().take_while(|it| repository.is_none_or(|top| it.starts_with(top)));
        let is_workspace = |it: &&Path| {
            it.join("pnpm-workspace.yaml").exists()
                || crate::project::manifest(it).is_some_and(|manifest| !manifest["workspaces"].is_null())
        };
        Ok(Self { session, folder, root: candidates.filter(is_workspace).last().unwrap_or(project), lock })
    }

    pub fn root(&self) -> &Path {
        self.root
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn path_of(&self, real: &Path) -> PathBuf {
        under(&self.folder, real)
    }

    pub fn temporary_folder(&self) -> Result<PathBuf> {
        let folder = self.path_of(&std::env::temp_dir());
        fs::create_dir_all(&folder)?;
        Ok(folder)
    }

    /// Makes a path into the workspace, alone or as the value of an option, lead into the mirror.
    pub fn redirect(&self, word: &OsStr) -> OsString {
        self.redirect_if(word, |_, path| path.starts_with(self.root) && !path.iter().any(|it| it == PACKAGES))
    }

    /// Also redirects outputs that lie outside the workspace.
    pub fn redirect_arguments(&self, arguments: &[OsString]) -> Vec<OsString> {
        let redirect = |(index, word): (usize, &OsString)| {
            let previous = arguments[..index].last().and_then(|it| it.to_str()).unwrap_or_default();
            let is_output = |option: Option<&str>, path: &Path| {
                OUTPUT_OPTION.is_match(option.unwrap_or(previous)) && !path.starts_with(&self.folder)
            };
            self.redirect_if(&self.redirect(word), is_output)
        };
        arguments.iter().enumerate().map(redirect).collect()
    }

    fn redirect_if(&self, word: &OsStr, applies: impl Fn(Option<&str>, &Path) -> bool) -> OsString {
        let option = word.to_str().and_then(|it| it.split_once('=')).filter(|it| it.0.starts_with('-'));
        let path = Path::new(option.map_or(word, |it| it.1.as_ref()));
        if !path.is_absolute() || path.starts_with(&self.folder) || !applies(option.map(|it| it.0), path) {
            return word.into();
        }
        let mut redirected = OsString::from(option.map_or(String::new(), |it| format!("{}=", it.0)));
        redirected.push(self.path_of(path));
        redirected
    }

    /// Copies what has changed since the last time.
    pub fn update(&self) -> Result<()> {
        let (now, since) = (SystemTime::now(), self.lock.metadata()?.modified()? - CLOCK_SLACK);
        let update = Update { mirror: self, since, units: launch::instrumented_files(self.session)? };
        update.copy_folder(self.root).with_context(|| format!("can't copy {}", self.root.display()))?;
        for packages in self.root.ancestors().skip(1).map(|it| it.join(PACKAGES)).filter(|it| it.is_dir()) {
            self.link_packages(&packages)?;
        }
        Ok(self.lock.set_modified(now)?)
    }

    /// Installed packages are shared. The workspace's own are links, and lead into the mirror; caches are left behind.
    fn link_packages(&self, real: &Path) -> Result<()> {
        fs::create_dir_all(self.path_of(real))?;
        for entry in fs::read_dir(real)? {
            let (path, name) = entry.map(|it| (it.path(), it.file_name().to_string_lossy().into_owned()))?;
            if name.starts_with('@') && path.is_dir() {
                self.link_packages(&path)?;
            } else if !name.starts_with('.') || name == ".bin" {
                self.link(&path)?;
            }
        }
        Ok(())
    }

    fn link(&self, real: &Path) -> Result<()> {
        match real.canonicalize() {
            Ok(target) if !self.path_of(real).is_symlink() => {
                Ok(symlink(self.redirect(target.as_os_str()), self.path_of(real))?)
            }
            _ => Ok(()),
        }
    }
}

struct Update<'m> {
    mirror: &'m Mirror<'m>,
    since: SystemTime,
    /// Each measured source's instrumented file.
    units: BTreeMap<PathBuf, PathBuf>,
}

impl Update<'_> {
    fn copy_folder(&self, real: &Path) -> Result<()> {
        fs::create_dir_all(self.mirror.path_of(real))?;
        // What can't be read, the real build couldn't read either.
        for path in fs::read_dir(real).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let Ok(metadata) = path.symlink_metadata() else { continue };
            let changed = SystemTime::UNIX_EPOCH + Duration::new(metadata.ctime() as u64, metadata.ctime_nsec() as u32);
            if path.ends_with(PACKAGES) && path.is_dir() {
                self.mirror.link_packages(&path)?;
            } else if metadata.is_symlink() {
                self.copy_link(&path)?;
            } else if metadata.is_dir() && !self.is_left_out(&path) {
                self.copy_folder(&path)?;
            } else if metadata.is_file()
                && metadata.len() <= LARGEST_COPY
                && (changed >= self.since || !self.mirror.path_of(&path).exists())
                && path.extension().is_none_or(|it| it != "tsbuildinfo")
                && let Ok(bytes) = fs::read(&path)
            {
                fs::write(self.mirror.path_of(&path), self.contents(&path, bytes))?;
            }
        }
        Ok(())
    }

    /// Nothing may be written through it to a real file, so it leads into the mirror even if nothing is there.
    fn copy_link(&self, real: &Path) -> Result<()> {
        if let Ok(target) = real.canonicalize()
            && self.mirror.path_of(real).symlink_metadata().is_err()
        {
            symlink(self.mirror.path_of(&target), self.mirror.path_of(real))?;
        }
        Ok(())
    }

    fn is_left_out(&self, folder: &Path) -> bool {
        [".git", ".glasstest"].iter().any(|name| folder.ends_with(name))
            || folders::is_environment(folder)
            || folders::is_cache(folder)
            || self.mirror.folder.starts_with(folder)
    }

    fn contents(&self, real: &Path, bytes: Vec<u8>) -> Vec<u8> {
        let Ok(text) = str::from_utf8(&bytes) else { return bytes };
        let record = fs::read(record_file(self.mirror.session, real)).ok();
        if let Some(record) = record.and_then(|it| serde_json::from_slice::<Record>(&it).ok())
            && record.original == text
        {
            return record.instrumented.into_bytes();
        }
        if let Some(file) = self.units.get(real) {
            return fs::read(file).unwrap_or(bytes);
        }
        let name = real.file_name().unwrap_or_default().to_string_lossy();
        if !name.contains("config") && name != "package.json" {
            return bytes;
        }
        let folder = self.mirror.folder.to_string_lossy().replace('$', "$$");
        OUTPUT_SETTING.replace_all(text, format!("${{1}}{folder}/")).into_owned().into_bytes()
    }
}
