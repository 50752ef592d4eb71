//! Stretches of the number line.

use crate::decimal::Decimal;

/// It includes its ends. None is no end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Interval {
    pub low: Option<Decimal>,
    pub high: Option<Decimal>,
}

/// Past the largest number there is nowhere to go.
pub fn stepped(from: Decimal, sign: char, step: Decimal) -> Decimal {
    from.apply(sign, step).unwrap_or(from)
}

/// A one in the last place that any of the numbers has.
pub fn finest_step(numbers: impl Iterator<Item = Decimal>) -> Decimal {
    Decimal::new(1, numbers.map(|it| it.places).max().unwrap_or(0)).expect("a number's own places are in range")
}

impl Interval {
    pub fn point(at: Decimal) -> Self {
        Self { low: Some(at), high: Some(at) }
    }

    pub fn ends(self) -> impl Iterator<Item = Decimal> {
        self.low.into_iter().chain(self.high)
    }

    pub fn contains(self, number: Decimal) -> bool {
        self.low.is_none_or(|low| low <= number) && self.high.is_none_or(|high| number <= high)
    }

    pub fn is_empty(self) -> bool {
        self.low.zip(self.high).is_some_and(|(low, high)| low > high)
    }

    /// Cuts the whole line into pieces, each of which is wholly inside or outside each of the intervals.
    pub fn pieces(intervals: impl Iterator<Item = Self>, step: Decimal) -> Vec<Self> {
        let cuts = intervals.flat_map(|it| it.low.into_iter().chain(it.high.map(|high| stepped(high, '+', step))));
        let mut cuts: Vec<Decimal> = cuts.collect();
        cuts.sort();
        cuts.dedup();
        let lows = std::iter::once(None).chain(cuts.iter().copied().map(Some));
        let highs = cuts.iter().map(|&cut| Some(stepped(cut, '-', step))).chain([None]);
        lows.zip(highs).map(|(low, high)| Self { low, high }).filter(|it| !it.is_empty()).collect()
    }

    /// Any number in it.
    pub fn member(self) -> Decimal {
        self.ends().next().unwrap_or(0.into())
    }

    pub fn describe(self, show: impl Fn(Decimal) -> String) -> String {
        match (self.low.map(&show), self.high.map(&show)) {
            (Some(low), Some(high)) if low == high => low,
            (Some(low), Some(high)) => format!("{low} to {high}"),
            (Some(low), None) => format!(">= {low}"),
            (None, Some(high)) => format!("<= {high}"),
            (None, None) => "-".into(),
        }
    }
}
