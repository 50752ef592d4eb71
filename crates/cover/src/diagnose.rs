//! Says why a run measured nothing, or nothing in one language.

use std::collections::BTreeMap;

use glasstest_runner::process::Ending;

use crate::assemble::Measured;

pub fn warnings(measured: &Measured, ending: Ending, appending: bool) -> Vec<String> {
    let mut warnings = measured.warnings.clone();
    // For each language: the files that have probes, and whether any fired.
    let mut languages: BTreeMap<&str, (Vec<String>, bool)> = BTreeMap::new();
    for (path, views) in measured.views.iter().filter(|it| it.1.iter().any(|view| view.checklist.flags > 0)) {
        let (files, ran) = languages.entry(&views[0].checklist.language).or_default();
        files.push(path.clone());
        *ran |= views.iter().any(|view| !view.hits.is_empty());
    }
    if !measured.raised_any_flag() {
        let files: Vec<String> = languages.into_values().flat_map(|it| it.0).collect();
        warnings.insert(0, format!("nothing was measured: {}", why_nothing(measured, &files, ending)));
    } else if !appending {
        for (language, (files, _)) in languages.iter().filter(|it| !it.1.1) {
            warnings.push(format!(
                "no {language} source ran, so all of it counts as missed ({}); if the tests use a build of it, make that in \
                 the command, or to leave it out, name the source to measure, as in `glasstest cover src`",
                some_of(files)
            ));
        }
    }
    warnings
}

fn why_nothing(measured: &Measured, probed: &[String], ending: Ending) -> String {
    let first_skip = measured.views.iter().find_map(|(path, views)| Some((path, views[0].checklist.skipped.first()?)));
    match first_skip {
        _ if measured.views.is_empty() => "there is no source here, apart from tests and ignored or vendored files; \
             name it, as in `glasstest cover src`"
            .to_string(),
        Some((path, skip)) if probed.is_empty() => {
            format!("all the source was skipped. {path}:{}: {}", skip.line, skip.reason)
        }
        None if probed.is_empty() => "the source has no code that runs, or all of it is excluded".to_string(),
        _ if ending.status != 0 => format!("the command failed before it ran any of the source ({})", some_of(probed)),
        _ => format!(
            "the command ran none of the source ({}). It may use an installed or built copy, or start the tests in a \
             container or with a cleared environment; run them on this folder's files",
            some_of(probed)
        ),
    }
}

pub fn some_of(paths: &[String]) -> String {
    match paths {
        [first, second, _, _, ..] => format!("{first}, {second} and {} more files", paths.len() - 2),
        _ => paths.join(", "),
    }
}
