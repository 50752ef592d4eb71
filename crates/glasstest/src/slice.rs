//! `glasstest slice`.

use std::ffi::OsString;
use std::io::{BufWriter, Write};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args, ValueEnum};
use glasstest_project::Project;
use glasstest_report::{SliceReport, nearest};
use glasstest_slice::{Analysis, Criterion, Direction, LineSet, Program, Purpose, Refusal, Rewritten, System, words};

use crate::arguments::Common;
use crate::{dynamic, whole_program};

#[derive(Args)]
pub struct Options {
    /// A line on which a statement or a function starts
    #[arg(value_name = "FILE:LINE")]
    target: String,
    /// Follow only this variable or field, as it is after the line [default: all that the line uses]
    #[arg(long, value_name = "NAME")]
    var: Option<String>,
    /// Show what the line affects, not what affects it
    #[arg(long)]
    forward: bool,
    /// Keep to what happened in this test, by running the tests
    #[arg(long, value_name = "NAME")]
    test: Option<String>,
    /// Leave out the slice of this line
    #[arg(long, value_name = "FILE:LINE")]
    minus: Option<String>,
    #[arg(long, default_value = "text")]
    format: Format,
    /// With `--format source`, write every source file into this folder
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Keep to what happens when this runs [default for --test: the latest command, or the project's usual one]
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    /// A program that still runs
    Source,
}

/// A line of a file in the project.
struct Target {
    path: String,
    line: u32,
    language: usize,
}

impl Target {
    fn parse(project: &Project, given: &str) -> Result<Self> {
        let split = given.rsplit_once(':').and_then(|it| Some((it.0, it.1.parse().ok().filter(|&line| line > 0)?)));
        let (file, line) = split.with_context(|| format!("{given} names no line; give one as in src/a.py:12"))?;
        let path = project.relative(Path::new(file))?;
        if !project.root.join(&path).is_file() {
            let known = project.sources(&[])?.by_language.into_iter().flatten();
            return Err(anyhow!("{file} is not a file{}", nearest(&path, known)));
        }
        let names: Vec<_> = project.languages.iter().map(|it| it.name()).collect();
        let language = project
            .language_of(&path)
            .with_context(|| format!("{file} is not source; name a file in {}", names.join(", ")))?;
        Ok(Self { path, line, language })
    }

    fn refusal(&self, refusal: Refusal, variable: &str) -> anyhow::Error {
        let Self { path, line, .. } = self;
        match refusal {
            Refusal::NoStatement(lines) if lines.is_empty() => anyhow!("{path} has no statement"),
            Refusal::NoStatement(lines) => {
                let lines: Vec<_> = lines.iter().map(|it| format!("{path}:{it}")).collect();
                anyhow!("{path}:{line} has no statement; the nearest are at {}", lines.join(" and "))
            }
            Refusal::NoVariable(names) => {
                anyhow!("{path}:{line} has no variable `{variable}`{}", nearest(variable, names.into_iter()))
            }
        }
    }
}

pub fn run(project: &Project, common: &Common, options: Options) -> Result<i32> {
    let is_source = options.format == Format::Source;
    ensure!(
        !is_source || !options.forward && options.minus.is_none(),
        "only a whole backward slice is a program; leave out --forward and --minus, or choose another format"
    );
    ensure!(
        is_source || options.output.is_none(),
        "--output is for `--format source`; the other formats go to standard output"
    );
    let given: Vec<_> = [&options.target].into_iter().chain(&options.minus).collect();
    let targets = given.iter().map(|it| Target::parse(project, it)).collect::<Result<Vec<_>>>()?;
    let language = targets[0].language;
    ensure!(
        targets.iter().all(|it| it.language == language),
        "the two lines are in different languages; a slice stays within one"
    );

    let named: Vec<_> = targets.iter().map(|it| it.path.clone()).collect();
    let files = whole_program::read(project, language, &named)?;
    let other_code = whole_program::other_code(project, language, &files);
    let program = Program::new(&files, project.languages[language].conventions());
    let criterion = |(index, target): (usize, &Target)| Criterion {
        file: files.partition_point(|it| it.source.path < target.path),
        line: target.line,
        variable: options.var.clone().filter(|_| index == 0),
    };
    let criteria: Vec<_> = targets.iter().enumerate().map(criterion).collect();
    let purpose = Purpose {
        criteria: &criteria,
        names_in_tests: other_code.iter().flat_map(|it| words(it)).collect(),
        ..Purpose::default()
    };
    let variable = options.var.as_deref().unwrap_or_default();
    let analysis =
        Analysis::of(&program, &purpose).map_err(|(index, refusal)| targets[index].refusal(refusal, variable))?;

    let direction = if options.forward { Direction::Forward } else { Direction::Backward };
    let followed = (options.test.is_some() || !options.command.is_empty()).then(|| {
        let run = dynamic::Run::of(project, common, &files, options.test.as_deref(), options.command.clone())?;
        run.slices(&analysis, direction, &given)
    });
    // Freeing these would take a tenth of the time.
    let system = || ManuallyDrop::new(System::of(&analysis, direction));
    match followed.transpose()? {
        followed if is_source => {
            let files = system().runnable(&analysis.starts[0], followed.as_ref().map(|it| it.1.as_slice()));
            write_source(project, &program, files, options.output.as_deref())?;
        }
        followed => {
            let all_static = |system: &System| analysis.starts.iter().map(|it| system.slice(it, direction)).collect();
            let slices: Vec<_> = followed.map_or_else(|| all_static(&system()), |it| it.0);
            write_lines(&program, &options, &targets[0], slices.into_iter().map(|it| analysis.lines(it)).collect())?;
        }
    }
    std::mem::forget(analysis);
    Ok(0)
}

/// Writes the first slice, less any second.
fn write_lines(program: &Program, options: &Options, target: &Target, mut slices: Vec<LineSet>) -> Result<()> {
    let mut slice = slices.swap_remove(0);
    for (file, lines) in slices.iter().flatten() {
        slice.entry(*file).and_modify(|it| it.retain(|line| !lines.contains(line)));
    }
    let files = slice
        .into_iter()
        .filter(|it| !it.1.is_empty())
        .map(|(file, lines)| (&program.files[file].source, lines))
        .collect();
    let subject = options.var.as_ref().map(|it| format!("`{it}` at ")).unwrap_or_default()
        + &format!("{}:{}", target.path, target.line);
    let title = if options.forward { format!("What {subject} affects") } else { format!("What affects {subject}") };
    let title = match &options.test {
        Some(test) => format!("{title} in `{test}`"),
        None if options.command.is_empty() => title,
        None => format!("{title} in this run"),
    };
    let title = title + &options.minus.as_ref().map(|it| format!(", less the slice of {it}")).unwrap_or_default();
    let report = SliceReport { title, criterion: (&target.path, target.line), files };
    match options.format {
        Format::Json => report.write_json(&mut BufWriter::new(std::io::stdout())),
        _ => report.write_text(&mut BufWriter::new(anstream::stdout())),
    }
}

fn write_source(project: &Project, program: &Program, files: Vec<Rewritten>, folder: Option<&Path>) -> Result<()> {
    let files = program.files.iter().map(|it| &it.source.path).zip(files);
    if let Some(folder) = folder {
        let files: Vec<_> = files.map(|(path, file)| (folder.join(path), file.text)).collect();
        let is_source = |path: &Path| {
            project.relative(path).is_ok_and(|path| program.files.iter().any(|it| it.source.path == path))
        };
        if let Some((path, _)) = files.iter().find(|it| is_source(&it.0)) {
            return Err(anyhow!(
                "{} is source, and would be overwritten; choose an --output outside the project",
                path.display()
            ));
        }
        return files.into_iter().try_for_each(|(path, text)| {
            let written = std::fs::create_dir_all(path.parent().unwrap_or(folder))
                .and_then(|()| std::fs::write(&path, glasstest_model::stray_bytes::encode(&text)));
            written.with_context(|| format!("can't write {}", path.display()))
        });
    }
    let (files, mut out): (Vec<_>, _) =
        (files.filter(|it| it.1.is_in_slice).collect(), BufWriter::new(std::io::stdout()));
    for (path, file) in &files {
        if files.len() > 1 {
            writeln!(out, "{} ==> {path} <==", program.conventions.layout.line_comment)?;
        }
        write!(out, "{}{}", file.text, if file.text.ends_with(['\n', '\r']) { "" } else { "\n" })?;
    }
    Ok(out.flush()?)
}
