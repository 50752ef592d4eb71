//! The state that libraries share: files, the environment, random numbers.

use glasstest_model::conventions::Words;
use glasstest_model::{ExprId, Kind};

use super::Extractor;
use crate::body::{StepId, Strength, Value};
use crate::library::{Effect, is_library_path};
use crate::spelling::words;

/// What is written to these is never read back.
const STANDARD_STREAMS: Words = Words("stdout stderr System");

impl Extractor<'_> {
    pub(super) fn read_outside(&mut self) -> Option<StepId> {
        let cell = self.shared_cells(&[self.context.names.outside()]);
        self.read(cell).step
    }

    pub(super) fn change_outside(&mut self, cause: Option<StepId>) {
        let earlier = self.read_outside();
        let step = self.join([cause, earlier]);
        self.replace_outside(step);
    }

    /// The same, for a step that has read it already.
    pub(super) fn replace_outside(&mut self, step: Option<StepId>) {
        let cell = self.shared_cells(&[self.context.names.outside()]);
        self.write(cell, Value { step, objects: None }, Strength::Replacing);
    }

    /// Reads it if the expression is a name for a part of it, such as `os.environ`.
    pub(super) fn read_named_state(&mut self, expr: ExprId) -> Value {
        Value { step: self.is_named_state(expr).then(|| self.read_outside()).flatten(), objects: None }
    }

    fn is_named_state(&self, expr: ExprId) -> bool {
        self.context.names.program.conventions.library.state.has(self.code(expr))
    }

    /// Whether the expression is something in a library, such as `os.environ["A"]` or `decimal.getcontext().prec`.
    pub(super) fn is_in_library(&self, expr: ExprId) -> bool {
        match *self.kind(expr) {
            _ if self.is_named_state(expr) => true,
            Kind::Member { object, .. } if is_library_path(self.context.names, self.id, object) => {
                !self.code(object).starts_with("module") && self.code(object) != "exports"
            }
            Kind::Member { object, .. } | Kind::Index { object, .. } | Kind::Call { callee: object, .. } => {
                self.is_in_library(object)
            }
            _ => false,
        }
    }

    /// Whether a call of the library may read and change it.
    pub(super) fn uses_outside(&self, call: ExprId, effect: Effect, is_method: bool) -> bool {
        let Kind::Call { callee, arguments } = self.kind(call) else { return false };
        let name = words(self.code(*callee)).next_back().unwrap_or_default();
        match (effect, self.kind(*callee)) {
            (Effect::Unknown, _) if !is_method || self.is_in_library(*callee) => true,
            (Effect::Changes, Kind::Member { object, .. }) if self.is_named_state(*object) => true,
            _ => {
                self.context.names.program.conventions.library.external.has(name)
                    && !arguments.iter().chain([callee]).any(|&it| self.is_standard_stream(it))
            }
        }
    }

    pub(super) fn is_standard_stream(&self, expr: ExprId) -> bool {
        !matches!(self.kind(expr), Kind::Literal(_))
            && words(self.code(expr)).take(2).any(|it| STANDARD_STREAMS.has(it))
    }
}
