//! What git knows about the project.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::Project;
use crate::diff::{Changes, changed_lines};

/// The packages that an earlier revision borrows from the checkout.
const INSTALLED: [&str; 3] = ["node_modules", ".venv", "venv"];

impl Project {
    /// The commit that is checked out, if the project is in git.
    pub fn commit(&self) -> Option<String> {
        self.is_in_git()
            .then(|| self.git(&["rev-parse", "--verify", "HEAD"]).ok())
            .flatten()
            .map(|it| it.trim().to_string())
    }

    pub(crate) fn is_in_git(&self) -> bool {
        self.root.ancestors().any(|it| it.join(".git").exists())
    }

    /// What has changed since the merge base with `reference`, uncommitted and untracked files included.
    pub fn changes_since(&self, reference: &str) -> Result<Changes> {
        let base = self.merge_base(reference)?;
        // The options override any of the user's settings that change the form of a diff.
        let diff = "diff --no-color --no-ext-diff --no-textconv --relative --find-renames --ignore-cr-at-eol \
             --unified=0 --inter-hunk-context=0 --diff-algorithm=myers --diff-filter=AMRT --src-prefix=a/ --dst-prefix=b/";
        let mut changes = changed_lines(&self.git(&diff.split(' ').chain([base.as_str(), "--"]).collect::<Vec<_>>())?);
        let untracked = self.git(&["ls-files", "--others", "--exclude-standard", "-z"])?;
        changes.extend(untracked.split_terminator('\0').map(|path| (path.to_string(), vec![1..=u32::MAX])));
        Ok(changes)
    }

    /// The files that git tracks, if there is a git.
    pub fn tracked_files(&self) -> BTreeSet<String> {
        let listed = self.is_in_git().then(|| self.git(&["ls-files", "-z"]).ok()).flatten().unwrap_or_default();
        listed.split_terminator('\0').map(String::from).collect()
    }

    /// The tracked files that differ from a commit's in any way, or have come or gone. Those elsewhere in the repository
    /// start with `../`.
    pub fn files_changed_since(&self, commit: &str) -> Result<BTreeSet<String>> {
        let is_top = self.root.join(".git").exists();
        let prefix = if is_top { String::new() } else { self.git(&["rev-parse", "--show-prefix"])? };
        let prefix = prefix.trim_end_matches('\n');
        let listed = self.git(&["diff", "--name-only", "--no-renames", "--no-relative", "-z", commit, "--"])?;
        let relative = |path: &str| match path.strip_prefix(prefix) {
            Some(inside) => inside.to_string(),
            None => "../".repeat(prefix.matches('/').count()) + path,
        };
        Ok(listed.split_terminator('\0').map(relative).collect())
    }

    /// What a checkout of a commit would hold at a path.
    pub fn file_at(&self, commit: &str, path: &str) -> Option<Vec<u8>> {
        self.git_bytes(&["cat-file", "--filters", &format!("{commit}:./{path}")]).ok()
    }

    /// Writes the project as it was at a revision into a folder under `home`, and gives that folder.
    pub fn export(&self, reference: &str, home: &Path) -> Result<PathBuf> {
        let commit = self.resolve(reference)?;
        let (folder, archive) = (home.join(&commit), home.join(format!("{commit}.tar")));
        fs::create_dir_all(home).with_context(|| format!("can't make {}", home.display()))?;
        let turn = fs::File::open(home)?;
        turn.lock()?;
        // The archive goes last, so while it is there the folder may be incomplete.
        if folder.is_dir() && !archive.exists() {
            return Ok(folder);
        }
        self.git(&["archive", "--format=tar", &format!("--output={}", archive.display()), &commit])?;
        fs::create_dir_all(&folder)?;
        let unpacked =
            Command::new("tar").arg("-xf").arg(&archive).current_dir(&folder).status().context("can't run tar")?;
        ensure!(unpacked.success(), "can't unpack `{reference}` in {}", folder.display());
        for name in INSTALLED.iter().filter(|it| self.root.join(it).exists() && !folder.join(it).exists()) {
            std::os::unix::fs::symlink(self.root.join(name), folder.join(name))?;
        }
        fs::remove_file(archive)?;
        Ok(folder)
    }

    fn resolve(&self, reference: &str) -> Result<String> {
        let commit = self.git(&["rev-parse", "--verify", "--end-of-options", &format!("{reference}^{{commit}}")]);
        let unknown = || {
            let is_shallow = self.git(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|it| it.trim() == "true");
            let deepen = if is_shallow { ". This clone is shallow, so also run `git fetch --unshallow`" } else { "" };
            format!("git knows no `{reference}`; check the name, or fetch that branch first{deepen}")
        };
        Ok(commit.with_context(unknown)?.trim().to_string())
    }

    pub fn merge_base(&self, reference: &str) -> Result<String> {
        if !self.is_in_git() {
            bail!("comparing with `{reference}` needs git, and {} is not in a repository", self.root.display());
        }
        let base = self.git(&["merge-base", &self.resolve(reference)?, "HEAD"]).ok().with_context(|| {
            format!(
                "`{reference}` shares no history with this checkout; in a shallow clone, run `git fetch --unshallow`"
            )
        })?;
        Ok(base.trim().to_string())
    }

    fn git(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.git_bytes(arguments)?).into_owned())
    }

    fn git_bytes(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let mut git = Command::new("git");
        git.args(["-c", "core.quotePath=false"]).args(arguments).current_dir(&self.root).stdin(Stdio::null());
        let output = git.output().context("can't run git; install it")?;
        if !output.status.success() {
            bail!("{}", String::from_utf8_lossy(&output.stderr).trim());
        }
        Ok(output.stdout)
    }
}
