//! What a node means, where its kind doesn't say all. Graphs and probes need none of this; evaluating the tree does.

use crate::{ExprId, Literal, Type, VariableId};

#[derive(Clone, Debug)]
pub enum Detail {
    /// The type of a number, or of a `?:`, in a language that has several.
    Typed(Type),
    /// The value of a literal or a name that stands for a character, or for a number that is fixed at compile time.
    Fixed(Literal, Type),
    /// JavaScript's `undefined`.
    Undefined,
    /// JavaScript's `typeof`.
    TypeOf,
    /// An assignment whose value is the old one, as in `a++`.
    Postfix,
    /// An opaque node that, as an index, takes a part of a sequence. The bounds are its children.
    Slice { start: Option<ExprId>, end: Option<ExprId> },
    /// An opaque node that makes an array of zeros or nulls. Its one child is the length.
    Blank,
    /// A call whose arguments are not simply the parameters in order, or that makes an object. A for-each over
    /// something other than the items, such as the keys.
    Irregular,
    /// What a pattern matches. One without this may match anything or nothing.
    Shape(Shape),
}

#[derive(Clone, Debug)]
pub enum Shape {
    Anything,
    Bind(VariableId),
    Equal(Literal),
    /// Integers or characters, with both ends included.
    Between(i128, i128),
    Either(Vec<Shape>),
    /// A tuple of exactly these items.
    Items(Vec<Shape>),
    /// An optional value that is there.
    Present(Box<Shape>),
}
