//! A function as slicing sees it: small steps that read and write sets of places.

use glasstest_model::graph::NodeId;
use glasstest_model::{ExprId, Graph, Span, index_type};
use smallvec::SmallVec;

use crate::dispatchers::Targets;
use crate::place::{Place, Selector};
use crate::program::RoutineId;

index_type!(
    /// A position in [`Body::steps`].
    StepId
);
index_type!(
    /// A position in [`Body::sets`].
    SetId
);
index_type!(
    /// A position in [`Body::parts`].
    PartId
);

pub struct Body {
    pub graph: Graph,
    /// Those of one node are in the order in which they run. The first is the entry, and each slot's value follows.
    pub steps: Vec<Step>,
    pub slots: usize,
    /// Each is made from earlier ones.
    pub sets: Vec<Set>,
    /// The first is the function's head.
    pub parts: Vec<Part>,
    pub invocations: Vec<Invocation>,
    /// The functions that are defined here, each with the step that defines it.
    pub closures: Vec<(RoutineId, StepId)>,
    /// Variables whose address is taken.
    pub addressed: Vec<Place>,
    pub observers: Vec<Observer>,
    /// The classes of the exceptions that its own code lets out on purpose. Ending the process counts as one of any class.
    pub raised: Vec<Selector>,
    /// The nodes in which a call can be suspended.
    pub suspensions: Vec<NodeId>,
    /// The library calls that are made only for what they print or send.
    pub prints: Vec<StepId>,
}

impl Body {
    pub const HEAD: PartId = PartId(0);
}

/// What a slice takes or leaves as a whole: a statement without those inside it, the head of a function or an arm.
pub struct Part {
    pub span: Span,
    pub expr: Option<ExprId>,
    pub parent: Option<PartId>,
}

/// A step that is not in the code, and reads the variable of the criterion at a part.
pub struct Observer {
    pub step: StepId,
    pub part: PartId,
}

pub struct Step {
    pub node: NodeId,
    pub part: Option<PartId>,
    pub inputs: SmallVec<[StepId; 2]>,
    pub access: Access,
    pub role: Role,
}

#[derive(Clone, Copy)]
pub enum Access {
    None,
    Read(SetId),
    /// Reads all that can be reached from these objects.
    Inspect(SetId),
    Write(SetId, Strength),
    /// Begins the invocation at this position.
    Invoke(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strength {
    /// May leave the cell as it was.
    Weak,
    Replacing,
    /// Gives a variable a new object, so that changes to its old one no longer show.
    Renewing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// Picks the way out of its node.
    Decides,
    /// May throw though the code doesn't say so. It `escapes` unless a handler is sure to catch it.
    Fails {
        escapes: bool,
    },
    /// Throws, or ends the process.
    Raises {
        escapes: bool,
    },
    /// What a call gives, which matters only if something uses it.
    Outcome,
}

/// A way to make a set of places.
#[derive(Clone, Copy)]
pub enum Set {
    One(Place),
    Either(SetId, SetId),
    /// That cell of each object.
    Select(SetId, Selector),
    /// The objects that the cells refer to.
    Load(SetId),
    /// The same, without those that only the cells themselves name.
    Held(SetId),
    /// The objects, and all that they refer to.
    Reach(SetId),
    /// Empty. It makes the cells refer to the objects.
    Store {
        cells: SetId,
        objects: SetId,
    },
    /// The objects that the invocation at this position returns.
    Returned(usize),
}

/// What an expression gives: the step that it comes from, and the objects that it may be.
#[derive(Clone, Copy, Default)]
pub struct Value {
    pub step: Option<StepId>,
    pub objects: Option<SetId>,
}

/// A call of one of some functions that all take their arguments alike.
pub struct Invocation {
    /// A few routines, or the dispatcher of many.
    pub targets: Targets,
    pub slots: Vec<Value>,
    /// Names the object that it makes.
    pub made: Place,
    pub manner: Manner,
    /// The classes that the handlers around it name.
    pub handled: Vec<Selector>,
    /// The steps that stand for what it gives, and for its ending early.
    pub result: StepId,
    pub raise: StepId,
    pub failure: StepId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    /// It happens once whenever the call does.
    Sure,
    /// The call may be of something else.
    Possible,
    /// A library may make it any number of times.
    Callback,
    /// The language may make it at any later time.
    Implicit,
}
