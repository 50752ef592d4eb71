//! Finite fields, and vectors over them. Both are numbers, whose digits are the coefficients or coordinates.

/// The prime factors of a number, each with its exponent.
pub fn factors(whole: usize) -> Vec<(usize, u32)> {
    let (mut found, mut number) = (Vec::new(), whole);
    for prime in 2..=whole {
        let mut exponent = 0;
        while number.is_multiple_of(prime) {
            (number, exponent) = (number / prime, exponent + 1);
        }
        found.extend((exponent > 0).then_some((prime, exponent)));
    }
    found
}

pub struct Field {
    pub order: usize,
    prime: usize,
    /// The powers of an element that generates all but 0.
    powers: Vec<usize>,
    logarithms: Vec<usize>,
}

impl Field {
    /// There is one only if the order is a power of a prime.
    pub fn new(order: usize) -> Option<Self> {
        let [(prime, _)] = factors(order)[..] else { return None };
        let mut field = Self { order, prime, powers: Vec::new(), logarithms: vec![0; order] };
        // Tries each polynomial that x to the degree could equal, until the powers of x are all different.
        field.powers = (1..order).find_map(|overflow| {
            let times_x = |power: &usize| {
                Some((0..power * prime / order).fold(power * prime % order, |sum, _| field.add(sum, overflow)))
            };
            let powers: Vec<usize> = std::iter::successors(Some(1), times_x).take(order).collect();
            (powers[1..].iter().position(|&it| it == 1) == Some(order - 2)).then(|| powers[..order - 1].to_vec())
        })?;
        field.powers.iter().enumerate().for_each(|(exponent, &power)| field.logarithms[power] = exponent);
        Some(field)
    }

    /// The smallest with at least this many elements.
    pub fn at_least(order: usize) -> Self {
        (order.max(2)..).find_map(Self::new).expect("there is always another prime")
    }

    /// Of elements, or of vectors.
    pub fn add(&self, mut a: usize, mut b: usize) -> usize {
        let (mut sum, mut unit) = (0, 1);
        while a > 0 || b > 0 {
            sum += (a + b) % self.prime * unit;
            (a, b, unit) = (a / self.prime, b / self.prime, unit * self.prime);
        }
        sum
    }

    pub fn subtract(&self, a: usize, b: usize) -> usize {
        self.add(a, self.multiply(b, self.prime - 1))
    }

    pub fn multiply(&self, a: usize, b: usize) -> usize {
        if a == 0 || b == 0 { 0 } else { self.powers[(self.logarithms[a] + self.logarithms[b]) % (self.order - 1)] }
    }

    pub fn inverse(&self, a: usize) -> usize {
        self.powers[(self.order - 1 - self.logarithms[a]) % (self.order - 1)]
    }

    /// An element whose powers are all the others but 0. In a field of odd order it is no square.
    pub fn generator(&self) -> usize {
        self.powers[1 % self.powers.len()]
    }

    pub fn is_square(&self, a: usize) -> bool {
        self.logarithms[a].is_multiple_of(2)
    }

    pub fn scale(&self, factor: usize, vector: usize) -> usize {
        if vector == 0 {
            return 0;
        }
        self.scale(factor, vector / self.order) * self.order + self.multiply(factor, vector % self.order)
    }

    pub fn dot(&self, a: usize, b: usize) -> usize {
        if a == 0 || b == 0 {
            return 0;
        }
        self.add(self.multiply(a % self.order, b % self.order), self.dot(a / self.order, b / self.order))
    }

    /// Bush's vectors, of which any `dimension` are independent: the powers of each element, and one or two more.
    pub fn arc(&self, dimension: usize) -> Vec<usize> {
        let powers = |x| (1..dimension).fold(1, |vector, _| self.scale(x, vector) * self.order + 1);
        let nucleus = (dimension == 3 && self.prime == 2).then_some(self.order);
        (0..self.order).map(powers).chain([self.order.pow(dimension as u32 - 1)]).chain(nucleus).collect()
    }

    pub fn are_independent(&self, vectors: &mut [usize]) -> bool {
        let Some((&mut pivot, rest)) = vectors.split_first_mut() else { return true };
        if pivot == 0 {
            return false;
        }
        let unit = self.order.pow(pivot.ilog(self.order));
        let inverse = self.inverse(pivot / unit);
        for vector in rest.iter_mut() {
            let factor = self.subtract(0, self.multiply(*vector / unit % self.order, inverse));
            *vector = self.add(*vector, self.scale(factor, pivot));
        }
        self.are_independent(rest)
    }
}
