//! SVG: a picture for each function.

use std::io::Write;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::Diagram;
use crate::picture::{self, Edge, MOST_NODES, Node, Picture, Sketch};

/// Layout makes a node of its own wherever an edge passes a row.
const MOST_ROWS_PASSED: usize = 100_000;

pub fn write(diagrams: &[Diagram], out: &mut dyn Write) -> Result<()> {
    picture::write(&diagrams.par_iter().map(picture).collect::<Result<Vec<_>>>()?, out)
}

fn picture(diagram: &Diagram) -> Result<Picture> {
    ensure!(
        diagram.nodes.len() <= MOST_NODES,
        "`{}` has {} nodes, and a picture holds {MOST_NODES}; try --level block or decision, or another --format",
        diagram.title(),
        diagram.nodes.len()
    );
    ensure!(
        rows_passed(diagram) <= MOST_ROWS_PASSED,
        "`{}` has too many long edges for a picture; try another --format",
        diagram.title()
    );
    let nodes = diagram.nodes.iter().map(|node| Node {
        caption: node.caption(),
        number: Some(node.id),
        line: node.steps[0].line,
        is_pointed: node.decision,
        is_round: node.is_terminal(),
        is_bold: node.junction,
    });
    let edges = diagram.all_edges().map(|(edge, counts)| Edge {
        from: edge.from - 1,
        to: edge.to - 1,
        caption: edge.caption(),
        is_dashed: !counts,
    });
    let (title, summary) = (diagram.title(), diagram.summary());
    picture::draw(&Sketch { title, summary, is_sideways: false, nodes: nodes.collect(), edges: edges.collect() })
}

/// By all the edges, if each node stands just below the lowest earlier one that leads to it.
fn rows_passed(diagram: &Diagram) -> usize {
    let mut edges: Vec<_> = diagram.all_edges().map(|it| (it.0.from, it.0.to)).collect();
    edges.sort_unstable();
    let mut rows = vec![0_usize; diagram.nodes.len() + 1];
    edges.iter().filter(|it| it.0 < it.1).for_each(|&(from, to)| rows[to] = rows[to].max(rows[from] + 1));
    edges.iter().map(|&(from, to)| rows[from].abs_diff(rows[to])).sum()
}
