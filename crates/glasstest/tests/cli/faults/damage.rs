//! A store that has been cut short, or has a bit flipped.

use std::collections::BTreeSet;
use std::fs;

use glasstest_store::Store;

use super::Scene;
use crate::support::{assert_fails, assert_says};

#[test]
fn a_damaged_store_gives_its_own_figures_or_none() {
    let (scene, mut random) = (Scene::with_results(), glasstest_fuzz::random());
    let folder = scene.project.root.join(".glasstest");
    let (file, read) = (Store::file_in(&folder), || -> anyhow::Result<_> {
        let mut store = Store::open(&folder)?.unwrap();
        let verdicts = store.mutation()?.into_iter().flat_map(|it| it.judgements).map(|it| format!("{it:?}"));
        let coverage = store.load(true)?.unwrap_or_default();
        let hits = Vec::from_iter(coverage.files.iter().map(|it| (it.base, &it.hits)));
        let tests = Vec::from_iter(coverage.tests.iter().map(|it| (&it.name, &it.flags)));
        Ok((format!("{hits:?} {tests:?}"), BTreeSet::from_iter(verdicts)))
    });
    let (sound, expected) = (fs::read(&file).unwrap(), read().unwrap());
    let used = Vec::from_iter((0..sound.len()).filter(|&it| sound[it] != 0));
    for _ in 0..glasstest_fuzz::rounds(500) {
        let (mut bytes, at) = (sound.clone(), used[random.usize(..used.len())]);
        bytes[at] ^= 1 << random.u8(..8);
        fs::write(&file, bytes).unwrap();
        match read() {
            // A verdict may pass for an earlier run's, which leaves its mutant to be judged.
            Ok(found) => assert!(found.0 == expected.0 && found.1.is_subset(&expected.1), "byte {at}"),
            Err(error) => assert_says(&format!("{error:#}"), &["results.sqlite"]),
        }
    }

    fs::write(&file, &sound[..random.usize(100..sound.len() - 4096)]).unwrap();
    assert_fails(scene.run("report"), 2, &["results.sqlite", "delete it"]);
    // The first page, and so the list of tables, is sound.
    fs::write(&file, [&sound[..4096], &vec![0xff; sound.len() - 4096]].concat()).unwrap();
    assert_says(&scene.run("cover").succeeded().stderr, &["were damaged", "results.damaged"]);
    assert_eq!(scene.results().0["branch"]["covered"], 1);
}
