//! Expressions. libclang tells which operator a node has only from version 17, so that is read from the tokens.

#![allow(non_upper_case_globals)] // libclang's constants, as patterns.

use std::ops::Range;

use clang_sys::*;
use glasstest_model::{BinaryOperator, Detail, ExprId, Kind, Literal, Sharing, Type, UnaryOperator, VariableId};

use super::{Lowerer, Site};
use crate::syntax::{Node, Role};

/// They look at their operands without evaluating them.
const UNEVALUATED_BUILTINS: [&str; 6] = [
    "__builtin_classify_type",
    "__builtin_constant_p",
    "__builtin_dynamic_object_size",
    "__builtin_object_size",
    "__builtin_offsetof",
    "__builtin_types_compatible_p",
];

impl Lowerer<'_> {
    /// Leaves out parentheses, implicit conversions and `__extension__`.
    fn bare<'n>(&self, node: &'n Node) -> &'n Node {
        match (node.kind, node.children.as_slice()) {
            _ if node.is_constant => node,
            (CXCursor_ParenExpr, [inner]) => self.bare(inner),
            (CXCursor_UnexposedExpr, [inner]) if inner.tokens == node.tokens => self.bare(inner),
            (CXCursor_UnaryOperator, [inner]) if self.unit.word(node.tokens.start) == "__extension__" => {
                self.bare(inner)
            }
            _ => node,
        }
    }

    /// Lowers an expression of which only the truth is used.
    pub(super) fn test(&mut self, node: &Node) -> ExprId {
        let id = self.expression(node);
        self.site(&self.bare(node).tokens, Site::Condition(id));
        id
    }

    pub(super) fn expression(&mut self, node: &Node) -> ExprId {
        if self.bare(node).role == Role::Array {
            self.share(node, "its address is taken");
        }
        self.operand(node)
    }

    /// Like [`Self::expression`], where an array does not turn into a pointer that could be kept.
    fn operand(&mut self, node: &Node) -> ExprId {
        let (id, bare) = (self.bare_operand(self.bare(node)), self.bare(node));
        // A macro's own parentheses belong to it. A string that is not converted to a pointer initialises an array.
        let mut layers =
            std::iter::successors(Some(node), |it| it.children.first().filter(|_| !std::ptr::eq(*it, bare)));
        let is_whole = layers.any(|it| self.is_whole(&it.tokens) && self.span(&it.tokens) == self.function[id].span);
        self.function.set_replaceable(id, is_whole && node.kind != CXCursor_StringLiteral);
        id
    }

    fn bare_operand(&mut self, node: &Node) -> ExprId {
        let (tokens, first_word) = (&node.tokens, self.unit.word(node.tokens.start));
        let is_builtin = matches!(node.kind, CXCursor_CallExpr | CXCursor_UnexposedExpr);
        let (kind, may_throw) = match (node.kind, node.children.as_slice()) {
            _ if node.is_constant => (self.constant(node), false),
            (CXCursor_StringLiteral, _) => (self.string(node), false),
            (CXCursor_DeclRefExpr, _) => {
                (self.variable(node).map_or_else(|| Kind::Name(first_word.into()), Kind::Read), false)
            }
            (CXCursor_MemberRefExpr, [object]) => {
                let through_pointer = self.unit.word(object.tokens.end) == "->";
                let name = self.unit.word(tokens.end - 1);
                self.union_members.extend(node.is_in_union.then(|| name.into()));
                (Kind::Member { object: self.operand(object), name: name.into() }, through_pointer)
            }
            (CXCursor_ArraySubscriptExpr, [object, index]) => {
                (Kind::Index { object: self.operand(object), index: self.expression(index) }, true)
            }
            (CXCursor_UnaryOperator, [operand]) => return self.unary(node, operand),
            (CXCursor_BinaryOperator | CXCursor_CompoundAssignOperator, [left, right]) => {
                return self.binary(node, left, right);
            }
            (CXCursor_ConditionalOperator, [test, then, otherwise]) => {
                let is_decision = !self.is_from_system(test.tokens.end) || test.value.is_some();
                let test = if is_decision { self.test(test) } else { self.expression(test) };
                let (then, otherwise) = (self.expression(then), self.expression(otherwise));
                let choice = self.choose(is_decision, test, then, Some(otherwise), tokens);
                return self.function.explain(choice, Detail::Typed(node.ty.clone()));
            }
            (CXCursor_UnexposedExpr, [test, .., otherwise]) if self.unit.word(test.tokens.end) == "?" => {
                return self.or_else(test, otherwise, tokens);
            }
            _ if is_builtin && UNEVALUATED_BUILTINS.contains(&first_word) => (Kind::Constant, false),
            (CXCursor_UnexposedExpr, [test, then, otherwise]) if first_word == "__builtin_choose_expr" => {
                match &test.value {
                    Some(value) => return self.expression(if value.is_truthy() { then } else { otherwise }),
                    None => (Kind::Opaque(self.alternatives([then, otherwise])), true),
                }
            }
            (CXCursor_GenericSelectionExpr, [_, choices @ ..]) => {
                (Kind::Opaque(self.alternatives(choices.iter().filter(|it| it.role != Role::NotChosen))), true)
            }
            (CXCursor_CallExpr, [callee, arguments @ ..]) => {
                // Arguments are evaluated in no fixed order, so any of them may end the call before another begins.
                let callee = self.expression(callee);
                self.function.mark_throwing(callee);
                (Kind::Call { callee, arguments: self.all(arguments) }, true)
            }
            (CXCursor_CStyleCastExpr, [.., value]) => {
                (Kind::Cast { value: self.expression(value), to: node.ty.clone() }, false)
            }
            (CXCursor_CompoundLiteralExpr, [.., items]) => return self.expression(items),
            (CXCursor_InitListExpr, items) => (Kind::Opaque(self.all(items)), false),
            (CXCursor_StmtExpr, [block]) => return self.block_with_value(block),
            (CXCursor_AddrLabelExpr, _) => (Kind::Constant, false),
            (_, parts) => (Kind::Opaque(self.all(parts)), true),
        };
        let expr = self.add_throwing(kind, tokens, may_throw);
        self.function.explain(expr, node.is_constant.then(|| Detail::Typed(node.ty.clone())))
    }

    fn all(&mut self, nodes: &[Node]) -> Vec<ExprId> {
        nodes.iter().map(|it| self.expression(it)).collect()
    }

    /// Expressions of which the compiler picks one.
    fn alternatives<'n>(&mut self, nodes: impl IntoIterator<Item = &'n Node>) -> Vec<ExprId> {
        let mut lower = |node| {
            let body = self.expression(node);
            self.maybe(body)
        };
        nodes.into_iter().map(&mut lower).collect()
    }

    fn constant(&self, node: &Node) -> Kind {
        let words = || node.tokens.clone().map(|it| self.unit.word(it));
        match &node.value {
            Some(value) => Kind::Literal(value.clone()),
            None if words().filter(|it| !matches!(*it, "(" | ")")).eq(["void", "*", "0"]) => {
                Kind::Literal(Literal::Null)
            }
            None => Kind::Constant,
        }
    }

    /// Any string is true, even an empty one.
    fn string(&self, node: &Node) -> Kind {
        let text = self.unit.word(node.tokens.start).strip_prefix('"').and_then(|it| it.strip_suffix('"'));
        let plain = text.filter(|it| node.tokens.len() == 1 && !it.is_empty() && !it.contains('\\'));
        // `__FILE__` and its like would make the function differ from one build to the next.
        let written = plain
            .filter(|_| self.origin(node.tokens.start).span.len() as usize == self.unit.word(node.tokens.start).len());
        Kind::Literal(written.map_or(Literal::Other { truthy: true }, |it| Literal::Text(it.into())))
    }

    fn variable(&self, node: &Node) -> Option<VariableId> {
        self.variables.get(&node.name).copied().filter(|_| node.kind == CXCursor_DeclRefExpr)
    }

    /// Notes that other code can write the variable that `place` is, or is a part of.
    pub(super) fn share(&mut self, place: &Node, reason: &'static str) {
        let place = self.bare(place);
        match (place.kind, place.children.as_slice()) {
            (CXCursor_MemberRefExpr, [object]) if self.unit.word(object.tokens.end) != "->" => {
                self.share(object, reason)
            }
            (CXCursor_ArraySubscriptExpr, [object, _]) if self.bare(object).role == Role::Array => {
                self.share(object, reason)
            }
            _ => {
                let Some(variable) = self.variable(place).map(|it| &mut self.function.variables[it.index()]) else {
                    return;
                };
                // A parameter that is declared as an array is a pointer.
                let points_elsewhere = variable.is_parameter && matches!(variable.declared_type, Type::List(_));
                if !points_elsewhere && variable.sharing == Sharing::Private {
                    variable.sharing = Sharing::Written(reason);
                }
            }
        }
    }

    /// An `if` or a `?:`. One that is no decision has arms that run or not.
    pub(super) fn choose(
        &mut self,
        is_decision: bool,
        test: ExprId,
        then: ExprId,
        otherwise: Option<ExprId>,
        tokens: &Range<usize>,
    ) -> ExprId {
        if is_decision {
            return self.add(Kind::If { test, then, otherwise }, tokens);
        }
        let arms: Vec<_> = [then].into_iter().chain(otherwise).map(|it| self.maybe(it)).collect();
        self.add(Kind::Opaque([vec![test], arms].concat()), tokens)
    }

    /// GNU's `a ?: b`.
    fn or_else(&mut self, left: &Node, right: &Node, tokens: &Range<usize>) -> ExprId {
        let test = self.expression(left);
        self.function.set_replaceable(test, false);
        self.site(&self.bare(left).tokens, Site::KeptCondition(test));
        let (then, otherwise) = (self.add(Kind::Subject, &left.tokens), self.expression(right));
        self.choose(!self.is_from_system(left.tokens.end), test, then, Some(otherwise), tokens)
    }

    fn target(&mut self, node: &Node) -> ExprId {
        let node = self.bare(node);
        match self.variable(node) {
            Some(variable) => self.add(Kind::Bind(variable), &node.tokens),
            None => self.operand(node),
        }
    }

    fn unary(&mut self, node: &Node, operand: &Node) -> ExprId {
        let token = if node.tokens.start < operand.tokens.start { node.tokens.start } else { operand.tokens.end };
        let operator = match self.unit.word(token) {
            "!" => {
                let operand = self.test(operand);
                let not = self.add(Kind::Not(operand), &node.tokens);
                if !self.function.is_predicate(operand) {
                    self.function.fixed_operators.push(not);
                }
                return not;
            }
            step @ ("++" | "--") => {
                let (target, value) =
                    (self.target(operand), self.add(Kind::Literal(Literal::Integer(1)), &(token..token + 1)));
                let operator = Some(binary_operator(&step[1..]));
                let assignment = self.add(Kind::Assign { target, operator, value }, &node.tokens);
                return self.function.explain(assignment, (token != node.tokens.start).then_some(Detail::Postfix));
            }
            "&" => {
                self.share(operand, "its address is taken");
                UnaryOperator::AddressOf
            }
            "*" => UnaryOperator::Dereference,
            "-" => UnaryOperator::Negate,
            "+" => UnaryOperator::Plus,
            "~" => UnaryOperator::Complement,
            _ => UnaryOperator::Other,
        };
        let operand = self.operand(operand);
        self.add_throwing(Kind::Unary { operator, operand }, &node.tokens, operator == UnaryOperator::Dereference)
    }

    fn binary(&mut self, node: &Node, left: &Node, right: &Node) -> ExprId {
        let word = self.unit.word(left.tokens.end);
        let kind = match word {
            "&&" | "||" if self.is_from_system(left.tokens.end) => {
                Kind::Opaque([vec![self.expression(left)], self.alternatives([right])].concat())
            }
            "&&" => Kind::And(self.test(left), self.test(right)),
            "||" => Kind::Or(self.test(left), self.test(right)),
            "," => Kind::Block(vec![self.expression(left), self.expression(right)]),
            _ if word == "=" || node.kind == CXCursor_CompoundAssignOperator => {
                let operator = word.strip_suffix('=').filter(|it| !it.is_empty()).map(binary_operator);
                Kind::Assign { target: self.target(left), operator, value: self.expression(right) }
            }
            _ => Kind::Binary {
                operator: binary_operator(word),
                left: self.expression(left),
                right: self.expression(right),
            },
        };
        let may_trap =
            word.starts_with(['/', '%']) && !matches!(right.value, Some(Literal::Integer(1..) | Literal::Float(_)));
        let id = self.add_throwing(kind, &node.tokens, may_trap);
        if let Some(token) = ["<", "<=", ">", ">="].into_iter().find(|it| *it == word) {
            self.ordering(id, node, left.tokens.end, token);
        }
        id
    }

    fn ordering(&mut self, id: ExprId, node: &Node, operator: usize, token: &'static str) {
        let ty = match node.ty {
            _ if self.is_from_system(operator) => None,
            Type::Integer { bits: Some(32), signed } => Some(if signed { "int" } else { "unsigned" }),
            Type::Integer { bits: Some(64), signed } => Some(if signed { "long long" } else { "unsigned long long" }),
            Type::Integer { bits: Some(128), signed } => Some(if signed { "__int128" } else { "unsigned __int128" }),
            _ => None,
        };
        match ty {
            Some(ty) => self.site(
                &node.tokens,
                Site::Ordering { id, operator: self.unit.extent(operator, operator + 1), token, ty },
            ),
            None => self.function.without_edges.push(id),
        }
    }
}

fn binary_operator(word: &str) -> BinaryOperator {
    match word {
        "+" => BinaryOperator::Add,
        "-" => BinaryOperator::Subtract,
        "*" => BinaryOperator::Multiply,
        "/" => BinaryOperator::Divide,
        "%" => BinaryOperator::Remainder,
        "<<" => BinaryOperator::ShiftLeft,
        ">>" => BinaryOperator::ShiftRight,
        "&" => BinaryOperator::BitAnd,
        "|" => BinaryOperator::BitOr,
        "^" => BinaryOperator::BitXor,
        "==" => BinaryOperator::Equal,
        "!=" => BinaryOperator::NotEqual,
        "<" => BinaryOperator::Less,
        "<=" => BinaryOperator::LessOrEqual,
        ">" => BinaryOperator::Greater,
        ">=" => BinaryOperator::GreaterOrEqual,
        _ => BinaryOperator::Other,
    }
}
