//! Graphviz's DOT: a cluster for each function.

use std::io::{Result, Write};

use super::{Diagram, Row};

pub fn write(diagrams: &[Diagram], out: &mut dyn Write) -> Result<()> {
    writeln!(out, "digraph flow {{")?;
    writeln!(out, "  graph [fontname=\"Helvetica\", labeljust=l, pencolor=transparent];")?;
    writeln!(out, "  node [fontname=\"Courier\", fontsize=11];\n  edge [fontname=\"Helvetica\", fontsize=10];")?;
    for (index, diagram) in diagrams.iter().enumerate() {
        writeln!(out, "  subgraph cluster_{index} {{")?;
        writeln!(out, "    label=\"{}\\l{}\\l\";", escape(&diagram.title()), diagram.summary())?;
        for node in &diagram.nodes {
            let shape = match node.decision {
                true => "hexagon",
                false if node.is_terminal() => "oval",
                false => "box",
            };
            let (label, outlines) = (lines(&node.numbered_caption()), 1 + u8::from(node.junction));
            writeln!(out, "    f{index}n{} [label=\"{label}\", shape={shape}, peripheries={outlines}];", node.id)?;
        }
        for (edge, counts) in diagram.all_edges() {
            let (label, style) = (lines(&edge.caption()), if counts { "" } else { ", style=dotted" });
            writeln!(out, "    f{index}n{} -> f{index}n{} [label=\"{label}\"{style}];", edge.from, edge.to)?;
        }
        writeln!(out, "  }}")?;
    }
    writeln!(out, "}}")
}

fn lines(rows: &[Row]) -> String {
    let line_end = if rows.len() > 1 { "\\l" } else { "" };
    rows.iter().map(|row| escape(&row.text) + line_end).collect()
}

/// Labels take HTML entities as well as backslash escapes.
fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
