//! `glasstest graph`.

use std::io::BufWriter;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use glasstest_flow::view::{self, View};
use glasstest_model::{FunctionId, Lines};
use glasstest_project::{Code, Project};
use glasstest_report::{Drawing, GraphFormat, is_named, nearest};

#[derive(Args)]
pub struct Options {
    /// A source file or a fragment of one, or `-` for standard input [default function: all of them]
    #[arg(value_name = "FILE[::FUNCTION]")]
    target: String,
    #[arg(long, default_value = "statement")]
    level: Level,
    /// Draw the file's own functions where they are called
    #[arg(long)]
    inline_calls: bool,
    /// Show the variables that each node defines and uses
    #[arg(long)]
    data_flow: bool,
    #[arg(long, default_value = "svg")]
    format: Format,
    /// The code's language or usual extension [default: from the file's name]
    #[arg(long, value_name = "NAME")]
    language: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    /// A node for each statement and condition
    Statement,
    /// A node for each basic block
    Block,
    /// Only decisions and junctions, with the statements on the edges
    Decision,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Svg,
    Dot,
    Mermaid,
    Json,
}

pub fn run(project: &Project, options: Options) -> Result<i32> {
    let (file, function) = options.target.split_once("::").map_or((&*options.target, None), |it| (it.0, Some(it.1)));
    let code = project.read_code(file, options.language.as_deref())?;
    let level = match options.level {
        Level::Statement => view::Level::Statement,
        Level::Block => view::Level::Block,
        Level::Decision => view::Level::Decision,
    };
    let wanted = view::Options { level, inline_calls: options.inline_calls, data_flow: options.data_flow };
    let mut drawing = Drawing::new(&code.source, code.added_lines);
    let chosen = function.map_or_else(|| Ok(code.functions.clone()), |name| functions_named(&code, name));
    if function.is_none() || chosen.is_err() {
        code.unread().iter().for_each(|it| crate::say(&format!("warning: not drawn: {it}")));
    }
    for id in chosen? {
        let function = &code.module.functions[id.index()];
        drawing.add(&function.name, &function.scope, View::of(&code.module, id, wanted));
    }
    let format = match options.format {
        Format::Svg => GraphFormat::Svg,
        Format::Dot => GraphFormat::Dot,
        Format::Mermaid => GraphFormat::Mermaid,
        Format::Json => GraphFormat::Json,
    };
    drawing.write(format, &mut BufWriter::new(std::io::stdout()))?;
    Ok(0)
}

/// A number names the innermost function on that line, which tells overloads and anonymous functions apart.
pub fn functions_named(code: &Code, wanted: &str) -> Result<Vec<FunctionId>> {
    let function = |id: &FunctionId| &code.module.functions[id.index()];
    let name =
        |id: &FunctionId| format!("{}.{}", function(id).scope, function(id).name).trim_start_matches('.').to_string();
    let found: Vec<FunctionId> = match wanted.parse::<u32>() {
        Ok(line) => {
            let (lines, line) = (Lines::of(&code.source.text), line.saturating_add(code.added_lines));
            let holds = |id: &FunctionId| {
                (lines.line(function(id).span.start)..=lines.line(function(id).span.end)).contains(&line)
            };
            code.functions.iter().copied().rfind(holds).into_iter().collect()
        }
        Err(_) => code.functions.iter().copied().filter(|id| is_named(&name(id), wanted)).collect(),
    };
    if found.is_empty() {
        bail!("{} has no function `{wanted}`{}", code.source.path, nearest(wanted, code.functions.iter().map(name)));
    }
    Ok(found)
}
