//! A Mermaid flowchart: a subgraph for each function.

use std::io::{Result, Write};

use super::{Diagram, Row};

pub fn write(diagrams: &[Diagram], out: &mut dyn Write) -> Result<()> {
    writeln!(out, "flowchart TD\n  classDef junction stroke-width:4px")?;
    for (index, diagram) in diagrams.iter().enumerate() {
        let title = escape(&format!("{}, complexity {}", diagram.title(), diagram.complexity));
        writeln!(out, "  subgraph f{index} [\"{title}\"]\n    direction TB")?;
        for node in &diagram.nodes {
            let (open, close) = match node.decision {
                true => ("{{", "}}"),
                false if node.is_terminal() => ("([", "])"),
                false => ("[", "]"),
            };
            let (label, class) = (lines(&node.numbered_caption()), if node.junction { ":::junction" } else { "" });
            writeln!(out, "    f{index}n{}{open}\"{label}\"{close}{class}", node.id)?;
        }
        for (edge, counts) in diagram.all_edges() {
            let (rows, arrow) = (edge.caption(), if counts { "-->" } else { "-.->" });
            let label = if rows.is_empty() { String::new() } else { format!("|\"{}\"|", lines(&rows)) };
            writeln!(out, "    f{index}n{} {arrow}{label} f{index}n{}", edge.from, edge.to)?;
        }
        writeln!(out, "  end")?;
    }
    Ok(())
}

fn lines(rows: &[Row]) -> String {
    rows.iter().map(|row| escape(&row.text)).collect::<Vec<_>>().join("<br>")
}

/// Labels can hold HTML, Markdown, formulas, icons and directives, so what could start any of them becomes an entity code.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for (at, character) in text.char_indices() {
        let before = &text[..at];
        let is_special = match character {
            '_' => !(before.ends_with(char::is_alphanumeric) && text[at + 1..].starts_with(char::is_alphanumeric)),
            ':' => !text[at + 1..].starts_with(' '),
            _ => "\"#$%&*;<>[\\]`|~".contains(character),
        };
        match is_special {
            true => escaped += &format!("#{};", u32::from(character)),
            false => escaped.push(character),
        }
    }
    escaped
}
