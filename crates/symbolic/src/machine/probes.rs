//! Runs a function's probes, which says when each flag is raised. That is all the machine knows of criteria.

use glasstest_model::{Distance, ExprId, Op as Probe, Point};

use super::{Machine, Mode, Proving, Sym};
use crate::bounds::Bounds;
use crate::term::{Op, Term};

/// No register counts further.
const MOST_IN_A_REGISTER: i128 = 1 << 16;

impl Machine<'_> {
    pub(super) fn fire(&mut self, point: Point) {
        let Mode::Proving(proving) = &self.mode else { return };
        if !self.frame.is_probed || !self.is_alive() {
            return;
        }
        let plan = proving.plan;
        self.keep_to_the_path(point);
        for &probe in plan.at(point) {
            match probe {
                Probe::Set(register, _) | Probe::Add(register, _) if plan.counter(register).is_some() => {}
                Probe::LookUp { to, from, table } => {
                    let (table, index) = (&plan.tables[table as usize], self.state.registers[from.index()]);
                    let (bounds, mut found) =
                        (self.terms[index].bounds, self.terms.integer(table.otherwise.unwrap_or(0).into()));
                    for (at, &value) in
                        (i128::from(table.first)..).zip(&table.values).filter(|it| bounds.clamp(it.0) == it.0)
                    {
                        let (is_it, value) = (self.terms.with(Op::Equal, index, at), self.terms.integer(value.into()));
                        found = self.terms.choose(is_it, value, found);
                        self.fuel = self.fuel.saturating_sub(1);
                    }
                    self.state.registers[to.index()] = found;
                }
                Probe::Mark(flag) => self.raise(flag.0, Term::TRUE),
                Probe::MarkAt(flag, register) => {
                    let offset = self.state.registers[register.index()];
                    let Bounds { least, most } = self.terms[offset].bounds;
                    for value in least.unwrap_or(0)..=most.unwrap_or(i128::MAX).min(MOST_IN_A_REGISTER) {
                        let is_there = self.terms.with(Op::Equal, offset, value);
                        self.raise(flag.0 + value as u32, is_there);
                    }
                }
                Probe::Set(register, value) => {
                    self.state.registers[register.index()] = self.terms.integer(value.into())
                }
                Probe::Add(register, value) => {
                    let register = &mut self.state.registers[register.index()];
                    *register = self.terms.with(Op::Add, *register, value.into());
                }
                Probe::Rank { flag, register, least, most } => {
                    let (count, mut is_open) = (self.state.registers[register.index()], Term::TRUE);
                    let tests = [(Op::Less, least), (Op::Equal, least), (Op::Less, most), (Op::Equal, most)];
                    let tests = tests.map(|(op, bound)| self.terms.with(op, count, bound.into()));
                    for (rank, test) in (0..).zip(tests.into_iter().chain([Term::TRUE])) {
                        let (is_it, fails) = (self.terms.and(is_open, test), self.terms.not(test));
                        self.raise(flag.0 + rank, is_it);
                        is_open = self.terms.and(is_open, fails);
                    }
                }
                Probe::Count(register) => {
                    let register = &mut self.state.registers[register.index()];
                    let (is_first, one, two) =
                        (self.terms.with(Op::Equal, *register, 0), self.terms.integer(1), self.terms.integer(2));
                    *register = self.terms.choose(is_first, one, two);
                }
                Probe::Finish(_) | Probe::OpenTrace(_) | Probe::Trace(..) | Probe::Tick => {}
            }
        }
    }

    /// Raises the flag for how far apart the operands of a comparison are, if that is measured.
    pub(super) fn fire_edge(&mut self, comparison: ExprId, operands: [&Sym; 2]) {
        let Mode::Proving(proving) = &self.mode else { return };
        let Some(first) = proving.plan.edge(comparison).filter(|_| self.frame.is_probed) else { return };
        let difference = match operands {
            [&Sym::Integer(a, x), &Sym::Integer(b, y)]
                if x == y || [a, b].iter().all(|&it| self.terms[it].bounds.is_natural()) || !self.promotes() =>
            {
                self.terms.binary(Op::Subtract, a, b)
            }
            _ => self.any_integer(Bounds::ANY),
        };
        for (distance, value) in [(Distance::OneLess, -1), (Distance::Equal, 0), (Distance::OneMore, 1)] {
            let is_it = self.terms.with(Op::Equal, difference, value);
            self.raise(first.0 + distance as u32, is_it);
        }
        [Distance::Further, Distance::NotIntegers]
            .into_iter()
            .for_each(|it| self.raise(first.0 + it as u32, Term::TRUE));
    }

    fn keep_to_the_path(&mut self, point: Point) {
        let Mode::Proving(Proving { itinerary: Some(itinerary), .. }) = &mut self.mode else { return };
        if !itinerary.watched.contains(&point) {
            return;
        }
        let (passed, mut is_next) = (self.state.registers[0], Term::FALSE);
        for at in (0..itinerary.points.len()).filter(|&at| itinerary.points[at] == point) {
            let is_there = self.terms.with(Op::Equal, passed, at as i128);
            itinerary.furthest = itinerary.furthest.max(if is_there == Term::FALSE { 0 } else { at + 1 });
            is_next = self.terms.or(is_next, is_there);
        }
        let (guard, is_last) = (
            self.terms.and(self.state.guard, is_next),
            self.terms.with(Op::Equal, passed, itinerary.points.len() as i128 - 1),
        );
        let (arrives, goes_on) = (self.terms.and(guard, is_last), self.terms.not(is_last));
        itinerary.arrived = self.terms.or(itinerary.arrived, arrives);
        (self.state.guard, self.state.registers[0]) =
            (self.terms.and(guard, goes_on), self.terms.with(Op::Add, passed, 1));
    }

    pub(super) fn raise(&mut self, flag: u32, condition: Term) {
        if let Mode::Proving(proving) = &mut self.mode {
            let (here, earlier) =
                (self.terms.and(self.state.guard, condition), proving.flags.entry(flag).or_insert(Term::FALSE));
            *earlier = self.terms.or(*earlier, here);
        }
    }

    /// Lets each register have any value that the probes in these nodes could leave in it.
    pub(super) fn forget_registers(&mut self, is_inside: impl Fn(ExprId) -> bool) {
        let Mode::Proving(proving) = &self.mode else { return };
        let holder = |point: &Point| match *point {
            Point::Entry => None,
            Point::Before(it) | Point::After(it) | Point::Condition(it, _) | Point::Arm(it, _) | Point::Leave(it) => {
                Some(it)
            }
        };
        let mut probes: Vec<_> = proving
            .plan
            .probes
            .iter()
            .filter(|it| self.frame.is_probed && holder(it.0).is_some_and(&is_inside))
            .collect();
        probes.sort_by_key(|it| it.0);
        let (plan, mut probes) =
            (proving.plan, probes.into_iter().flat_map(|it| it.1).copied().collect::<Vec<Probe>>());
        probes.retain(
            |it| !matches!(it, Probe::Set(register, _) | Probe::Add(register, _) if plan.counter(*register).is_some()),
        );
        // A count that is ranked goes on growing.
        for &probe in plan.probes.values().flatten() {
            if let Probe::Rank { register, .. } = probe {
                self.gave_up |= probes.iter().any(|it| matches!(it, Probe::Add(added, _) if *added == register));
            }
        }
        // Between one setting of a register and the next, each addition to it happens at most once.
        let is_set = |register| {
            probes.iter().any(|it| matches!(it, Probe::Set(it, _) | Probe::LookUp { to: it, .. } if *it == register))
        };
        self.gave_up |= probes.iter().any(|it| matches!(*it, Probe::Add(register, _) if !is_set(register)));
        probes.sort_by_key(|it| matches!(it, Probe::Add(..)));
        for probe in probes {
            let (register, other) = match probe {
                Probe::LookUp { to, table, .. } => {
                    let table = &plan.tables[table as usize];
                    (
                        to,
                        self.any_integer(Bounds::between(
                            0,
                            table.values.iter().chain(&table.otherwise).max().map_or(0, |it| (*it).into()),
                        )),
                    )
                }
                Probe::Set(register, value) => (register, self.terms.integer(value.into())),
                Probe::Count(register) => (register, self.any_integer(Bounds::between(1, 2))),
                Probe::Add(register, value) => {
                    (register, self.terms.with(Op::Add, self.state.registers[register.index()], value.into()))
                }
                _ => continue,
            };
            let (has_run, old) = (self.either(), self.state.registers[register.index()]);
            // A count never goes down.
            let goes_up =
                if matches!(probe, Probe::Count(_)) { self.terms.binary(Op::Less, old, other) } else { Term::TRUE };
            let has_run = self.terms.and(has_run, goes_up);
            self.state.registers[register.index()] = self.terms.choose(has_run, other, old);
        }
    }
}
