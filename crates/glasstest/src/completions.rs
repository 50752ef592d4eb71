//! `glasstest completions`.

use std::io::Write;

use anyhow::Result;
use clap::Args;
use clap_complete::Shell;

#[derive(Args)]
pub struct Options {
    /// The shell to complete in
    shell: Shell,
}

pub fn run(options: Options) -> Result<i32> {
    // The generator panics if it can't write, as when a pipe closes.
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut crate::examples::command_line(), "glasstest", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(0)
}
