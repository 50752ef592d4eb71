//! The backward slices of all the lines of one file at once.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;

use crate::analysis::{Analysis, Piece, Purpose};
use crate::control::postorder;
use crate::program::{File, Program};
use crate::system::{Crossing, Direction, System};

/// The work grows with the square of this.
const MOST_LINES: usize = 3_000;

pub struct EveryLine {
    /// Those on which a piece starts, ascending.
    pub lines: Vec<u32>,
    /// For each of them, the positions of those in its slice.
    pub slices: Vec<FixedBitSet>,
}

impl EveryLine {
    /// Other files count as a library. None if the file is too long.
    pub fn of(file: &File, conventions: &'static glasstest_model::conventions::Conventions) -> Option<Self> {
        let program = Program::new(std::slice::from_ref(file), conventions);
        let analysis = Analysis::of(&program, &Purpose { is_for_every_line: true, ..Purpose::default() }).ok()?;
        let system = System::of(&analysis, Direction::Backward);
        let line_of = |piece: Piece| {
            let is_whole_file =
                matches!(piece, Piece::Part(routine, _) if !piece.is_statement() && program[routine].is_top_level());
            (!is_whole_file).then(|| program.lines[0].line(analysis.span_of(piece).start))
        };
        let pieces: Vec<_> = (0..system.vertices() as u32).map(|it| system.piece(it)).collect();
        let mut by_line = BTreeMap::<u32, Vec<u32>>::new();
        for (vertex, line) in (0..).zip(&pieces).filter_map(|it| Some((it.0, line_of((*it.1)?)?))) {
            by_line.entry(line).or_default().push(vertex);
        }
        let lines: Vec<u32> = by_line.keys().copied().collect();
        if lines.len() > MOST_LINES {
            return None;
        }

        // Two sets for each vertex: what it leads to in callees only, and in callers too.
        let onward = |state: u32| {
            system.edges_from(state / 2).iter().filter_map(move |&(to, crossing)| match crossing {
                Crossing::ToCaller if state.is_multiple_of(2) => None,
                Crossing::None | Crossing::ToCaller => Some(2 * to + state % 2),
                Crossing::IntoCallee => Some(2 * to),
                Crossing::Afresh => Some(2 * to + 1),
            })
        };
        let order = postorder(2 * pieces.len(), by_line.values().flatten().map(|it| 2 * it + 1), onward);
        let mut reached = vec![FixedBitSet::new(); 2 * pieces.len()];
        for &state in &order {
            let around = std::iter::successors(pieces[state as usize / 2], |&it| analysis.parent(it));
            reached[state as usize].extend(around.filter_map(|it| lines.binary_search(&line_of(it)?).ok()));
        }
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for &state in &order {
                let mut own = std::mem::take(&mut reached[state as usize]);
                for other in onward(state).map(|it| &reached[it as usize]) {
                    if !other.is_subset(&own) {
                        own.union_with(other);
                        has_grown = true;
                    }
                }
                reached[state as usize] = own;
            }
        }
        let slice = |vertices: &Vec<u32>| {
            let mut slice = FixedBitSet::with_capacity(lines.len());
            vertices.iter().for_each(|it| slice.union_with(&reached[2 * *it as usize + 1]));
            slice
        };
        let slices = by_line.values().map(slice).collect();
        Some(Self { lines, slices })
    }
}
