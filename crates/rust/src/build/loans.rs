//! Measured programs that must stand among the user's files while the command runs, such as the output of a plain
//! `rustc`. Each is taken back when the run ends, or, if glasstest is killed, when the next one begins.

use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use anyhow::{Context, Result};
use glasstest_runner::files;
use serde::{Deserialize, Serialize};

use super::slot::Slot;

/// In the slot's folder of loans, lists them in order, one to a line.
const LEDGER: &str = "ledger";

#[derive(Serialize, Deserialize)]
enum Loan {
    /// A folder that was not there.
    Folder(PathBuf),
    /// A link into the slot, and the copy of the file that it displaced.
    Link { path: PathBuf, kept: Option<PathBuf> },
    /// A compiler's outputs, with their times. One with another time is no longer the lent one.
    Outputs { written: Vec<(PathBuf, Option<SystemTime>)>, original: Original },
}

/// The user's own call of the compiler. It is repeated afterwards, when the libraries that it links are plain again.
#[derive(Serialize, Deserialize)]
pub struct Original {
    pub compiler: PathBuf,
    pub arguments: Vec<String>,
    pub folder: PathBuf,
    /// Those that the code asked for with `env!`.
    pub variables: Vec<(String, String)>,
}

fn folder(slot: &Slot) -> PathBuf {
    slot.folder().join("loans")
}

/// Locked until it is dropped.
fn open_ledger(slot: &Slot) -> Result<File> {
    fs::create_dir_all(folder(slot))?;
    let ledger = OpenOptions::new().append(true).create(true).open(folder(slot).join(LEDGER))?;
    ledger.lock()?;
    Ok(ledger)
}

fn note(ledger: &mut File, loan: &Loan) -> Result<()> {
    Ok(ledger.write_all((serde_json::to_string(loan)? + "\n").as_bytes())?)
}

/// Notes that a compiler has written these files with probes.
pub fn lend_outputs(slot: &Slot, outputs: &[PathBuf], original: Original) -> Result<()> {
    let written = outputs.iter().filter(|it| it.is_file()).map(|it| (it.clone(), modified(it))).collect();
    note(&mut open_ledger(slot)?, &Loan::Outputs { written, original })
}

/// Makes the `usual` target folder, and links files of the slot's into it. They need not have been built yet.
pub fn lend_programs(slot: &Slot, programs: &[PathBuf], usual: &Path) -> Result<()> {
    let mut ledger = open_ledger(slot)?;
    make_folder(&mut ledger, usual)?;
    for built in programs {
        let Ok(path) = built.strip_prefix(slot.target()).map(|it| usual.join(it)) else { continue };
        if is_lent_link(slot, &path) {
            continue;
        }
        make_folder(&mut ledger, path.parent().unwrap_or(usual))?;
        let kept = folder(slot).join(ledger.metadata()?.len().to_string());
        let kept = path.is_file().then(|| copy(&path, &kept).map(|()| kept)).transpose()?;
        note(&mut ledger, &Loan::Link { path: path.clone(), kept })?;
        fs::remove_file(&path).ok();
        symlink(built, &path).with_context(|| format!("can't write {}", path.display()))?;
    }
    Ok(())
}

fn make_folder(ledger: &mut File, folder: &Path) -> Result<()> {
    for new in folder.ancestors().take_while(|it| !it.exists()).collect::<Vec<_>>().into_iter().rev() {
        note(ledger, &Loan::Folder(new.into()))?;
    }
    fs::create_dir_all(folder).with_context(|| format!("can't make {}", folder.display()))
}

/// In a copy of the project, nothing needs to be taken back.
pub fn forget_all(slot: &Slot) {
    fs::remove_dir_all(folder(slot)).ok();
}

pub fn return_all(slot: &Slot) -> Result<()> {
    let Ok(ledger) = fs::read_to_string(folder(slot).join(LEDGER)) else { return Ok(()) };
    let mut new_folders = Vec::new();
    for loan in ledger.lines().filter_map(|line| serde_json::from_str(line).ok()) {
        match loan {
            Loan::Folder(folder) => new_folders.push(folder),
            Loan::Link { path, kept } if is_lent_link(slot, &path) => {
                fs::remove_file(&path)?;
                kept.iter().try_for_each(|kept| copy(kept, &path))?;
            }
            Loan::Link { .. } => {}
            Loan::Outputs { mut written, original } => {
                written.retain(|(path, time)| modified(path) == *time);
                written.iter().try_for_each(|(path, _)| fs::remove_file(path))?;
                if !written.is_empty() {
                    original.repeat();
                }
            }
        }
    }
    // One that the command has put something in stays.
    new_folders.into_iter().rev().for_each(|it| drop(fs::remove_dir(it)));
    Ok(fs::remove_dir_all(folder(slot))?)
}

impl Original {
    /// If it fails, because the command has since deleted what it reads, the next build finds its outputs missing.
    fn repeat(self) {
        let mut command = Command::new(self.compiler);
        command.args(self.arguments).current_dir(self.folder).envs(self.variables);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status().ok();
    }
}

fn is_lent_link(slot: &Slot, path: &Path) -> bool {
    path.read_link().is_ok_and(|it| it.starts_with(slot.folder()))
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    files::copy_with_time(from, to).with_context(|| format!("can't copy {} to {}", from.display(), to.display()))
}
