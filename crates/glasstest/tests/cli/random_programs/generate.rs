//! Programs over small whole numbers, which end and mean the same in every language.

use fastrand::Rng;

/// Each function has three parameters and a fourth, `fuel`, which every round of a `while` uses up; then two locals.
pub const VARIABLES: [&str; 6] = ["a", "b", "c", "fuel", "x", "y"];
pub const FUEL: usize = 3;
pub const MODULUS: i64 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Extras {
    None,
    ForEach,
    Exceptions,
    /// `switch`, `do`, `for` and `?:`.
    CStatements,
}

pub struct Program {
    pub extras: Extras,
    pub functions: Vec<Vec<Statement>>,
    /// Each a function, and its arguments.
    pub calls: Vec<(usize, [i64; 4])>,
}

pub enum Number {
    Literal(i64),
    Variable(usize),
    /// Modulo [`MODULUS`].
    Sum(Box<[Number; 2]>),
    /// A call that throws for 0, and otherwise gives its argument.
    Checked(usize),
    Choice(Box<(Test, Number, Number)>),
}

pub enum Test {
    Compare(Number, &'static str, Number),
    Not(Box<Test>),
    And(Box<[Test; 2]>),
    Or(Box<[Test; 2]>),
}

pub enum Statement {
    Assign(usize, Number),
    If(Test, Vec<Statement>, Vec<Statement>),
    While(Test, Vec<Statement>),
    DoWhile(Test, Vec<Statement>),
    /// Steps by using fuel.
    For(Test, Vec<Statement>),
    /// Makes as many rounds as the variable holds at the start.
    ForEach(usize, Vec<Statement>),
    /// Case N is for the value N. If the flag is set, the last is the default.
    Switch(usize, Vec<Vec<Statement>>, bool),
    /// The body, the handler, and perhaps the clean-up.
    Try(Vec<Statement>, Vec<Statement>, Vec<Statement>),
    Break,
    Continue,
    Return(Number),
    Throw,
}

impl Program {
    pub fn random(seed: u64, extras: Extras, functions: usize) -> Self {
        Self::of_depth(3, seed, extras, functions)
    }

    /// Statements nest no deeper than `depth`.
    pub fn of_depth(depth: u32, seed: u64, extras: Extras, functions: usize) -> Self {
        let mut maker = Maker { rng: Rng::with_seed(seed), extras };
        let mut calls = Vec::new();
        for function in 0..functions {
            for _ in 0..maker.rng.usize(..8) {
                calls.push((function, [(); 4].map(|()| maker.rng.i64(0..MODULUS))));
            }
        }
        Self { extras, functions: (0..functions).map(|_| maker.function(depth)).collect(), calls }
    }
}

struct Maker {
    rng: Rng,
    extras: Extras,
}

impl Maker {
    fn function(&mut self, depth: u32) -> Vec<Statement> {
        let mut body = vec![Statement::Assign(4, Number::Literal(0)), Statement::Assign(5, Number::Literal(1))];
        body.extend(self.block(depth, false));
        body.push(Statement::Return(self.number(1)));
        body
    }

    /// It can always complete, because Java refuses unreachable code.
    fn block(&mut self, depth: u32, in_loop: bool) -> Vec<Statement> {
        (0..self.rng.usize(1..=depth as usize + 1)).map(|_| self.statement(depth, in_loop)).collect()
    }

    fn block_that_may_jump(&mut self, depth: u32, in_loop: bool) -> Vec<Statement> {
        let mut block = if self.rng.bool() { self.block(depth, in_loop) } else { Vec::new() };
        block.push(match self.rng.u8(..8) {
            0 | 1 if in_loop => Statement::Break,
            2 | 3 if in_loop => Statement::Continue,
            4 => Statement::Return(self.number(1)),
            5 if self.extras == Extras::Exceptions => Statement::Throw,
            _ => self.statement(0, in_loop),
        });
        block
    }

    fn statement(&mut self, depth: u32, in_loop: bool) -> Statement {
        let Some(inner) = depth.checked_sub(1).filter(|_| self.rng.u8(..4) > 0) else {
            return Statement::Assign([0, 1, 2, 4, 5][self.rng.usize(..5)], self.number(2));
        };
        match (self.rng.u8(..8), self.extras) {
            (0 | 1, _) => Statement::While(self.loop_test(), self.loop_body(inner)),
            (2 | 3, Extras::ForEach) | (2, Extras::Exceptions) => {
                Statement::ForEach(self.variable(), self.block(inner, true))
            }
            (3 | 4, Extras::Exceptions) => {
                let clean_up = if self.rng.bool() { self.block(0, false) } else { Vec::new() };
                Statement::Try(self.block(inner, in_loop), self.block_that_may_jump(inner, in_loop), clean_up)
            }
            (2, Extras::CStatements) => Statement::DoWhile(self.loop_test(), self.loop_body(inner)),
            (3, Extras::CStatements) => Statement::For(self.loop_test(), self.block(inner, true)),
            (4, Extras::CStatements) => {
                let mut cases: Vec<_> = (0..self.rng.usize(1..4)).map(|_| self.block(inner, in_loop)).collect();
                cases.iter_mut().filter(|_| self.rng.bool()).for_each(|case| case.push(Statement::Break));
                Statement::Switch(self.variable(), cases, self.rng.bool())
            }
            _ => {
                let otherwise = if self.rng.bool() { self.block(inner, in_loop) } else { Vec::new() };
                Statement::If(self.test(3), self.block_that_may_jump(inner, in_loop), otherwise)
            }
        }
    }

    fn loop_test(&mut self) -> Test {
        let has_fuel = Test::Compare(Number::Variable(FUEL), ">", Number::Literal(0));
        if self.rng.bool() { has_fuel } else { Test::And(Box::new([has_fuel, self.test(1)])) }
    }

    /// Adding 3 takes 1 away. The body of a `do` can begin with no fuel, which must not wrap round.
    fn loop_body(&mut self, depth: u32) -> Vec<Statement> {
        let less = Number::Sum(Box::new([Number::Variable(FUEL), Number::Literal(MODULUS - 1)]));
        let has_fuel = Test::Compare(Number::Variable(FUEL), ">", Number::Literal(0));
        let spend = Statement::Assign(FUEL, less);
        let spend =
            if self.extras == Extras::CStatements { Statement::If(has_fuel, vec![spend], Vec::new()) } else { spend };
        std::iter::once(spend).chain(self.block(depth, true)).collect()
    }

    fn test(&mut self, depth: u32) -> Test {
        match self.rng.u8(..7) {
            0 if depth > 0 => Test::Not(Box::new(self.test(depth - 1))),
            1 | 2 if depth > 0 => Test::And(Box::new([self.test(depth - 1), self.test(depth - 1)])),
            3 | 4 if depth > 0 => Test::Or(Box::new([self.test(depth - 1), self.test(depth - 1)])),
            _ => Test::Compare(self.unknown(), ["<", ">", "==", "!="][self.rng.usize(..4)], self.number(0)),
        }
    }

    fn number(&mut self, depth: u32) -> Number {
        match self.rng.u8(..6) {
            0 | 1 if depth > 0 => Number::Sum(Box::new([self.unknown(), self.number(depth - 1)])),
            2 if depth > 0 && self.extras == Extras::CStatements => {
                Number::Choice(Box::new((self.test(1), self.number(depth - 1), self.number(depth - 1))))
            }
            0..=3 => self.unknown(),
            _ => Number::Literal(self.rng.i64(0..MODULUS)),
        }
    }

    fn unknown(&mut self) -> Number {
        match self.extras == Extras::Exceptions && self.rng.u8(..6) == 0 {
            true => Number::Checked(self.variable()),
            false => Number::Variable(self.variable()),
        }
    }

    fn variable(&mut self) -> usize {
        self.rng.usize(..VARIABLES.len())
    }
}
