//! SVG: a picture for each function.

use std::io::Write;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::Diagram;
use crate::picture::{self, Edge, MOST_NODES, Node, Picture, Sketch};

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
