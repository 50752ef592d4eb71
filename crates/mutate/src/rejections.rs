//! The mutants that compilers have refused. They are kept in the cache by unit, as the builds that lack them are.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use glasstest_model::{Culprit, FunctionPlan, Plan, Skip, UnitKey, Wrapping};
use glasstest_runner::lane;
use serde::{Deserialize, Serialize};

use crate::inventory::Candidate;

#[derive(Serialize, Deserialize)]
pub enum Rejection {
    Mutants(Culprit),
    /// The function at this position has lost all its probes.
    Function(usize, Skip),
}

/// Of one unit.
#[derive(Default)]
pub struct Rejections {
    culprits: Vec<Culprit>,
    pub functions: BTreeMap<usize, Skip>,
}

fn file(shelf: &Path, key: UnitKey) -> PathBuf {
    shelf.join(format!("{key}.rejected"))
}

impl Rejection {
    /// One that can't be written is found again, until the rounds run out.
    pub fn save(&self, shelf: &Path, key: UnitKey) {
        serde_json::to_string(self).map(|line| lane::append(&file(shelf, key), (line + "\n").as_bytes())).ok();
    }
}

impl Rejections {
    pub fn load(shelf: &Path, key: UnitKey) -> Self {
        let mut all = Self::default();
        for rejection in fs::read_to_string(file(shelf, key)).unwrap_or_default().lines().flat_map(serde_json::from_str)
        {
            match rejection {
                Rejection::Mutants(culprit) => all.culprits.push(culprit),
                Rejection::Function(index, skip) => drop(all.functions.insert(index, skip)),
            }
        }
        all
    }

    pub fn prune(&self, plan: &mut Plan) {
        for (index, function) in plan.functions.iter_mut().enumerate() {
            if self.functions.contains_key(&index) {
                *function = FunctionPlan::default();
            }
            for (_, wrapping) in &mut function.wrappings {
                let Wrapping::Choice(switch, texts) = wrapping else { continue };
                for (number, text) in (1..=u8::MAX).zip(texts) {
                    text.take_if(|_| self.blames(switch.0, number));
                }
            }
        }
    }

    pub fn cover(&self, candidate: &Candidate) -> bool {
        let is_switched = !candidate.needs_own_build;
        let (setting, has_no_probes) = (candidate.setting, self.functions.contains_key(&candidate.function));
        is_switched && (has_no_probes || self.blames(setting.flag.0, setting.value))
    }

    fn blames(&self, switch: u32, number: u8) -> bool {
        self.culprits.iter().any(|it| it.switch.0 == switch && it.alternative.is_none_or(|it| it == number))
    }
}
