//! Z3 as a subprocess.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use glasstest_runner::background::Usage;

const END: &str = "end of the reply";
/// A few of Z3's procedures don't count their work. This much processor time ends those, with no answer.
const BACKSTOP: Duration = Duration::from_secs(2);
const COST_OF_THE_BACKSTOP: u64 = 2_000_000;

pub struct Z3 {
    program: PathBuf,
    child: Child,
    lines: Receiver<String>,
    /// Its count so far.
    work: u64,
}

impl Z3 {
    pub fn start(program: &Path) -> Result<Self> {
        let mut z3 = Self::spawn(program).with_context(|| format!("can't run {}", program.display()))?;
        ensure!(
            z3.attempt("(check-sat)").is_some_and(|it| it.trim() == "sat"),
            "{} doesn't answer as Z3 does",
            program.display()
        );
        Ok(z3)
    }

    fn spawn(program: &Path) -> Result<Self> {
        let mut command = Command::new(program);
        command.args(["-in", "-memory:2048"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn()?;
        let (output, (sender, lines)) = (child.stdout.take().context("it has no output")?, mpsc::channel());
        std::thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Ok(Self { program: program.into(), child, lines, work: 0 })
    }

    /// What Z3 says to a script, which leaves nothing declared, and the work that it took.
    pub fn exchange(&mut self, script: &str, limit: u64) -> (String, u64) {
        let reply =
            self.attempt(&format!("(set-option :rlimit {limit})\n{script}\n(set-option :rlimit 0)(get-info :rlimit)"));
        let counted =
            reply.as_ref().and_then(|it| it.rsplit_once("(:rlimit ")?.1.split(')').next()?.trim().parse::<u64>().ok());
        let Some((reply, work)) = reply.zip(counted) else {
            Self::spawn(&self.program).into_iter().for_each(|fresh| *self = fresh);
            return (String::new(), COST_OF_THE_BACKSTOP);
        };
        // Reading the script is work too.
        (reply, work.saturating_sub(std::mem::replace(&mut self.work, work)) + script.len() as u64)
    }

    fn attempt(&mut self, script: &str) -> Option<String> {
        let (mut reply, mut started) = (String::new(), None);
        self.child.stdin.as_mut()?.write_all(format!("(push)\n{script}\n(pop)\n(echo \"{END}\")\n").as_bytes()).ok()?;
        loop {
            match self.lines.recv_timeout(Duration::from_millis(200)) {
                Ok(line) if line.trim_matches('"') == END => return Some(reply),
                Ok(line) => reply += &(line + "\n"),
                Err(mpsc::RecvTimeoutError::Timeout) => {
                    let used = Usage::of_family(self.child.id()).processor_time;
                    if used.saturating_sub(*started.get_or_insert(used)) > BACKSTOP {
                        return None;
                    }
                }
                Err(_) => return None,
            }
        }
    }
}

impl Drop for Z3 {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
