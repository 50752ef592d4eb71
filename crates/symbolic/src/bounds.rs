//! The least and greatest values that an integer term can have.

use crate::term::Op;

/// None stands for no bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub least: Option<i128>,
    pub most: Option<i128>,
}

impl Bounds {
    pub const ANY: Bounds = Bounds { least: None, most: None };

    pub fn between(least: i128, most: i128) -> Self {
        Self { least: Some(least), most: Some(most) }
    }

    fn ends(self) -> Option<[i128; 2]> {
        Some([self.least?, self.most?])
    }

    pub fn is_within(self, outer: Bounds) -> bool {
        outer.least.is_none_or(|it| self.least.is_some_and(|own| own >= it))
            && outer.most.is_none_or(|it| self.most.is_some_and(|own| own <= it))
    }

    pub fn clamp(self, value: i128) -> i128 {
        value.clamp(self.least.unwrap_or(i128::MIN), self.most.unwrap_or(i128::MAX))
    }

    pub fn is_natural(self) -> bool {
        self.least.is_some_and(|it| it >= 0)
    }

    /// The result of a comparison, if it is the same for all values.
    pub fn compare(self, op: Op, other: Bounds) -> Option<bool> {
        let below = |a: Bounds, b: Bounds| a.most.zip(b.least).is_some_and(|(a, b)| a < b);
        let up_to = |a: Bounds, b: Bounds| a.most.zip(b.least).is_some_and(|(a, b)| a <= b);
        let (always, never) = match op {
            Op::Less => (below(self, other), up_to(other, self)),
            Op::LessOrEqual => (up_to(self, other), below(other, self)),
            _ => (up_to(self, other) && up_to(other, self), below(self, other) || below(other, self)),
        };
        (always || never).then_some(always)
    }

    /// Those of an operation's result, wherever it is defined.
    pub fn of(op: Op, [a, b, c]: [Bounds; 3]) -> Self {
        let on = |x: Option<i128>, y: Option<i128>| op.on_integers(x?, y?);
        let corners = || {
            let (a, b) = (a.ends()?, b.ends()?);
            let all = [
                op.on_integers(a[0], b[0])?,
                op.on_integers(a[0], b[1])?,
                op.on_integers(a[1], b[0])?,
                op.on_integers(a[1], b[1])?,
            ];
            Some(Self::between(*all.iter().min()?, *all.iter().max()?))
        };
        let is_divisor_positive = b.least.is_some_and(|it| it > 0);
        let largest_rest = b.ends().and_then(|[least, most]| Some((least.checked_abs()?.max(most) - 1).max(0)));
        match op {
            Op::Choose => Self {
                least: b.least.zip(c.least).map(|(b, c)| b.min(c)),
                most: b.most.zip(c.most).map(|(b, c)| b.max(c)),
            },
            Op::Wrap(width) => width.bounds(),
            Op::Add => Self { least: on(a.least, b.least), most: on(a.most, b.most) },
            Op::Subtract => Self { least: on(a.least, b.most), most: on(a.most, b.least) },
            Op::Multiply => corners().unwrap_or(Self::ANY),
            Op::Divide | Op::FloorDivide if is_divisor_positive => corners().unwrap_or(Self::ANY),
            Op::FloorRemainder if is_divisor_positive => Self { least: Some(0), most: largest_rest },
            Op::Remainder if a.is_natural() => Self { least: Some(0), most: largest_rest },
            Op::Remainder | Op::FloorRemainder => Self { least: largest_rest.map(|it| -it), most: largest_rest },
            Op::BitAnd if b.is_natural() => Self { least: Some(0), ..b },
            Op::BitAnd if a.is_natural() => Self { least: Some(0), ..a },
            Op::BitAnd | Op::BitOr | Op::BitXor => {
                let largest =
                    || a.ends()?.into_iter().chain(b.ends()?).map(|it| it.max(!it)).max().filter(|it| *it < 1 << 100);
                let Some(most) = largest().map(|it| (it as u128 + 1).next_power_of_two() as i128 - 1) else {
                    return Self::ANY;
                };
                Self::between(if a.is_natural() && b.is_natural() { 0 } else { !most }, most)
            }
            _ => Self::ANY,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_result_is_within_its_bounds() {
        use Op::*;
        let ranges: Vec<_> = (-5..=5).flat_map(|least| (least..=5).step_by(2).map(move |most| least..=most)).collect();
        for op in [Add, Subtract, Multiply, Divide, Remainder, FloorDivide, FloorRemainder, BitAnd, BitOr, BitXor] {
            for (a, b) in ranges.iter().flat_map(|a| ranges.iter().map(move |b| (a, b))) {
                let bounds = Bounds::of(op, [a, b, b].map(|it| Bounds::between(*it.start(), *it.end())));
                for result in a.clone().flat_map(|x| b.clone().filter_map(move |y| op.on_integers(x, y))) {
                    assert_eq!(bounds.clamp(result), result, "{op:?} of {a:?} and {b:?}");
                }
            }
        }
    }
}
