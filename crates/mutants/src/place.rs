//! A node with its surroundings, as operators see it, and the changes that they can make there.

use glasstest_model::{BinaryOperator, Compiled, Expr, ExprId, Function, Kind, Notation, Span};

pub struct Place<'a> {
    pub text: &'a str,
    /// In order.
    pub comments: &'a [Span],
    pub notation: &'a Notation,
    pub function: &'a Function,
    pub id: ExprId,
    /// Outermost first.
    pub ancestors: &'a [ExprId],
    pub role: Role,
    /// Whether a switch can stand in the node's place.
    pub is_replaceable: bool,
}

/// What a node is to the branch that it helps to choose.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    None,
    Test,
    LoopTest,
    /// An operand in a test, with the value that leaves the choice to the other operand.
    Operand(bool),
    /// The operand of a `not` in a test.
    Negated,
}

/// When a change gives something else than the original does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Differs {
    /// Whenever it runs, for all that is known.
    Always,
    /// When this operator gives another result from the same operands.
    ByOperator(&'static str),
    /// When the test has this value. Side effects of the test are lost whatever its value.
    WhenTestIs(bool),
}

pub struct Change {
    /// What to put in place of parts of the node, in order.
    pub edits: Vec<(Span, String)>,
    pub differs: Differs,
    pub is_default: bool,
    /// What a switch may run in place of the changed node, if that is shorter and does the same.
    pub shortcut: Option<&'static str>,
}

impl Change {
    pub fn of(span: Span, text: impl Into<String>) -> Self {
        Self { edits: vec![(span, text.into())], differs: Differs::Always, is_default: true, shortcut: None }
    }

    /// Puts a span between two texts.
    pub fn around(span: Span, [before, after]: [&str; 2]) -> Self {
        let edits = vec![(Span::at(span.start), before.to_string()), (Span::at(span.end), after.to_string())];
        Self { edits, ..Self::of(span, "") }
    }

    pub fn default_if(self, is_default: bool) -> Self {
        Self { is_default, ..self }
    }
}

impl<'a> Place<'a> {
    pub fn expr(&self) -> &'a Expr {
        &self.function[self.id]
    }

    pub fn span(&self, expr: ExprId) -> Span {
        self.function[expr].span
    }

    pub fn parent(&self) -> Option<&'a Kind> {
        self.ancestors.last().map(|&it| &self.function[it].kind)
    }

    pub fn text(&self) -> &'a str {
        self.expr().span.text(self.text)
    }

    pub fn compiled(&self) -> Option<&'a Compiled> {
        self.notation.compiled.as_ref()
    }

    pub fn has_fixed_operator(&self, expr: ExprId) -> bool {
        self.function.fixed_operators.contains(&expr)
    }

    /// Whether the node is a constant that the compiler joins to the text around it.
    pub fn is_joined_to_text(&self) -> bool {
        let operations = self.ancestors.iter().rev();
        let mut operations = operations.take_while(|&&it| {
            matches!(self.function[it].kind, Kind::Binary { .. } | Kind::Assign { operator: Some(_), .. })
        });
        operations.any(|&it| self.has_fixed_operator(it))
    }

    /// Puts `text` in place of the whole node.
    pub fn replace(&self, text: impl Into<String>) -> Option<Change> {
        self.is_replaceable.then(|| Change::of(self.expr().span, text))
    }

    /// The last `token` within a span and outside comments.
    pub fn find(&self, token: &str, within: Span) -> Option<Span> {
        let in_comment = |at: u32| {
            self.comments.get(self.comments.partition_point(|it| it.end <= at)).is_some_and(|it| it.contains(at))
        };
        let mut starts = within.text(self.text).rmatch_indices(token).map(|it| within.start + it.0 as u32);
        starts.find(|&at| !in_comment(at)).map(|at| Span::new(at, at + token.len() as u32))
    }

    /// Gives a binary operation another operator.
    pub fn swap_operator(&self, new: BinaryOperator) -> Option<Change> {
        let Kind::Binary { operator, left, right } = self.expr().kind else { return None };
        // In Rust, `<` after a type would open its arguments.
        let follows_type = matches!(new, BinaryOperator::Less | BinaryOperator::ShiftLeft)
            && Span::new(self.span(left).start, self.span(right).start).text(self.text).contains(" as ");
        if self.has_fixed_operator(self.id) || self.compiled().is_some() && follows_type {
            return None;
        }
        let tokens = [self.notation.token(operator)?, self.notation.token(new)?];
        let change = self.swap_token(tokens, [left, right], level(operator) != level(new))?;
        // These can take long to work out, and the opposite of an equality always differs.
        let is_costly =
            [operator, new].iter().any(|it| matches!(it, BinaryOperator::Power | BinaryOperator::ShiftLeft));
        let can_compare = self.is_replaceable && !is_costly && level(operator) != BinaryOperator::Equal;
        Some(Change { differs: if can_compare { Differs::ByOperator(tokens[1]) } else { Differs::Always }, ..change })
    }

    /// If the new token `binds_otherwise`, parentheses keep the tree's shape.
    pub fn swap_token(&self, [old, new]: [&str; 2], operands: [ExprId; 2], binds_otherwise: bool) -> Option<Change> {
        let token = self.find(old, Span::new(self.span(operands[0]).end, self.span(operands[1]).start))?;
        // `a+-b` must not become `a--b`.
        let space = if self.text[token.end as usize..].starts_with(['+', '-', '/', '*']) { " " } else { "" };
        let mut change = Change::of(token, format!("{new}{space}"));
        let is_operand = self.parent().is_some_and(is_operation);
        let loose = operands.into_iter().filter(|&it| self.binds_as_loosely(it)).chain(is_operand.then_some(self.id));
        for span in loose.map(|it| self.span(it)).filter(|&it| binds_otherwise && !self.is_in_parentheses(it)) {
            change.edits.extend([(Span::at(span.start), "(".to_string()), (Span::at(span.end), ")".to_string())]);
        }
        change.edits.sort_by_key(|it| it.0);
        Some(change)
    }

    /// Whether an operand could come apart under an operator of this node's kind.
    fn binds_as_loosely(&self, operand: ExprId) -> bool {
        match self.expr().kind {
            Kind::And(..) | Kind::Or(..) => matches!(self.function[operand].kind, Kind::And(..) | Kind::Or(..)),
            _ => matches!(self.function[operand].kind, Kind::Binary { .. }),
        }
    }

    /// Whether an operator around the node could take apart one that a change puts in.
    pub fn needs_parentheses(&self) -> bool {
        self.parent().is_some_and(is_operation) && !self.is_in_parentheses(self.expr().span)
    }

    fn is_in_parentheses(&self, span: Span) -> bool {
        self.text[..span.start as usize].trim_end().ends_with('(')
            && self.text[span.end as usize..].trim_start().starts_with(')')
    }
}

fn is_operation(kind: &Kind) -> bool {
    matches!(
        kind,
        Kind::Binary { .. } | Kind::Unary { .. } | Kind::Not(_) | Kind::And(..) | Kind::Or(..) | Kind::Presence { .. }
    )
}

/// Operators with the same level bind equally tightly in every language that has them both.
fn level(operator: BinaryOperator) -> BinaryOperator {
    use BinaryOperator::*;
    match operator {
        Subtract => Add,
        Divide | FloorDivide | Remainder => Multiply,
        ShiftRight | ShiftRightUnsigned => ShiftLeft,
        LessOrEqual | Greater | GreaterOrEqual => Less,
        NotEqual | Identical | NotIdentical | In | NotIn => Equal,
        other => other,
    }
}
