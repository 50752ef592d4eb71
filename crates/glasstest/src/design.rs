//! `glasstest design`.

use std::io::BufWriter;

use anyhow::Result;
use glasstest_design::Design;
pub use glasstest_design::Options;

use crate::arguments::Common;
use crate::say;

pub fn run(common: &Common, options: Options) -> Result<i32> {
    let design = Design::of(&options)?;
    design.write(&options, &mut BufWriter::new(std::io::stdout()))?;
    design.notices().iter().for_each(|it| say(it));
    if let Some(summary) = design.summary(&options).filter(|_| !common.quiet) {
        say(&summary);
    }
    Ok(i32::from(design.has_failed(&options)))
}
