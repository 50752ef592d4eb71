//! Meeting points for writes and reads whose order is not followed: a read depends on every write at its hubs.

use smallvec::SmallVec;

use crate::names::Symbol;
use crate::place::{Need, Place, Root, Selector};
use crate::program::{ClassRef, Program, RoutineId};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Hub {
    /// Writes of a shared variable: all of them, or only those made while the program loads.
    Shared { symbol: Symbol, cells: Cells, at_load: bool },
    /// Writes of a field, or with none of any field.
    Field { of: Objects, field: Option<Selector> },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Cells {
    Variable,
    Under(Selector),
    AllInside,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Objects {
    /// The receivers of one class's methods.
    Receivers(ClassRef),
    /// Anything but a receiver.
    Others,
    All,
}

pub type Hubs = SmallVec<[Hub; 4]>;

fn receiver_class(program: &Program, routine: RoutineId, root: Root) -> Option<ClassRef> {
    program[routine].class.filter(|_| root == Root::Argument(0))
}

/// Those that a write goes to.
pub fn of_write(program: &Program, routine: RoutineId, place: Place) -> Hubs {
    let (mut hubs, class) = (Hubs::new(), receiver_class(program, routine, place.root));
    if let Root::Shared(symbol) = place.root {
        let all =
            place.first().map_or([Some(Cells::Variable), None], |it| [Some(Cells::Under(it)), Some(Cells::AllInside)]);
        for at_load in [false].into_iter().chain(program.is_loader(routine).then_some(true)) {
            hubs.extend(all.into_iter().flatten().map(|cells| Hub::Shared { symbol, cells, at_load }));
        }
    }
    for field in place.fields().map(Some) {
        hubs.extend(
            [class.map_or(Objects::Others, Objects::Receivers), Objects::All].map(|of| Hub::Field { of, field }),
        );
    }
    hubs.extend(class.map(|it| Hub::Field { of: Objects::Receivers(it), field: None }));
    hubs
}

/// Those that a variable's initial value goes to.
pub fn of_declaration(symbol: Symbol) -> Hubs {
    let all = [Cells::Variable, Cells::AllInside, Cells::Under(Selector::ANY)];
    all.into_iter().flat_map(|cells| [false, true].map(|at_load| Hub::Shared { symbol, cells, at_load })).collect()
}

/// Those that a read of a shared variable takes from.
pub fn of_shared(need: Need, at_load: bool) -> Hubs {
    let Root::Shared(symbol) = need.place.root else { return Hubs::new() };
    let cells: &[Cells] = match need.place.first() {
        None if !need.is_contents => &[Cells::Variable],
        None | Some(Selector::ANY) => &[Cells::AllInside],
        Some(first) => &[Cells::Under(first), Cells::Under(Selector::ANY)],
    };
    cells.iter().map(|&cells| Hub::Shared { symbol, cells, at_load }).collect()
}

/// Those that a function takes from when it is called from outside the project, after any other of its functions.
pub fn of_need(program: &Program, routine: RoutineId, need: Need) -> Hubs {
    let (mut hubs, class) = (of_shared(need, false), receiver_class(program, routine, need.place.root));
    let family = class.map(|it| program.ancestry(it).iter().chain(program.heirs(program[it].name)));
    let of_family =
        |field| family.clone().into_iter().flatten().map(move |&it| Hub::Field { of: Objects::Receivers(it), field });
    if !matches!(need.place.root, Root::Argument(_)) {
        return hubs;
    }
    match need.place.first().filter(|&it| it != Selector::ANY) {
        None => hubs.extend(of_family(None)),
        field if class.is_some() => hubs.extend(of_family(field).chain([Hub::Field { of: Objects::Others, field }])),
        field => hubs.push(Hub::Field { of: Objects::All, field }),
    }
    hubs.extend(
        need.place.last().filter(|&it| it != Selector::ANY).map(|it| Hub::Field { of: Objects::All, field: Some(it) }),
    );
    hubs
}
