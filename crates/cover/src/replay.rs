//! Raises the flags that a traced run's traces show.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use glasstest_criteria::Hits;
use glasstest_criteria::trace::Replay;
use glasstest_model::{Placement, UnitKey};
use glasstest_runner::recording;

use crate::unit_cache;

/// Numbered as in the run's lanes.
pub fn flags_from_traces(cache: &Path, run_folder: &Path, units: &BTreeMap<UnitKey, Placement>) -> Result<Hits> {
    let scripts =
        units.iter().filter(|it| it.1.length > 0).map(|(&key, it)| Ok((it.base, unit_cache::load_script(cache, key)?)));
    let scripts = scripts.collect::<Result<Vec<_>>>()?;
    let mut raised = Hits::new();
    for trace in recording::traces(run_folder)? {
        let mut replays: BTreeMap<_, _> = scripts.iter().map(|(base, script)| (*base, Replay::new(script))).collect();
        for (call, flag) in trace {
            if let Some((base, replay)) = replays.range_mut(..=flag).next_back() {
                raised.extend(replay.advance(call, flag - base).into_iter().map(|flag| base + flag));
            }
        }
    }
    Ok(raised)
}
