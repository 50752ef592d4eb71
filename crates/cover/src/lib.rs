//! A coverage run, from source files to stored results.

mod assemble;
mod diagnose;
mod following;
pub mod footing;
mod probed;
mod progress;
mod replay;
mod session;
mod unit_cache;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow, bail, ensure};
use glasstest_criteria::{Criteria, Hits};
use glasstest_model::{CopyRequest, Language, Launch};
use glasstest_project::{Project, Sources};
use glasstest_runner::cache::ProjectCache;
use glasstest_runner::copy::PrivateCopy;
use glasstest_runner::lane::LANE_VARIABLE;
use glasstest_runner::run_folder::RunFolder;
use glasstest_runner::{disk, process};
use glasstest_store::{Results, Run, Store};

pub use assemble::join;
pub use diagnose::some_of;
pub use following::{Followed, Following, follow};
pub use glasstest_project::read_source;
pub use probed::Probed;
pub use progress::Progress;
pub use session::build_id;
use session::{LanguageSession, Method, Setup};

#[derive(Clone)]
pub struct Request {
    pub sources: Sources,
    pub command: Vec<OsString>,
    pub criteria: Criteria,
    pub append: bool,
    /// Measure by a full trace, which is slow and not per test.
    pub traced: bool,
    pub show_progress: bool,
}

/// What stays of the stored results when only some tests run again.
pub struct Rest {
    /// Runs those tests, in place of the request's command.
    pub command: Vec<OsString>,
    /// The stored run that the choice was made from.
    pub run: Run,
    /// Those that are left out.
    pub tests: BTreeSet<String>,
    pub outside_tests: Hits,
}

pub struct Outcome {
    /// As they were stored, if they were. The last run is this one.
    pub results: Results,
    /// The command's.
    pub status: i32,
    pub measured_anything: bool,
}

/// Given a `rest`, only some tests run.
pub fn cover(project: &Project, store: &mut Store, request: Request, rest: Option<&Rest>) -> Result<Outcome> {
    let criteria = request.criteria;
    let cache = ProjectCache::open(&project.root)?;
    let folder = RunFolder::create(&cache)?;
    let method = if request.traced { Method::Trace } else { Method::Flags };
    let mut setup = Setup::new(project, cache.folder(), criteria, method, request.sources)?;
    let progress = Progress::new(request.show_progress);
    let (run, tracked) = rayon::join(|| describe_run(project, &request.command), || project.tracked_files());
    let began = SystemTime::now();
    let command = rest.map_or(&request.command, |it| &it.command);
    let ending = execute(project, &cache, &folder, &mut setup, command, &progress, process::run_in_foreground)?;

    let _shown = progress.spinner("Saving the results");
    let (earlier_files, store_folder) = (store.footing().unwrap_or_default().files, store.folder());
    let (measured, files) = rayon::join(
        || assemble::Measured::read(&setup, &folder, project),
        || footing::look(project, project.every_file(&tracked, store_folder), &earlier_files, Some(began)),
    );
    let mut measured = measured?;
    let measured_anything = measured.raised_any_flag() || rest.is_some();
    let mut run = Run { status: ending.status, interrupted: ending.interrupted, ..run };
    if let Some(rest) = rest {
        run.warnings =
            BTreeSet::from_iter(rest.run.warnings.iter().chain(&measured.warnings).cloned()).into_iter().collect();
    } else {
        run.warnings = diagnose::warnings(&measured, ending, request.append);
        measured.count_as_one_test_if_none(&run);
    }
    let was_stopped = ending.interrupted || ending.status > 128;
    if was_stopped && !measured_anything && store.criteria().is_ok_and(|it| it.is_some()) {
        run.warnings.push("the command was stopped so early that the earlier results have been kept".into());
        let results = measured.into_results(criteria, vec![run]);
        return Ok(Outcome { results, status: ending.status, measured_anything });
    }
    let results = store.save(request.append || rest.is_some(), |mut earlier| {
        if let Some(rest) = rest {
            let earlier = earlier.take().unwrap_or_default();
            ensure!(
                earlier.runs.last() == Some(&rest.run),
                "another run has replaced the results meanwhile; run again"
            );
            measured.add_left_out(earlier, rest, ending.status != 0);
        }
        run.footing = Some(measured.footing(files, &setup));
        let mut runs = Vec::new();
        if let Some(mut earlier) = earlier {
            ensure_same_criteria(earlier.criteria, criteria)?;
            runs = std::mem::take(&mut earlier.runs);
            run.warnings.extend(measured.add_earlier(earlier, project));
        }
        runs.push(run);
        Ok(measured.into_results(criteria, runs))
    })?;
    Ok(Outcome { results, status: ending.status, measured_anything })
}

/// Has each language put in its probes, and `run` start the command.
fn execute(
    project: &Project,
    cache: &ProjectCache,
    folder: &RunFolder,
    setup: &mut Setup,
    command: &[OsString],
    progress: &Progress,
    run: impl FnOnce(&Launch) -> Result<process::Ending>,
) -> Result<process::Ending> {
    let copy = private_copy(project, cache, setup, command, progress)?;
    setup.project = copy.as_ref().map_or(project.root.as_path(), PrivateCopy::root).into();
    setup.save(folder)?;
    let present = project.languages.iter().filter(|language| !setup.sources_in(**language).is_empty());
    let sessions = present.map(|language| LanguageSession::new(setup, folder, *language, progress));
    let sessions = sessions.collect::<Result<Vec<_>>>()?;

    let mut launch = Launch { command: command.to_vec(), folder: project.root.clone(), environment: BTreeMap::new() };
    copy.iter().for_each(|copy| copy.redirect(&mut launch));
    launch.set(LANE_VARIABLE, folder.first_lane()?);
    for session in &sessions {
        session.language.prepare(session, &mut launch)?;
    }
    disk::ensure_room(folder.path())?;
    let ending = run(&launch)?;
    let room = disk::ensure_room(folder.path());
    for session in &sessions {
        // What was recorded is kept whatever goes wrong now.
        if let Err(error) = session.language.finish(session) {
            folder.warn(&format!("{error:#}")).ok();
        }
    }
    room?;
    if let Some(Err(error)) = copy.map(PrivateCopy::return_outputs) {
        folder.warn(&format!("{error:#}"))?;
    }
    Ok(ending)
}

/// Makes one if a language asks for it.
fn private_copy(
    project: &Project,
    cache: &ProjectCache,
    setup: &Setup,
    command: &[OsString],
    progress: &Progress,
) -> Result<Option<PrivateCopy>> {
    let present: Vec<_> =
        project.languages.iter().filter(|language| !setup.sources_in(**language).is_empty()).collect();
    for language in &present {
        let own_cache = cache.folder().join(language.name());
        let request = CopyRequest { project: &project.root, cache: &own_cache, command, is_alone: present.len() == 1 };
        if let Some(rules) = language.private_copy(&request)? {
            let _shown = progress.spinner("Copying the project");
            let purpose = format!("{command:?} {}", setup.fingerprint());
            return PrivateCopy::open(cache, &project.root, rules, purpose.as_bytes()).map(Some);
        }
    }
    Ok(None)
}

/// A run that starts now, as it will be recorded if all goes well.
pub fn describe_run(project: &Project, command: &[OsString]) -> Run {
    Run {
        command: command.iter().map(|word| word.to_string_lossy().into_owned()).collect(),
        started: jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
        commit: project.commit(),
        status: 0,
        interrupted: false,
        version: env!("CARGO_PKG_VERSION").to_string(),
        excluded: project.settings.exclude.clone(),
        warnings: Vec::new(),
        footing: None,
    }
}

/// Those asked for, or else those of the results appended to, the settings' or the default.
pub fn choose_criteria(project: &Project, asked: Option<Criteria>, appending_to: Option<&Store>) -> Result<Criteria> {
    let stored = appending_to.map(Store::criteria).transpose()?.flatten();
    let listed = Some(project.settings.criteria.join(",")).filter(|list| !list.is_empty());
    let configured = listed.map(|list| list.parse().map_err(|error| anyhow!("glasstest.toml: {error}"))).transpose()?;
    let criteria = asked.or(stored).or(configured).unwrap_or_default();
    ensure_same_criteria(stored.unwrap_or(criteria), criteria)?;
    Ok(criteria)
}

fn ensure_same_criteria(stored: Criteria, wanted: Criteria) -> Result<()> {
    if stored != wanted {
        bail!("the stored results are for other criteria ({stored}); to append to them, leave out --criteria");
    }
    Ok(())
}

/// Serves a language's hook, in a process that the command started.
pub fn hook(language: &dyn Language, arguments: &[OsString]) -> Result<i32> {
    let lane = PathBuf::from(std::env::var_os(LANE_VARIABLE).context("hooks only work under `glasstest cover`")?);
    let folder = RunFolder::join(lane.parent().unwrap_or(Path::new(".")))?;
    let (setup, progress) = (Setup::load(&folder)?, Progress::new(false));
    language.hook(&LanguageSession::new(&setup, &folder, language, &progress)?, arguments)
}
