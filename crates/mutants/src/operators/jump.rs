//! `break` becomes `continue`, and the other way round, where both would act on the same loop.

use glasstest_model::{Jump, Kind, LoopHead};

use crate::place::{Change, Place};

pub fn changes(place: &Place) -> Vec<Change> {
    let [old, new] = match place.expr().kind {
        Kind::Jump { jump: Jump::Break(None), .. } => ["break", "continue"],
        Kind::Jump { jump: Jump::Continue(None), .. } => ["continue", "break"],
        _ => return Vec::new(),
    };
    let mut around = place.ancestors.iter().rev().map(|&it| &place.function[it].kind);
    let is_in_loop = match around.find(|it| matches!(it, Kind::Loop(_) | Kind::Switch(_))) {
        // A compiler goes by the jumps to tell whether an endless loop is ever left.
        Some(Kind::Loop(it)) if let (Some(_), LoopHead::While { test, .. }) = (place.compiled(), it.head) => {
            test.is_some_and(|it| !matches!(place.function[it].kind, Kind::Literal(_) | Kind::Constant))
        }
        around => matches!(around, Some(Kind::Loop(_))),
    };
    Vec::from_iter(place.find(old, place.expr().span).filter(|_| is_in_loop).map(|span| Change::of(span, new)))
}
