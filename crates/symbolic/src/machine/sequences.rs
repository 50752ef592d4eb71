//! Lists and texts. A proof knows their lengths, and the items at fixed positions of those that nothing has changed.

use std::rc::Rc;

use glasstest_model::{BinaryOperator, Detail, ExprId, Numbers, Texts};

use super::{Machine, Sequence, Sym};
use crate::bounds::Bounds;
use crate::term::{Op, Scalar, Term, Width};

/// A proof tells apart no more items of one parameter.
const MOST_ITEMS: usize = 64;
/// When one input is followed, no longer list is made of one item.
const MOST_REPEATS: i128 = 300;

impl Machine<'_> {
    fn is_intact(&self, sequence: &Sequence) -> bool {
        !self.is_proving()
            || sequence.era == self.era
            || sequence.is_text
                && matches!(self.rules.numbers, Numbers::Unbounded | Numbers::Doubles | Numbers::Wrapping)
    }

    pub(super) fn length(&mut self, sequence: &Sequence) -> Term {
        if self.is_intact(sequence) { sequence.length.get() } else { self.any_length() }
    }

    pub fn any_length(&mut self) -> Term {
        self.any_integer(Bounds::between(0, self.length_width().unwrap_or(Width { bits: 53, signed: false }).most()))
    }

    fn length_width(&self) -> Option<Width> {
        self.rules.is_typed().then_some(if self.rules.numbers == Numbers::Wrapping {
            Width::INT
        } else {
            Width { bits: 64, signed: false }
        })
    }

    pub(super) fn as_position(&self, term: Term) -> Sym {
        Sym::Integer(term, self.length_width())
    }

    pub(super) fn length_as_value(&mut self, sequence: &Sequence) -> Sym {
        let length = self.length(sequence);
        self.as_position(length)
    }

    /// For a text, the number of the character.
    pub(super) fn raw_item(&mut self, sequence: &Sequence, position: usize) -> Sym {
        if !self.is_intact(sequence) {
            return Sym::Unknown;
        }
        while let (Some((declared, place)), count) = (&sequence.origin, { sequence.items.borrow().len() })
            && count <= position
            && position < MOST_ITEMS
        {
            let item = self.any_input(declared, &[place, &[count][..]].concat());
            sequence.items.borrow_mut().push(item);
        }
        sequence.items.borrow().get(position).cloned().unwrap_or_default()
    }

    pub(super) fn item_at(&mut self, sequence: &Sequence, position: usize) -> Sym {
        match self.raw_item(sequence, position) {
            Sym::Unknown => Sym::Unknown,
            item if sequence.is_text && self.rules.texts == Texts::OfTexts => self.sequence(true, vec![item], None),
            item => item,
        }
    }

    pub(super) fn indexed(&mut self, id: ExprId, object: ExprId, index: ExprId) -> Sym {
        let object = self.eval(object);
        let (start, end) = match self.frame.function.detail(index) {
            Some(&Detail::Slice { start, end }) => (start.map(|it| self.eval(it)), end.map(|it| self.eval(it))),
            _ => match self.eval(index) {
                Sym::Range(start, end, _) => (Some(Sym::integer(start)), Some(Sym::integer(end))),
                index => {
                    self.site = id;
                    return self.item(object, index);
                }
            },
        };
        self.site = id;
        self.part(object, start, end).unwrap_or_default()
    }

    /// The position that an index means. None if it is not known; then control may have ended.
    pub(super) fn position(&mut self, sequence: &Sequence, offset: Option<Term>, index: Sym) -> Option<Option<usize>> {
        let (Sym::Integer(mut index, _), mut length) = (index, self.length(sequence)) else { return None };
        if self.rules.has_python_sequences {
            let is_negative = self.terms.with(Op::Less, index, 0);
            index = if self.known(is_negative)? { self.terms.binary(Op::Add, index, length) } else { index };
        }
        index = offset.map_or(index, |it| self.terms.binary(Op::Add, it, index));
        if self.rules.texts == Texts::Terminated && sequence.is_text {
            length = self.terms.with(Op::Add, length, 1);
        }
        let (zero, is_below) = (self.terms.integer(0), self.terms.binary(Op::Less, index, length));
        let is_natural = self.terms.binary(Op::LessOrEqual, zero, index);
        let is_inside = self.terms.and(is_natural, is_below);
        let numbers = self.rules.numbers;
        match numbers {
            Numbers::Doubles if !self.known(is_inside)? => return Some(None),
            Numbers::Undefined if self.is_proving() => return None,
            _ => self.require(is_inside),
        }
        self.is_alive().then(|| self.pinned(index)).flatten().map(|it| it.try_into().ok())
    }

    pub(super) fn item(&mut self, object: Sym, index: Sym) -> Sym {
        let Sym::Sequence(sequence, offset) = self.present(object) else { return Sym::Unknown };
        match self.position(&sequence, offset, index) {
            Some(Some(position)) if sequence.is_text && self.rules.texts == Texts::Terminated => {
                // The zero at the end is there only for as long as the text is no longer.
                let (at, zero) = (self.terms.integer(position as i128), self.terms.integer(0));
                let is_inside = self.terms.binary(Op::Less, at, sequence.length.get());
                let code = if let Sym::Integer(code, _) = self.raw_item(&sequence, position) {
                    code
                } else {
                    self.terms.integer(b'a'.into())
                };
                Sym::integer(self.terms.choose(is_inside, code, zero))
            }
            Some(Some(position)) => self.item_at(&sequence, position),
            Some(None) => Sym::Undefined,
            None => Sym::Unknown,
        }
    }

    pub(super) fn store_item(&mut self, object: Sym, index: Sym, value: Sym) {
        if let Sym::Sequence(sequence, offset) = self.present(object)
            && let Some(Some(position)) = self.position(&sequence, offset, index)
            && let Some(item) = sequence.items.borrow_mut().get_mut(position)
        {
            *item = value;
        }
    }

    /// Whether a for-each that has taken so many items finds another.
    pub(super) fn has_item(&mut self, iterable: &Sym, taken: Term) -> Option<Term> {
        let count = match iterable {
            Sym::Range(start, end, _) => self.terms.binary(Op::Subtract, *end, *start),
            // Other languages go through a text by characters, and count it in smaller units.
            Sym::Sequence(it, None) if !it.is_text || self.rules.has_python_sequences || !self.is_proving() => {
                self.length(it)
            }
            Sym::Walk(it, _) => self.length(it),
            Sym::Fresh(length) => *length,
            _ => return None,
        };
        Some(self.terms.binary(Op::Less, taken, count))
    }

    pub(super) fn next_item(&mut self, iterable: &Sym, taken: Term) -> Sym {
        let (sequence, is_numbered) = match iterable {
            Sym::Range(start, _, width) => return Sym::Integer(self.terms.binary(Op::Add, *start, taken), *width),
            Sym::Sequence(it, None) if !it.is_text || self.rules.has_python_sequences || !self.is_proving() => {
                (it, false)
            }
            Sym::Walk(it, is_numbered) => (it, *is_numbered),
            _ => return Sym::Unknown,
        };
        let item = match (self.terms.fixed(taken), &sequence.origin) {
            (Some(position), _) => self.item_at(sequence, position as usize),
            (None, Some((declared, _))) if !sequence.is_text && self.is_intact(sequence) => self.any_of(declared),
            _ => Sym::Unknown,
        };
        if is_numbered { self.sequence(false, vec![self.as_position(taken), item], None) } else { item }
    }

    /// A new list with `count` of one item.
    pub(super) fn repeated(&mut self, item: Sym, count: Sym) -> Option<Sym> {
        let (Sym::Integer(count, _), zero) = (count, self.terms.integer(0)) else { return None };
        let is_natural = self.terms.binary(Op::LessOrEqual, zero, count);
        if !self.rules.has_python_sequences {
            self.require(is_natural);
        }
        // Only items that take no room can be more, and those aren't numbers.
        if self.rules.numbers == Numbers::Checked && item.is_whole() {
            let fits = self.terms.with(Op::LessOrEqual, count, i64::MAX.into());
            self.require(fits);
        }
        let length = self.terms.choose(is_natural, count, zero);
        if self.is_proving() {
            return Some(Sym::Fresh(length));
        }
        let Some(Scalar::Integer(count @ 0..=MOST_REPEATS)) = self.terms[length].value else { return None };
        Some(self.sequence(false, vec![item; count as usize], Some(length)))
    }

    /// When two sequences are equal.
    pub(super) fn same_items(&mut self, a: &Sequence, b: &Sequence) -> Option<Term> {
        let lengths = [self.length(a), self.length(b)];
        let longest = || a.items.borrow().len().max(b.items.borrow().len());
        let count = lengths
            .iter()
            .find_map(|it| self.terms.fixed(*it))
            .map(|it| it as usize)
            .or((!self.is_proving()).then(longest))?;
        let (as_long, same) = (self.terms.binary(Op::Equal, lengths[0], lengths[1]), self.same_run(a, 0, b, count)?);
        Some(self.terms.and(as_long, same))
    }

    /// When the first `count` items of `b` are those of `a` from `start`, as far as both have items.
    pub(super) fn same_run(&mut self, a: &Sequence, start: usize, b: &Sequence, count: usize) -> Option<Term> {
        let mut all = Term::TRUE;
        for at in 0..count {
            let (x, y) = (self.raw_item(a, start + at), self.raw_item(b, at));
            let is_missing =
                !self.is_proving() && (start + at >= a.items.borrow().len() || at >= b.items.borrow().len());
            match self.binary(BinaryOperator::Equal, x, y) {
                Sym::Bool(same) => all = self.terms.and(all, same),
                _ if is_missing => {}
                _ => return None,
            }
        }
        Some(all)
    }

    /// Everything below is only for following one input.
    pub(super) fn concrete(&mut self, value: Sym) -> Option<Rc<Sequence>> {
        match self.present(value) {
            _ if self.is_proving() => None,
            Sym::Sequence(it, None) => Some(it),
            Sym::Sequence(it, start) => {
                self.part(Sym::Sequence(it, None), start.map(Sym::integer), None).and_then(|it| self.concrete(it))
            }
            _ => None,
        }
    }

    /// All the items, with a step for each that says that it is there.
    pub(super) fn items(&mut self, sequence: &Sequence) -> Vec<Sym> {
        let items = sequence.items.borrow().clone();
        for count in items.len().saturating_sub(1)..=items.len() {
            let ends_here = self.terms.with(Op::LessOrEqual, sequence.length.get(), count as i128);
            self.known(ends_here);
        }
        items
    }

    pub(super) fn part(&mut self, object: Sym, start: Option<Sym>, end: Option<Sym>) -> Option<Sym> {
        let sequence = self.concrete(object)?;
        let (length, count) = (sequence.length.get(), sequence.items.borrow().len() as i128);
        let mut bound = |given: Option<Sym>, usual: Term| {
            let Some(given) = given else { return Some(usual) };
            let Sym::Integer(term, _) = given else { return None };
            let (is_negative, from_end) =
                (self.terms.with(Op::Less, term, 0), self.terms.binary(Op::Add, term, length));
            let term = if self.known(is_negative)? { from_end } else { term };
            let is_past = self.terms.binary(Op::Less, length, term);
            Some(if self.known(is_past)? { length } else { term })
        };
        let (start, end) = (bound(start, Term::FALSE)?, bound(end, length)?);
        let first = if start == Term::FALSE { 0 } else { self.pinned(start)?.clamp(0, count) };
        let Some(Scalar::Integer(last)) = self.terms[end].value else { return None };
        let items = sequence.items.borrow()[first as usize..last.clamp(first, count) as usize].to_vec();
        let length = (last >= first).then(|| self.terms.with(Op::Subtract, end, first));
        Some(self.sequence(sequence.is_text, items, length))
    }

    /// Joining, and arithmetic on pointers.
    pub(super) fn on_sequence(&mut self, operator: BinaryOperator, left: Sym, right: Sym) -> Option<Sym> {
        let op = if operator == BinaryOperator::Add { Op::Add } else { Op::Subtract };
        match (left, right, self.terms.integer(0)) {
            _ if self.is_proving() || !matches!(operator, BinaryOperator::Add | BinaryOperator::Subtract) => None,
            (Sym::Sequence(it, offset), Sym::Integer(step, _), zero) if self.rules.texts == Texts::Terminated => {
                Some(Sym::Sequence(it, Some(self.terms.binary(op, offset.unwrap_or(zero), step))))
            }
            (Sym::Sequence(_, a), Sym::Sequence(_, b), zero) if op == Op::Subtract => Some(Sym::Integer(
                self.terms.binary(op, a.unwrap_or(zero), b.unwrap_or(zero)),
                Some(Width { bits: 64, signed: true }),
            )),
            (Sym::Sequence(a, _), Sym::Sequence(b, _), _) => {
                let (items, length) = (
                    [&a, &b].map(|it| it.items.borrow().clone()).concat(),
                    self.terms.binary(op, a.length.get(), b.length.get()),
                );
                self.fuel = self.fuel.saturating_sub(items.len() as u32);
                Some(self.sequence(a.is_text, items, Some(length)))
            }
            _ => None,
        }
    }

    /// When `part` is in `whole` at each position. For a list, `part` is an item.
    pub(super) fn occurrences(&mut self, whole: &Sequence, part: Sym) -> Option<Vec<Term>> {
        let (part, count) = (self.as_run(whole, part)?, whole.items.borrow().len());
        let size = part.items.borrow().len();
        let at = |start: usize| {
            let (end, same) = (self.terms.integer((start + size) as i128), self.same_run(whole, start, &part, size)?);
            let fits = self.terms.binary(Op::LessOrEqual, end, whole.length.get());
            Some(self.terms.and(fits, same))
        };
        (0..=count.saturating_sub(size)).map(at).collect()
    }

    /// What to look for in `whole`, as a sequence.
    pub(super) fn as_run(&mut self, whole: &Sequence, part: Sym) -> Option<Rc<Sequence>> {
        let part = if whole.is_text && matches!(part, Sym::Sequence(..)) {
            part
        } else {
            self.sequence(whole.is_text, vec![part], None)
        };
        self.concrete(part)
    }

    pub(super) fn contains(&mut self, whole: Sym, part: Sym) -> Option<Term> {
        if let (Sym::Range(start, end, _), Sym::Integer(value, _)) = (&whole, &part) {
            let (is_above, is_below) =
                (self.terms.binary(Op::LessOrEqual, *start, *value), self.terms.binary(Op::Less, *value, *end));
            return Some(self.terms.and(is_above, is_below));
        }
        let whole = self.concrete(whole)?;
        Some(self.occurrences(&whole, part)?.into_iter().fold(Term::FALSE, |any, it| self.terms.or(any, it)))
    }
}
