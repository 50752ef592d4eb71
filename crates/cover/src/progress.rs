//! Progress on a terminal's standard error. Work that is soon done shows none.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

const DELAY: Duration = Duration::from_millis(400);

pub struct Progress {
    shown: bool,
}

impl Progress {
    pub fn new(shown: bool) -> Self {
        Self { shown }
    }

    pub fn bar(&self, message: String, steps: usize) -> ProgressBar {
        self.start(Some(steps as u64), "{msg} {wide_bar} {pos}/{len}").with_message(message)
    }

    pub fn bar_with_time_left(&self, message: &'static str, steps: usize) -> ProgressBar {
        self.start(Some(steps as u64), "{msg} {wide_bar} {pos}/{len}, {eta} left").with_message(message)
    }

    pub fn spinner(&self, message: &'static str) -> ProgressBar {
        self.start(None, "{msg} {spinner}").with_message(message)
    }

    /// It is cleared when dropped.
    fn start(&self, steps: Option<u64>, template: &str) -> ProgressBar {
        let bar =
            ProgressBar::with_draw_target(steps, ProgressDrawTarget::hidden()).with_finish(ProgressFinish::AndClear);
        if let (true, Ok(style)) = (self.shown, ProgressStyle::with_template(template)) {
            let waiting = bar.downgrade();
            std::thread::spawn(move || {
                std::thread::sleep(DELAY);
                if let Some(bar) = waiting.upgrade() {
                    bar.set_style(style);
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                    bar.enable_steady_tick(Duration::from_millis(100));
                }
            });
        }
        bar
    }
}
