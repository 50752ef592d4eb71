//! A command that answers each line of its input with a line of output.

use std::io::{BufRead, BufReader, Read, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use glasstest_model::Launch;

use crate::background::{Background, Supervisor};

const LONGEST_ANSWER: u64 = 1 << 20;
const POLL: Duration = Duration::from_millis(2);
/// How long a command has to end by itself once its input or output is closed.
const GRACE: Duration = Duration::from_secs(5);

pub enum Answer {
    Line(String),
    /// With its status, if it did more than close its output.
    Ended(Option<i32>),
    TimedOut,
}

/// The command is killed, with all that it started, when this is dropped.
pub struct Dialogue<'s> {
    supervisor: &'s Supervisor,
    command: Background,
    questions: Option<Sender<String>>,
    answers: Receiver<String>,
}

impl<'s> Dialogue<'s> {
    pub fn start(supervisor: &'s Supervisor, launch: &Launch, shows_errors: bool) -> Result<Self> {
        let (command, mut input, output) = Background::piped(launch, shows_errors)?;
        let ((questions, asked), (answered, answers)) = (mpsc::channel::<String>(), mpsc::sync_channel(1));
        // Either pipe may block for ever, so each has a thread, which ends when the command does.
        std::thread::spawn(move || asked.iter().try_for_each(|question| input.write_all(question.as_bytes())));
        std::thread::spawn(move || {
            let (mut output, mut line) = (BufReader::new(output), Vec::new());
            while output.by_ref().take(LONGEST_ANSWER).read_until(b'\n', &mut line).is_ok_and(|length| length > 0)
                && answered.send(String::from_utf8_lossy(&line).trim().to_string()).is_ok()
            {
                line.clear();
            }
        });
        Ok(Self { supervisor, command, questions: Some(questions), answers })
    }

    pub fn ask(&mut self, question: &str, limit: Duration) -> Result<Answer> {
        self.questions.iter().for_each(|it| _ = it.send(format!("{question}\n")));
        let start = Instant::now();
        while start.elapsed() < limit {
            self.check_for_interruption()?;
            match self.answers.recv_timeout(POLL) {
                Ok(line) => return Ok(Answer::Line(line)),
                Err(RecvTimeoutError::Disconnected) => return Ok(Answer::Ended(self.close()?)),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        Ok(Answer::TimedOut)
    }

    /// Ends its input, and gives its status if it then ends.
    pub fn close(&mut self) -> Result<Option<i32>> {
        self.questions = None;
        let start = Instant::now();
        while self.command.status()?.is_none() && start.elapsed() < GRACE {
            self.check_for_interruption()?;
            self.answers.try_iter().take(1000).for_each(drop);
            std::thread::sleep(POLL);
        }
        self.command.status()
    }

    fn check_for_interruption(&self) -> Result<()> {
        ensure!(self.supervisor.interruption().is_none(), "interrupted");
        Ok(())
    }
}
