//! One call that is being replayed: the influence on each of its values so far.

use std::rc::Rc;

use glasstest_model::Graph;
use glasstest_model::graph::NodeId;
use rustc_hash::FxHashSet;

use super::influence::{Influence, Influences};
use super::routes::Certainty;
use super::script::Script;
use crate::analysis::{Analysis, Piece};
use crate::body::{Access, Manner, PartId, Role};
use crate::program::RoutineId;

/// What all calls share.
pub struct World<'w> {
    pub analysis: &'w Analysis<'w>,
    pub influences: Influences,
    /// For a forward slice, values carry only the mark, and this is the criterion's bit.
    pub forward: Option<u8>,
    pub hubs: Vec<Influence>,
    /// By routine: the influence on the statement that defined it.
    pub definitions: Vec<Influence>,
    /// By criterion: the influence on its value since the last test boundary, if its line ran.
    pub answers: [Option<Influence>; 2],
    /// What the criterion has affected, since then.
    pub affected: FxHashSet<Piece>,
    pub printed: Influence,
}

impl World<'_> {
    pub fn at_hubs(&mut self, hubs: &[usize]) -> Influence {
        self.influences.all(hubs.iter().filter_map(|&it| self.hubs.get(it).copied()))
    }

    pub fn give(&mut self, hub: usize, influence: Influence, replaces: bool) {
        self.hubs.resize(self.hubs.len().max(hub + 1), Influence::NONE);
        self.hubs[hub] = if replaces { influence } else { self.influences.union(self.hubs[hub], influence) };
    }
}

/// How a call came about.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// By this invocation of the frame beneath, as this one of its targets.
    Site {
        site: usize,
        link: usize,
    },
    /// By the language or a library, while the frame beneath was running; or it was resumed then.
    Unseen,
    Outside,
}

pub struct Frame<'f> {
    pub script: Rc<Script<'f>>,
    pub call: u32,
    pub origin: Origin,
    /// The node that control is in, and how much of its schedule has run.
    pub node: NodeId,
    position: usize,
    /// By item, and by channel.
    values: Vec<Influence>,
    channels: Vec<Influence>,
    /// By node: when it last ran, and what decided that it would.
    controls: Vec<(u64, Influence)>,
    clock: u64,
    /// The invocation that was last begun, and whether a callee has been seen for it.
    site: Option<(usize, bool)>,
    /// What unseen calls have given since the last landmark.
    pub unseen: Influence,
    /// Whether code that it started may be writing shared variables at any time.
    pub is_exposed: bool,
    pub has_raised: bool,
}

impl<'f> Frame<'f> {
    /// `inputs` is by port.
    pub fn new(script: Rc<Script<'f>>, call: u32, origin: Origin, inputs: &[Influence], world: &mut World) -> Self {
        let procedure = script.procedure;
        let mut values = vec![Influence::NONE; procedure.items.len()];
        procedure.inputs.iter().zip(inputs).for_each(|(&item, &it)| values[item as usize] = it);
        world.influences.add(&mut values[0], world.definitions[script.routine.index()]);
        let (channels, controls) =
            (vec![Influence::NONE; procedure.channels], vec![(0, Influence::NONE); procedure.schedule.len()]);
        let (node, unseen) = (Graph::ENTRY, Influence::NONE);
        Self {
            script,
            call,
            origin,
            node,
            position: 0,
            values,
            channels,
            controls,
            clock: 0,
            site: None,
            unseen,
            is_exposed: false,
            has_raised: false,
        }
    }

    /// Runs all that comes before a node.
    pub fn go_to(&mut self, node: NodeId, world: &mut World) {
        match self.script.routes.between(self.node, node) {
            Some(route) => route.iter().enumerate().for_each(|(index, &(next, certainty))| {
                if index > 0 {
                    self.enter(next, world);
                }
                self.run(usize::MAX, certainty, world);
            }),
            None => self.run(usize::MAX, Certainty::MayHaveRun, world),
        }
        self.enter(node, world);
    }

    /// Of the nodes that can decide whether one runs, the one that did is the last to have run.
    fn enter(&mut self, node: NodeId, world: &mut World) {
        let procedure = self.script.procedure;
        let latest = procedure.controllers[node.index()].iter().map(|&it| (self.controls[it as usize], it)).max();
        let control = match latest {
            _ if node == Graph::EXIT => Influence::NONE,
            Some(((1.., control), by)) => world
                .influences
                .all(procedure.deciders[by as usize].iter().map(|&it| self.values[it as usize]).chain([control])),
            _ => self.values[0],
        };
        self.clock += 1;
        (self.node, self.position, self.controls[node.index()]) = (node, 0, (self.clock, control));
    }

    /// Runs the current node's items, up to this position.
    fn run(&mut self, until: usize, certainty: Certainty, world: &mut World) {
        let schedule = &self.script.procedure.schedule[self.node.index()];
        while let Some(&item) = schedule.get(self.position).filter(|_| self.position < until) {
            self.position += 1;
            match self.script.duties[item as usize].is_outcome {
                true => self.pass_outcome(item, world),
                false => self.execute(item, certainty, world),
            }
        }
    }

    fn execute(&mut self, index: u32, certainty: Certainty, world: &mut World) {
        let script = self.script.clone();
        let (item, duties) = (&script.procedure.items[index as usize], &script.duties[index as usize]);
        let step = script.body.steps.get(index as usize);
        let is_given = self.node == Graph::ENTRY && script.procedure.inputs.contains(&index);
        let mut value = if is_given { self.values[index as usize] } else { self.controls[self.node.index()].1 };
        // What a callee's need takes from the same call's writes is dealt with when that returns.
        for &input in item.inputs.iter().filter(|_| step.is_some()) {
            world.influences.add(&mut value, self.values[input as usize]);
        }
        item.reads.iter().for_each(|&it| world.influences.add(&mut value, self.channels[it as usize]));
        let ambient = world.at_hubs(&duties.takes_from);
        world.influences.add(&mut value, ambient);
        if self.unseen != Influence::NONE && step.is_some_and(|it| matches!(it.access, Access::Inspect(_))) {
            world.influences.add(&mut value, self.unseen);
        }
        let is_assignment =
            step.is_some_and(|it| matches!(it.access, Access::Write(..))) && item.writes.first().is_some_and(|it| it.1);
        if certainty == Certainty::Threw && is_assignment {
            self.values[index as usize] = value;
            return;
        }
        let value = self.conclude(index, value, certainty == Certainty::Ran, world);
        if index == 0 {
            self.controls[Graph::ENTRY.index()].1 = value;
        }
        self.has_raised |= step.is_some_and(|it| it.role == Role::Raises { escapes: true });
        if let Some(site) = duties.begins {
            let invocation = &script.body.invocations[site];
            let outcomes = script.procedure.sites[site].writes.clone().chain([
                invocation.result.0,
                invocation.raise.0,
                invocation.failure.0,
            ]);
            outcomes.for_each(|it| self.values[it as usize] = Influence::NONE);
            self.site = Some((site, false));
        }
    }

    /// Gives an item its value, with its own piece, and writes that wherever the item does.
    fn conclude(&mut self, index: u32, mut value: Influence, is_sure: bool, world: &mut World) -> Influence {
        let (item, duties) = (&self.script.procedure.items[index as usize], &self.script.duties[index as usize]);
        let own = self.script.own_influence(index, &mut world.influences);
        match world.forward {
            None => world.influences.add(&mut value, own),
            Some(criterion) if duties.starts & criterion != 0 || value == Influences::MARK => {
                value = Influences::MARK;
                world.affected.extend(item.part.map(|it| Piece::Part(self.script.routine, it)));
            }
            // A variable that the line doesn't name is marked as it stands.
            Some(criterion)
                if duties.answers & criterion != 0
                    && world.analysis.starts[criterion.ilog2() as usize].sources.is_empty() =>
            {
                item.reads.iter().for_each(|&it| self.channels[it as usize] = Influences::MARK);
            }
            Some(_) => {}
        }
        self.values[index as usize] = value;
        for &(channel, replaces) in &item.writes {
            let old = if replaces && is_sure { Influence::NONE } else { self.channels[channel as usize] };
            self.channels[channel as usize] = world.influences.union(old, value);
        }
        duties.gives_to.iter().for_each(|&(hub, replaces)| world.give(hub, value, replaces && is_sure));
        for (_, answer) in world.answers.iter_mut().enumerate().filter(|it| duties.answers >> it.0 & 1 == 1) {
            world.influences.add(answer.get_or_insert_default(), value);
        }
        duties.defines.into_iter().for_each(|it| world.definitions[it.index()] = value);
        if duties.prints {
            world.influences.add(&mut world.printed, value);
        }
        value
    }

    /// Deals with an outcome that no callee was seen to give. One that is suspended or has no probes may give anything.
    fn pass_outcome(&mut self, item: u32, world: &mut World) {
        let (script, Some((index, false))) = (self.script.clone(), self.site) else { return };
        let (links, invocation, analysis) = (&script.links[index], &script.body.invocations[index], world.analysis);
        self.is_exposed |= invocation.manner == Manner::Callback;
        let has_no_probes = |it: RoutineId| analysis.program[it].function.unmeasured.is_some();
        let is_hidden = |it: RoutineId| has_no_probes(it) || !analysis.bodies[it.index()].suspensions.is_empty();
        let hidden = links.iter().filter(|it| is_hidden(it.callee) && invocation.manner != Manner::Implicit);
        for link in hidden.filter(|it| it.outputs[0] == item || has_no_probes(it.callee) && it.outputs.contains(&item))
        {
            let parts = (0..analysis.bodies[link.callee.index()].parts.len())
                .filter(|_| has_no_probes(link.callee) && world.forward.is_none());
            let parts: Vec<_> =
                parts.map(|it| world.influences.of(Piece::Part(link.callee, PartId::new(it)))).collect();
            let value =
                world.influences.all(link.inputs.iter().flatten().map(|&it| self.values[it as usize]).chain(parts));
            self.conclude(item, value, false, world);
        }
    }

    /// The invocation, and which of its targets, by which the frame can call a routine before its next landmark.
    pub fn next_call_of(&self, callee: RoutineId) -> Option<(usize, usize)> {
        let (script, ahead) = (&self.script, self.script.routes.ahead(self.node));
        let distance = |site: usize| {
            let ((node, stop), manner) = (script.stops[site], script.body.invocations[site].manner);
            let is_here =
                node == self.node && (stop > self.position || stop == self.position && manner == Manner::Callback);
            let nodes = if is_here { Some(0) } else { ahead.iter().position(|&it| it == node).map(|it| it + 1) };
            nodes.filter(|_| manner != Manner::Implicit).map(|it| (it, stop))
        };
        let calling = script.sites_by_callee.get(&callee)?.iter();
        calling.filter_map(|&(site, link)| Some((distance(site)?, site, link))).min().map(|it| (it.1, it.2))
    }

    /// Runs up to an invocation, and gives the callee's inputs by port.
    pub fn call(&mut self, index: usize, link: usize, world: &mut World) -> Vec<Influence> {
        let script = self.script.clone();
        let (site, invocation, (node, stop)) =
            (&script.procedure.sites[index], &script.body.invocations[index], script.stops[index]);
        if node == self.node && stop == self.position && invocation.manner == Manner::Callback {
            let given = invocation.slots.first().and_then(|it| it.step).map(|it| it.0);
            given.into_iter().chain(site.needs.clone()).for_each(|it| self.execute(it, Certainty::Ran, world));
        } else if node != self.node || stop <= self.position {
            self.go_to(node, world);
        }
        self.run(stop, Certainty::Ran, world);
        self.site = Some((index, true));
        script.links[index][link]
            .inputs
            .iter()
            .map(|it| it.map_or(Influence::NONE, |it| self.values[it as usize]))
            .collect()
    }

    /// Takes what a callee gives, by port.
    pub fn receive(&mut self, index: usize, link: usize, outputs: &[Influence], world: &mut World) {
        let script = self.script.clone();
        let site = &script.procedure.sites[index];
        let items = &script.links[index][link].outputs;
        let aliased =
            world.influences.all(items.iter().zip(outputs).filter(|it| site.aliased.contains(it.0)).map(|it| *it.1));
        // That it returned at all depends on the call, whatever else it gave.
        for (port, (&item, &output)) in
            items.iter().zip(outputs).enumerate().filter(|it| it.0 < 3 || *it.1.1 != Influence::NONE)
        {
            let earlier = if port < 3 { self.values[item as usize] } else { Influence::NONE };
            let value = world.influences.all([output, aliased, earlier, self.values[site.start as usize]]);
            self.conclude(item, value, true, world);
        }
    }

    /// Runs to the end, or to where it is suspended. Gives its outputs by port, and whether it may be resumed.
    pub fn leave(&mut self, world: &mut World) -> (Vec<Influence>, bool) {
        let (script, ahead) = (self.script.clone(), self.script.routes.ahead(self.node));
        let suspension =
            [self.node].iter().chain(ahead.iter()).copied().find(|it| script.body.suspensions.contains(it));
        let suspension =
            suspension.filter(|&it| it != self.node || self.position < script.procedure.schedule[it.index()].len());
        match suspension.or((script.routes.can_end(self.node) && !self.has_raised).then_some(Graph::EXIT)) {
            Some(node) if node == self.node => self.run(usize::MAX, Certainty::Ran, world),
            Some(node) => {
                self.go_to(node, world);
                self.run(if node == Graph::EXIT { 0 } else { usize::MAX }, Certainty::Ran, world);
            }
            None => self.run(usize::MAX, Certainty::Threw, world),
        }
        let procedure = script.procedure;
        let output = |&item: &u32| {
            let reads = procedure.items[item as usize].reads.iter();
            let written = world.influences.all(reads.clone().map(|&it| self.channels[it as usize]));
            // A variable that comes out as it went in was not written.
            let came_in = procedure
                .inputs
                .iter()
                .find(|&&it| procedure.items[it as usize].writes.iter().map(|it| &it.0).eq(reads.clone()));
            if came_in.is_some_and(|&it| self.values[it as usize] == written) { Influence::NONE } else { written }
        };
        let mut outputs: Vec<_> = procedure.outputs.iter().map(output).collect();
        if suspension.is_some() {
            outputs[0] =
                world.influences.all(procedure.inputs.iter().map(|&it| self.values[it as usize]).chain([outputs[0]]));
        } else if self.node != Graph::EXIT {
            outputs[1] = world.influences.all(self.in_hand().chain([outputs[1]]));
        }
        (outputs, suspension.is_some())
    }

    /// Whether it may have returned, thrown or been suspended since its last landmark.
    pub fn may_be_over(&self) -> bool {
        let (routes, suspensions) = (&self.script.routes, &self.script.body.suspensions);
        self.has_raised
            || routes.can_end(self.node)
            || suspensions.iter().any(|it| *it == self.node || routes.ahead(self.node).contains(it))
    }

    /// Whether an exception from here stays in the function.
    pub fn is_guarded(&self) -> bool {
        self.script.body.graph[self.node].on_throw.is_some()
    }

    /// The influence on the current node, and on all that it has worked out.
    fn in_hand(&self) -> impl Iterator<Item = Influence> {
        let done = &self.script.procedure.schedule[self.node.index()][..self.position];
        done.iter().map(|&it| self.values[it as usize]).chain([self.controls[self.node.index()].1])
    }

    /// The items that may run before the next landmark.
    fn pending(&self) -> impl Iterator<Item = u32> + use<'f> {
        let (schedule, ahead) = (&self.script.procedure.schedule, self.script.routes.ahead(self.node));
        let later = (0..ahead.len())
            .map(move |it| ahead[it])
            .filter(|&it| it != Graph::EXIT)
            .flat_map(|it| &schedule[it.index()]);
        schedule[self.node.index()][self.position..].iter().chain(later).copied()
    }

    /// Whether it is about to look inside an object, which may run that object's own code.
    pub fn may_call_unseen(&self) -> bool {
        self.pending()
            .any(|it| self.script.body.steps.get(it as usize).is_some_and(|it| matches!(it.access, Access::Inspect(_))))
    }

    /// All that it could hand to a call that the source doesn't show.
    pub fn within_reach(&self, world: &mut World) -> Influence {
        let reads = self.pending().flat_map(|it| &self.script.procedure.items[it as usize].reads);
        world.influences.all(reads.map(|&it| self.channels[it as usize]))
    }

    /// The code of the statement that it is in.
    pub fn statement(&self, world: &World<'f>) -> &'f str {
        let (procedure, body) = (self.script.procedure, self.script.body);
        let part = procedure.schedule[self.node.index()].iter().find_map(|&it| procedure.items[it as usize].part);
        part.map_or("", |it| body.parts[it.index()].span.text(world.analysis.program[self.script.routine].text))
    }

    /// Takes in the writes to shared variables that were made behind its back: at load only, or at any time.
    pub fn catch_up(&mut self, at_load: bool, world: &mut World) {
        for (channel, hubs) in &self.script.shared {
            let written = world.at_hubs(&hubs[usize::from(!at_load)]);
            world.influences.add(&mut self.channels[*channel as usize], written);
        }
    }

    /// What it waited for is known only now, so the node in which it waited runs again.
    pub fn resume(&mut self, awaited: Influence, world: &mut World) {
        self.catch_up(false, world);
        (self.origin, self.unseen) = (Origin::Unseen, awaited);
        for &item in &self.script.clone().procedure.schedule[self.node.index()] {
            let duties = &self.script.duties[item as usize];
            if !duties.is_outcome && duties.begins.is_none() {
                self.execute(item, Certainty::MayHaveRun, world);
            }
        }
    }
}
