//! SVG. A graph is laid out in layers by `dugong`, and several pictures stand in rows.

use std::fmt::Write as _;
use std::io::Write;

use anyhow::{Result, anyhow};
use dugong::graphlib::{Graph, GraphOptions};
use dugong::{EdgeLabel, GraphLabel, LabelPos, NodeLabel, Point, RankDir};
use quick_xml::escape::escape;
use unicode_width::UnicodeWidthStr;

use crate::graph::wording::visible;

/// Layout takes more than linear time, and a larger picture can't be read anyway.
pub const MOST_NODES: usize = 3000;
/// Of the monospace font, at the size in the style sheet.
const CHARACTER_WIDTH: f64 = 7.25;
pub const ROW_HEIGHT: f64 = 17.0;
pub const PADDING: f64 = 12.0;
/// How far the points of a decision stick out.
const POINT: f64 = 12.0;
const MARGIN: f64 = 24.0;
const TITLE_HEIGHT: f64 = 52.0;
const WIDEST_ROW: f64 = 1600.0;

const STYLE: &str = "\
svg{--paper:#fff;--ink:#1c2430;--dim:#5d6878;--line:#7b8798;--box:#f4f6f9;--choice:#e7efff;--accent:#2f62d9;background:var(--paper)}\
@media(prefers-color-scheme:dark){svg{--paper:#12161c;--ink:#e3e8ef;--dim:#9aa6b6;--box:#1c222b;--choice:#1b2a47;--accent:#82a9ff}}\
text{font:12px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;fill:#1c2430;fill:var(--ink);white-space:pre}\
.paper{fill:#fff;fill:var(--paper)}\
.note,.number{fill:#5d6878;fill:var(--dim)}\
.title,.number{font-weight:700}\
.title{font-size:14px}\
.shape{fill:#f4f6f9;fill:var(--box);stroke:#7b8798;stroke:var(--line)}\
.decision .shape{fill:#e7efff;fill:var(--choice);stroke:#2f62d9;stroke:var(--accent)}\
.junction .shape{stroke-width:3}\
.edge path{fill:none;stroke:#7b8798;stroke:var(--line);stroke-width:1.3;marker-end:url(#arrow)}\
.line{fill:none;stroke:#7b8798;stroke:var(--line)}\
.uncounted path{stroke-dasharray:2 4}\
marker path{fill:#7b8798;fill:var(--line)}";

type Layout = Graph<NodeLabel, EdgeLabel, GraphLabel>;

#[derive(Default)]
pub struct Picture {
    pub width: f64,
    pub height: f64,
    pub elements: String,
}

/// One line of the text in a node or on an edge.
pub struct Row {
    pub text: String,
    /// It is about the subject, rather than the subject itself.
    pub is_note: bool,
}

/// A graph to lay out, of at most [`MOST_NODES`] nodes.
pub struct Sketch {
    pub title: String,
    pub summary: String,
    /// From left to right, not downwards.
    pub is_sideways: bool,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Default)]
pub struct Node {
    pub caption: Vec<Row>,
    pub number: Option<usize>,
    /// Where it is in the user's file.
    pub line: u32,
    pub is_pointed: bool,
    pub is_round: bool,
    pub is_bold: bool,
}

pub struct Edge {
    /// A position among the nodes.
    pub from: usize,
    pub to: usize,
    pub caption: Vec<Row>,
    pub is_dashed: bool,
}

impl Picture {
    /// The same under a heading.
    pub fn titled(self, title: &str, summary: &str) -> Self {
        let heading = (title.width() as f64 * 14.0 / 12.0).max(summary.width() as f64) * CHARACTER_WIDTH;
        let elements = format!(
            "<text class=\"title\" y=\"12\">{}</text><text class=\"note\" y=\"31\">{}</text>\n\
             <g transform=\"translate(0 {TITLE_HEIGHT})\">\n{}</g>",
            escape(visible(title)),
            escape(summary),
            self.elements
        );
        Self { width: self.width.max(heading), height: self.height + TITLE_HEIGHT, elements }
    }
}

pub fn write(pictures: &[Picture], out: &mut dyn Write) -> Result<()> {
    let (mut body, mut x, mut y, mut width, mut height) = (String::new(), MARGIN, MARGIN, 0.0_f64, 0.0_f64);
    for picture in pictures {
        if x > MARGIN && x + picture.width > WIDEST_ROW {
            (x, y) = (MARGIN, height + MARGIN);
        }
        writeln!(body, "<g class=\"function\" transform=\"translate({x:.0} {y:.0})\">\n{}</g>", picture.elements)?;
        (width, height) = (width.max(x + picture.width + MARGIN), height.max(y + picture.height + MARGIN));
        x += picture.width + 2.0 * MARGIN;
    }
    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0}" height="{height:.0}" viewBox="0 0 {width:.0} {height:.0}">
<style>{STYLE}</style>
<marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" orient="auto"><path d="M0 0.5L8 4L0 7.5z"/></marker>
<rect class="paper" width="100%" height="100%"/>
{body}</svg>"#
    )?;
    Ok(())
}

pub fn draw(sketch: &Sketch) -> Result<Picture> {
    let (layout, mut out) = (lay_out(sketch)?, String::new());
    for (index, edge) in sketch.edges.iter().enumerate() {
        let placed = layout.edge(&key(edge.from), &key(edge.to), Some(&index.to_string()));
        let (Some(placed), rows) = (placed, &edge.caption) else { continue };
        let mut points = placed.points.clone();
        for (end, id) in [(0, edge.from), (points.len().saturating_sub(1), edge.to)] {
            if let (Some(point), Some(placed)) = (points.get_mut(end), layout.node(&key(id))) {
                pull_to_outline(point, &sketch.nodes[id], placed);
            }
        }
        let class = if edge.is_dashed { "edge uncounted" } else { "edge" };
        write!(out, "<g class=\"{class}\"><path d=\"{}\"/>", curve(&points))?;
        if let (Some(x), Some(y), false) = (placed.x, placed.y, rows.is_empty()) {
            let (width, height) = size(rows);
            let (left, top) = (x - width / 2.0, y - height / 2.0);
            write!(out, r#"<rect class="paper" x="{left:.1}" y="{top:.1}" width="{width:.1}" height="{height}"/>"#)?;
            text(&mut out, rows, left, top)?;
        }
        out += "</g>\n";
    }
    for (index, node) in sketch.nodes.iter().enumerate() {
        if let Some(placed) = layout.node(&key(index)) {
            shape(&mut out, node, placed)?;
        }
    }
    let picture = Picture { width: layout.graph().width, height: layout.graph().height, elements: out };
    Ok(picture.titled(&sketch.title, &sketch.summary))
}

fn key(node: usize) -> String {
    (node + 1).to_string()
}

fn lay_out(sketch: &Sketch) -> Result<Layout> {
    let (rankdir, ranksep) = if sketch.is_sideways { (RankDir::LR, 64.0) } else { (RankDir::TB, 26.0) };
    let mut layout = Layout::new(GraphOptions { multigraph: true, ..Default::default() });
    layout.set_graph(GraphLabel { rankdir, nodesep: 28.0, ranksep, edgesep: 18.0, ..Default::default() });
    for (index, node) in sketch.nodes.iter().enumerate() {
        let (width, height) = size(&node.caption);
        let width = inset(node) * 2.0 + number_width(node) + width;
        layout.set_node(key(index), NodeLabel { width, height: height + PADDING, ..Default::default() });
    }
    for (index, edge) in sketch.edges.iter().enumerate() {
        let (width, height) = size(&edge.caption);
        // The way on through the source is the one to keep straight.
        let weight = if edge.to == edge.from + 1 { 3.0 } else { 1.0 };
        let label = EdgeLabel { width, height, weight, labelpos: LabelPos::C, ..Default::default() };
        layout.set_edge_named(key(edge.from), key(edge.to), Some(index.to_string()), Some(label));
    }
    dugong::layout(&mut layout)
        .map_err(|error| anyhow!("can't lay out `{}`: {error}; try another --format", sketch.title))?;
    Ok(layout)
}

pub fn size(rows: &[Row]) -> (f64, f64) {
    let columns = rows.iter().map(|row| row.text.width()).max().unwrap_or(0);
    (columns as f64 * CHARACTER_WIDTH, rows.len() as f64 * ROW_HEIGHT)
}

fn inset(node: &Node) -> f64 {
    PADDING + if node.is_pointed { POINT / 2.0 } else { 0.0 }
}

fn number_width(node: &Node) -> f64 {
    node.number.map_or(0.0, |number| (number.to_string().len() as f64 + 1.2) * CHARACTER_WIDTH)
}

/// The layout ends an edge at a node's rectangle, whose corners a pointed or round node doesn't reach.
fn pull_to_outline(point: &mut Point, node: &Node, placed: &NodeLabel) {
    let (x, height) = (placed.x.unwrap_or(0.0), (point.y - placed.y.unwrap_or(0.0)).abs() / (placed.height / 2.0));
    let cut = match node.is_pointed {
        true => POINT * height,
        false if node.is_round => POINT * height.powi(4),
        false => 0.0,
    };
    point.x = point.x.max(x - placed.width / 2.0 + cut).min(x + placed.width / 2.0 - cut);
}

fn shape(out: &mut String, node: &Node, placed: &NodeLabel) -> std::fmt::Result {
    let (width, height, middle) = (placed.width, placed.height, placed.y.unwrap_or(0.0));
    let (left, top) = (placed.x.unwrap_or(0.0) - width / 2.0, middle - height / 2.0);
    let marks = [(node.is_pointed, " decision"), (node.is_bold, " junction")];
    let marks: String = marks.iter().filter(|it| it.0).map(|it| it.1).collect();
    write!(out, "<g class=\"node{marks}\"><title>line {}</title>", node.line)?;
    if node.is_pointed {
        let (flat, half) = (width - 2.0 * POINT, height / 2.0);
        let outline = format!("l{POINT} -{half}h{flat:.1}l{POINT} {half}l-{POINT} {half}h-{flat:.1}z");
        write!(out, r#"<path class="shape" d="M{left:.1} {middle:.1}{outline}"/>"#)?;
    } else {
        let round = if node.is_round { (ROW_HEIGHT + PADDING) / 2.0 } else { 4.0 };
        write!(
            out,
            r#"<rect class="shape" x="{left:.1}" y="{top:.1}" width="{width:.1}" height="{height}" rx="{round}"/>"#
        )?;
    }
    let (left, top) = (left + inset(node), top + PADDING / 2.0);
    if let Some(number) = node.number {
        write!(out, r#"<text class="number" x="{left:.1}" y="{:.1}">{number}</text>"#, baseline(top, 0))?;
    }
    text(out, &node.caption, left + number_width(node), top)?;
    writeln!(out, "</g>")
}

pub fn text(out: &mut String, rows: &[Row], left: f64, top: f64) -> std::fmt::Result {
    rows.iter().enumerate().try_for_each(|(index, row)| {
        let class = if row.is_note { " class=\"note\"" } else { "" };
        write!(
            out,
            r#"<text{class} x="{left:.1}" y="{:.1}">{}</text>"#,
            baseline(top, index),
            escape(visible(&row.text))
        )
    })
}

fn baseline(top: f64, row: usize) -> f64 {
    top + (row as f64 + 0.74) * ROW_HEIGHT
}

/// A path through the points, with each corner rounded off.
fn curve(points: &[Point]) -> String {
    let [first, .., last] = points else { return String::new() };
    let mut path = format!("M{:.1} {:.1}", first.x, first.y);
    for corner in points.windows(3) {
        let (at, towards) = (corner[1], |to: Point| {
            let (dx, dy) = (to.x - corner[1].x, to.y - corner[1].y);
            let share = (16.0 / dx.hypot(dy)).min(0.5);
            format!("{:.1} {:.1}", corner[1].x + dx * share, corner[1].y + dy * share)
        });
        path += &format!("L{}Q{:.1} {:.1} {}", towards(corner[0]), at.x, at.y, towards(corner[2]));
    }
    path + &format!("L{:.1} {:.1}", last.x, last.y)
}
