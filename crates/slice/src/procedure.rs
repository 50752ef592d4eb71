//! One function's items, and what each reads and writes. Static and dynamic slices both start from this.
//!
//! An *item* is a step of the [`Body`], or something that passes into or out of a call. A *channel* is a place that the
//! function writes, or the value that something has at the entry.

use std::ops::Range;

use glasstest_model::Graph;
use glasstest_model::graph::{NodeId, NodeKind};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::aliases::Aliases;
use crate::body::{Access, Body, Invocation, Manner, PartId, Role, Strength};
use crate::control::{self, Nodes};
use crate::effects::AllEffects;
use crate::methods::SLOTS;
use crate::place::{Blur, Need, Place, Places, Root};
use crate::program::RoutineId;

/// A set of a function's inputs: its entry, then its slots, then its needs.
pub type Ports = u64;
pub type Items = SmallVec<[u32; 2]>;
type Needs = SmallVec<[Need; 2]>;

pub struct Item {
    pub node: NodeId,
    pub part: Option<PartId>,
    pub inputs: Items,
    pub reads: Items,
    /// Each channel, and whether its earlier value is lost.
    pub writes: SmallVec<[(u32, bool); 1]>,
}

impl Item {
    fn at(node: NodeId, part: Option<PartId>, inputs: Items) -> Self {
        Self { node, part, inputs, reads: Items::new(), writes: SmallVec::new() }
    }
}

#[derive(Default)]
pub struct Procedure {
    /// The body's steps come first.
    pub items: Vec<Item>,
    /// By node: its items, in order.
    pub schedule: Vec<Items>,
    pub channels: usize,
    /// By node: the nodes that decide whether it runs. With none, the entry does.
    pub controllers: Vec<Nodes>,
    /// By node: the items that pick the way out of it.
    pub deciders: Vec<Items>,
    pub inputs: Vec<u32>,
    /// Its result, what it raises, what makes it fail, and then its writes.
    pub outputs: Vec<u32>,
    /// Parallel to the body's invocations.
    pub sites: Vec<Site>,
    /// Reads of what is not followed through calls.
    pub ambient_reads: Vec<(u32, Need)>,
    /// The channels of shared variables, each with what it holds.
    pub shared: Vec<(u32, Need)>,
    /// Each write of a field or of a shared variable.
    pub stores: Vec<(u32, Place)>,
}

/// The items of an invocation.
pub struct Site {
    pub start: u32,
    pub needs: Range<u32>,
    pub writes: Range<u32>,
    /// The writes that the callee may read back through another of its arguments.
    pub aliased: Vec<u32>,
    /// Parallel to the invocation's targets.
    pub links: Vec<Link>,
}

/// The caller's item for each of one callee's inputs and outputs.
#[derive(Clone)]
pub struct Link {
    pub callee: RoutineId,
    pub inputs: Vec<Option<u32>>,
    pub outputs: Vec<u32>,
}

impl Link {
    /// For a link to a dispatcher: the link to one of its targets, by way of the dispatcher's own.
    pub fn through(&self, onward: &Link) -> Link {
        let inputs = onward.inputs.iter().map(|&it| self.inputs[it? as usize]).collect();
        let outputs = onward.outputs.iter().map(|&it| self.outputs[it as usize - self.inputs.len()]).collect();
        Link { callee: onward.callee, inputs, outputs }
    }
}

/// What a site offers each of its targets.
struct Offer<'o> {
    caller: RoutineId,
    start: u32,
    slots: Vec<Option<u32>>,
    /// Each with its first item.
    needs: (&'o [Need], u32),
    writes: (&'o [Place], u32),
    /// The result, and the two ways of ending early.
    outcomes: [u32; 3],
}

impl Offer<'_> {
    fn link(&self, callee: RoutineId, bodies: &[Body], all: &AllEffects) -> Link {
        let effects = &all.effects[callee.index()];
        let slots = (0..bodies.get(callee.index()).map_or(SLOTS, |it| it.slots)).map(|it| *self.slots.get(it)?);
        let own = |place| all.calls.dispatchers.place(self.caller, place);
        let needed = effects.needs.iter().map(|&it| position(self.needs, Need { place: own(it.place), ..it }));
        let changed = effects.writes.iter().filter_map(|&it| position(self.writes, own(it)));
        Link {
            callee,
            inputs: [Some(self.start)].into_iter().chain(slots).chain(needed).collect(),
            outputs: self.outcomes.into_iter().chain(changed).collect(),
        }
    }
}

struct Builder<'b> {
    routine: RoutineId,
    body: &'b Body,
    bodies: &'b [Body],
    all: &'b AllEffects<'b>,
    aliases: &'b Aliases,
    has_pointers: bool,
    procedure: Procedure,
    caught: Vec<bool>,
    channels: FxHashMap<Root, SmallVec<[(Place, u32); 2]>>,
    /// The channels that hold what the function is given.
    given: FxHashMap<Root, SmallVec<[(Need, u32); 2]>>,
    /// Resolved once every channel is known.
    reads: Vec<(u32, Needs)>,
    renewals: Vec<(u32, Root)>,
    /// Gather what may raise, and what may fail.
    endings: [u32; 2],
    exception_edges: Vec<(NodeId, NodeId)>,
}

impl Procedure {
    pub fn of(routine: RoutineId, bodies: &[Body], all: &AllEffects, has_pointers: bool) -> Self {
        let body = &bodies[routine.index()];
        let item =
            |step: &crate::body::Step| Item::at(step.node, step.part, step.inputs.iter().map(|it| it.0).collect());
        let by_node = vec![Items::new(); body.graph.nodes.len()];
        let (controllers, outputs, sites, ambient_reads, shared, stores) = Default::default();
        let procedure = Procedure {
            items: body.steps.iter().map(item).collect(),
            schedule: by_node.clone(),
            channels: 2,
            controllers,
            deciders: by_node,
            inputs: (0..=body.slots as u32).collect(),
            outputs,
            sites,
            ambient_reads,
            shared,
            stores,
        };
        let (channels, given, reads, renewals, exception_edges) = Default::default();
        let (aliases, caught) = (&all.aliases[routine.index()], control::caught(&body.graph));
        let mut builder = Builder {
            routine,
            body,
            bodies,
            all,
            aliases,
            has_pointers,
            procedure,
            caught,
            channels,
            given,
            reads,
            renewals,
            endings: [0, 1],
            exception_edges,
        };
        builder.inputs();
        builder.steps();
        builder.outputs();
        builder.resolve();
        builder.procedure
    }

    /// Its items are its inputs and then its outputs, and are also those of its one site.
    pub fn of_dispatcher(id: RoutineId, targets: &[RoutineId], bodies: &[Body], all: &AllEffects) -> Self {
        let effects = &all.effects[id.index()];
        let first_need = 1 + SLOTS as u32;
        let result = first_need + effects.needs.len() as u32;
        let (first_write, end) = (result + 3, result + 3 + effects.writes.len() as u32);
        let offer = Offer {
            caller: id,
            start: 0,
            slots: (0..SLOTS as u32).map(|it| Some(1 + all.calls.dispatchers.slot(id, it))).collect(),
            needs: (&effects.needs, first_need),
            writes: (&effects.writes, first_write),
            outcomes: [result, result + 1, result + 2],
        };
        let links = targets.iter().map(|&it| offer.link(it, bodies, all)).collect();
        let site = Site { start: 0, needs: first_need..result, writes: first_write..end, aliased: Vec::new(), links };
        Self {
            items: (0..end).map(|_| Item::at(Graph::ENTRY, None, Items::new())).collect(),
            inputs: (0..result).collect(),
            outputs: (result..end).collect(),
            sites: vec![site],
            ..Self::default()
        }
    }
}

impl Builder<'_> {
    fn add(&mut self, node: NodeId, part: Option<PartId>, inputs: Items) -> u32 {
        let item = self.procedure.items.len() as u32;
        self.procedure.items.push(Item::at(node, part, inputs));
        self.procedure.schedule[node.index()].push(item);
        item
    }

    fn new_channel(&mut self) -> u32 {
        self.procedure.channels += 1;
        self.procedure.channels as u32 - 1
    }

    fn channel(&mut self, place: Place) -> u32 {
        let known = self.channels.get(&place.root).and_then(|all| all.iter().find(|it| it.0 == place));
        known.map(|it| it.1).unwrap_or_else(|| {
            let channel = self.new_channel();
            self.channels.entry(place.root).or_default().push((place, channel));
            channel
        })
    }

    fn write(&mut self, item: u32, places: &[Place], replaces: bool) {
        for &place in places {
            let channel = self.channel(place);
            self.procedure.items[item as usize].writes.push((channel, replaces));
            if !place.is_root() || matches!(place.root, Root::Shared(_)) {
                self.procedure.stores.push((item, place));
            }
        }
    }

    fn inputs(&mut self) {
        for &need in &self.all.effects[self.routine.index()].needs {
            let item = self.add(Graph::ENTRY, None, Items::new());
            let is_variable = need.place.is_root() && !need.is_contents;
            let channel = if is_variable { self.channel(need.place) } else { self.new_channel() };
            if !is_variable {
                self.given.entry(need.place.root).or_default().push((need, channel));
            }
            self.procedure.items[item as usize].writes.push((channel, true));
            self.procedure.inputs.push(item);
        }
    }

    fn steps(&mut self) {
        let (body, aliases) = (self.body, self.aliases);
        let (mut is_silent, mut is_handled) = (vec![false; body.steps.len()], vec![false; body.steps.len()]);
        for invocation in &body.invocations {
            is_silent[invocation.raise.index()] = !self.all.any_raises(&invocation.targets);
            is_handled[invocation.raise.index()] = self.all.raised_past(invocation).next().is_none();
        }
        let mut last_raise: Option<(NodeId, u32)> = None;
        for (item, step) in (0..).zip(&body.steps) {
            self.procedure.schedule[step.node.index()].push(item);
            // A failure of a call doesn't follow from its raising.
            let follows = last_raise
                .filter(|it| it.0 == step.node && (it.1 + 1 < item || !matches!(step.role, Role::Fails { .. })));
            self.procedure.items[item as usize].inputs.extend(follows.map(|it| it.1));
            match step.access {
                Access::None => {}
                Access::Read(cells) => {
                    self.reads.push((item, aliases[cells].iter().copied().map(Need::cell).collect()))
                }
                Access::Inspect(objects) => self.reads.push((item, aliases.contents(&aliases[objects]))),
                Access::Write(cells, strength) => {
                    self.write(item, &aliases[cells], strength != Strength::Weak);
                    self.renewals.extend(
                        aliases[cells].first().filter(|_| strength == Strength::Renewing).map(|it| (item, it.root)),
                    );
                }
                Access::Invoke(index) => self.invoke(item, &body.invocations[index]),
            }
            match step.role {
                Role::Decides => self.procedure.deciders[step.node.index()].push(item),
                Role::Raises { escapes } if !is_silent[item as usize] => {
                    self.may_end(item, escapes && !is_handled[item as usize], true);
                    last_raise = Some((step.node, item));
                }
                Role::Fails { escapes } => self.may_end(item, escapes, false),
                _ => {}
            }
        }
    }

    /// What is thrown by accident matters only to a handler. What is raised on purpose also stops what follows.
    fn may_end(&mut self, item: u32, escapes: bool, is_on_purpose: bool) {
        let node = self.procedure.items[item as usize].node;
        let handler = self.body.graph[node].on_throw.filter(|_| self.caught[node.index()]);
        let exit = (escapes && is_on_purpose).then_some(Graph::EXIT);
        if handler.is_some() || is_on_purpose {
            self.procedure.deciders[node.index()].push(item);
            self.exception_edges.extend(handler.into_iter().chain(exit).map(|to| (node, to)));
        }
        if escapes {
            self.procedure.items[item as usize].writes.push((self.endings[usize::from(!is_on_purpose)], false));
        }
    }

    fn invoke(&mut self, start: u32, invocation: &Invocation) {
        let (node, part) = (self.procedure.items[start as usize].node, self.procedure.items[start as usize].part);
        let (needs, writes) = self.all.of_targets(&invocation.targets);
        let read: Vec<Needs> = needs.iter().map(|&it| self.aliases.needs_for(invocation, it)).collect();
        let written: Vec<Places> = writes.iter().map(|&it| self.aliases.cells_for(invocation, it)).collect();
        let first_input = self.procedure.items.len() as u32;
        needs.iter().for_each(|_| _ = self.add(node, None, Items::new()));
        let first_output = self.procedure.items.len() as u32;
        // A handler sees what the callee had written by the time that it threw.
        let is_caught = self.caught[node.index()];
        let interrupted = [invocation.raise.0, invocation.failure.0].into_iter().filter(|_| is_caught);
        for (&place, cells) in writes.iter().zip(&written) {
            let item = self.add(node, part, [start].into_iter().chain(interrupted.clone()).collect());
            self.write(
                item,
                cells,
                invocation.manner == Manner::Sure && place.is_root() && self.all.is_global(place.root),
            );
        }
        let mut aliased = Vec::new();
        for (item, (&need, read)) in (first_input..).zip(needs.iter().zip(read)) {
            // The callee can't tell that two of its names are one, nor that it is called again.
            for (output, (&place, cells)) in (first_output..).zip(writes.iter().zip(&written)) {
                let is_unseen = invocation.manner == Manner::Callback || !need.sees(place);
                if is_unseen && read.iter().any(|need| cells.iter().any(|&it| self.sees(*need, it))) {
                    self.procedure.items[item as usize].inputs.push(output);
                    aliased.extend(
                        (need.place.root != place.root && invocation.manner != Manner::Callback).then_some(output),
                    );
                }
            }
            self.reads.push((item, read));
        }

        let offer = Offer {
            caller: self.routine,
            start,
            slots: invocation.slots.iter().map(|it| Some(it.step?.0)).collect(),
            needs: (&needs, first_input),
            writes: (&writes, first_output),
            outcomes: [invocation.result.0, invocation.raise.0, invocation.failure.0],
        };
        let links = invocation.targets.iter().map(|&it| offer.link(it, self.bodies, self.all)).collect();
        let writes = first_output..first_output + writes.len() as u32;
        self.procedure.sites.push(Site { start, needs: first_input..first_output, writes, aliased, links });
    }

    fn outputs(&mut self) {
        let writes = &self.all.effects[self.routine.index()].writes;
        let [result, raised, failed] = [(); 3].map(|()| self.add(Graph::EXIT, None, Items::new()));
        self.procedure.outputs = vec![result, raised, failed];
        self.procedure.items[raised as usize].reads.push(self.endings[0]);
        self.procedure.items[failed as usize].reads.push(self.endings[1]);
        self.export(result, Root::Result.into());
        for &place in writes {
            let item = self.add(Graph::EXIT, None, Items::new());
            self.export(item, place);
            self.procedure.outputs.push(item);
        }
        // Any write may be the last before a failure.
        let visible = self.procedure.stores.iter().filter(|it| writes.iter().any(|place| place.may_be(it.1)));
        for item in visible.map(|it| it.0).collect::<Vec<_>>() {
            self.procedure.items[item as usize].writes.push((self.endings[1], false));
        }
    }

    /// Makes an output read a cell, and all that is in the objects there which the function made.
    fn export(&mut self, item: u32, cell: Place) {
        let written = self.channels.get(&cell.root).into_iter().flatten();
        let channels = written.filter(|it| it.0.may_be(cell) || cell.root == Root::Result).map(|it| it.1);
        self.procedure.items[item as usize].reads.extend(channels);
        let inside = (cell.root == Root::Result).then(|| cell.select(crate::place::Selector::ANY));
        let mut made: Places = [cell].into_iter().chain(inside).flat_map(|it| self.aliases.held_by(it)).collect();
        let is_made = |it: &mut Place| !self.all.is_external(self.routine, it.root);
        made.retain(is_made);
        let mut reached = self.aliases.reach(&made);
        reached.retain(is_made);
        self.reads.push((item, reached.into_iter().map(Need::contents).collect()));
    }

    fn sees(&self, need: Need, written: Place) -> bool {
        let root = need.place.root;
        let has_address = || matches!(root, Root::Shared(_)) || self.body.addressed.contains(&root.into());
        root == written.root
            && (need.sees(written) || self.has_pointers && need.sees_through_pointer(written, has_address()))
    }

    fn resolve(&mut self) {
        for (item, needs) in std::mem::take(&mut self.reads) {
            let mut reads = std::mem::take(&mut self.procedure.items[item as usize].reads);
            for need in needs {
                let written = self.channels.get(&need.place.root).into_iter().flatten();
                reads.extend(written.filter(|it| self.sees(need, it.0)).map(|it| it.1));
                let given = self.given.get(&need.place.root).into_iter().flatten();
                reads.extend(
                    given
                        .clone()
                        .find(|it| it.0 == need)
                        .or_else(|| given.clone().find(|it| it.0.includes(need)))
                        .map(|it| it.1),
                );
                if self.all.is_ambient(need.place.root) {
                    self.procedure.ambient_reads.push((item, need));
                }
            }
            reads.sort_unstable();
            reads.dedup();
            self.procedure.items[item as usize].reads = reads;
        }
        let written = self.channels.values().flatten().map(|it| (it.1, Need::cell(it.0)));
        let all = written.chain(self.given.values().flatten().map(|it| (it.1, it.0)));
        self.procedure.shared = all.filter(|it| matches!(it.1.place.root, Root::Shared(_))).collect();
        let is_elsewhere = |it: &(Place, Place)| it.0.root != it.1.root;
        let kept: rustc_hash::FxHashSet<_> =
            self.aliases.all_held(|_| true).filter(is_elsewhere).map(|it| it.1.root).collect();
        for &(item, root) in self.renewals.iter().filter(|it| !kept.contains(&it.1)) {
            let inside = self.channels[&root].iter().filter(|it| !it.0.is_root());
            self.procedure.items[item as usize].writes.extend(inside.map(|it| (it.1, true)));
        }

        // An exception that no handler of an inner `try` takes goes on to the outer one.
        let graph = &self.body.graph;
        let passing_on = graph
            .nodes
            .iter()
            .enumerate()
            .filter(|it| it.1.kind == NodeKind::Choice && it.1.entered_unseen && self.caught[it.0]);
        self.exception_edges.extend(passing_on.filter_map(|it| Some((NodeId::new(it.0), it.1.on_throw?))));
        self.exception_edges.dedup();
        self.procedure.controllers = control::controllers(graph, self.exception_edges.iter().copied());
    }
}

/// The item for one callee's need or write, given those of all the targets and the first one's item.
fn position<T: Blur>((all, first): (&[T], u32), own: T) -> Option<u32> {
    Some(first + all.binary_search(&own).or_else(|_| all.binary_search(&own.blurred(2))).ok()? as u32)
}
