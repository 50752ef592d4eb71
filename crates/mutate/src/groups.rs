//! Tests that a runner loads together, as the clean run showed them: a file, or all of them if they share a process.

use std::collections::BTreeMap;

use glasstest_runner::log::Work;
use glasstest_runner::recording::GroupRecording;
use roaring::RoaringBitmap;

use crate::baseline::Test;

pub struct Group {
    pub name: String,
    /// Positions in the baseline.
    pub tests: Vec<usize>,
    /// Raised outside its tests: while it loads, and in hooks.
    pub outside_tests: RoaringBitmap,
    pub work_outside_tests: Work,
    /// Raised anywhere in it.
    pub flags: RoaringBitmap,
    /// Whether passing in a worker is not enough: the command runs its tests more than once, perhaps with other settings.
    pub is_repeated: bool,
    /// Whether a worker runs it as the command does. The rehearsal finds that out.
    pub is_served: bool,
}

/// Also tells each test its group. The tests are sorted by name.
pub fn gather(recorded: BTreeMap<String, GroupRecording>, tests: &mut [Test]) -> Vec<Group> {
    let group = |(index, (name, recorded)): (usize, (String, GroupRecording))| {
        let position = |name: &String| tests.binary_search_by(|it| it.name.cmp(name)).ok();
        let members: Vec<usize> = recorded.runs.keys().filter_map(position).collect();
        let mut flags = recorded.outside_tests.clone();
        for &member in &members {
            tests[member].groups.push(index);
            flags |= &tests[member].flags;
        }
        Group {
            name,
            tests: members,
            outside_tests: recorded.outside_tests,
            work_outside_tests: recorded.work_outside_tests,
            flags,
            is_repeated: recorded.runs.values().any(|&runs| runs > 1),
            is_served: false,
        }
    };
    recorded.into_iter().enumerate().map(group).collect()
}
