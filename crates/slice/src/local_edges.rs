//! What each item of a function depends on, by any path through it.
//!
//! Vertices are the items, then one for each node that says whether it runs, then those that merge the writes of a channel.

use glasstest_model::Graph;
use glasstest_model::graph::NodeId;
use rustc_hash::FxHashMap;

use crate::control::{Nodes, postorder};
use crate::procedure::{Items, Ports, Procedure};

pub struct LocalEdges {
    /// By vertex.
    pub sources: Vec<Items>,
}

impl LocalEdges {
    pub fn of(procedure: &Procedure, graph: &Graph) -> Self {
        let control_of = |node: u32| procedure.items.len() as u32 + node;
        // An output is there however the function ends.
        let control = |node: NodeId| (node != Graph::EXIT).then(|| control_of(node.0));
        let mut sources: Vec<Items> =
            procedure.items.iter().map(|it| it.inputs.iter().copied().chain(control(it.node)).collect()).collect();
        procedure.inputs.iter().for_each(|&it| sources[it as usize].clear());
        let deciders = |&node: &u32| match &procedure.deciders[node as usize] {
            none if none.is_empty() => [control_of(node)].into_iter().collect(),
            deciders => deciders.clone(),
        };
        sources.extend(procedure.controllers.iter().map(|nodes| nodes.iter().flat_map(deciders).chain([0]).collect()));
        let (blocks, last, on_entry, pending) = (Blocks::of(graph), Default::default(), Default::default(), Vec::new());
        let mut values =
            Values { procedure, blocks: &blocks, sources, last, replaced: Default::default(), on_entry, pending };
        (0..blocks.nodes.len()).for_each(|it| values.run(it as u32));
        values.merge();
        Self { sources: values.sources }
    }

    /// For a procedure with no body.
    pub fn none(procedure: &Procedure) -> Self {
        Self { sources: vec![Items::new(); procedure.items.len()] }
    }

    /// Gives the inputs that each output depends on. `through_calls` has each outcome of a call with one of its inputs.
    pub fn summarise(&self, procedure: &Procedure, through_calls: &[(u32, u32)]) -> Vec<Ports> {
        let through = |vertex: u32| {
            let first = if through_calls.is_empty() { 0 } else { through_calls.partition_point(|it| it.0 < vertex) };
            through_calls[first..].iter().take_while(move |it| it.0 == vertex).map(|it| it.1)
        };
        let sources = |vertex: u32| self.sources[vertex as usize].iter().copied().chain(through(vertex));
        let order = postorder(self.sources.len(), procedure.outputs.iter().copied(), sources);
        let mut ports: Vec<Ports> = vec![0; self.sources.len()];
        procedure.inputs.iter().enumerate().for_each(|(port, &it)| ports[it as usize] = 1 << port);
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for &vertex in &order {
                let found = sources(vertex).fold(ports[vertex as usize], |found, it| found | ports[it as usize]);
                has_grown |= std::mem::replace(&mut ports[vertex as usize], found) != found;
            }
        }
        procedure.outputs.iter().map(|&it| ports[it as usize]).collect()
    }
}

/// Runs of nodes with one way in and one way out.
struct Blocks {
    nodes: Vec<Nodes>,
    /// By block: the blocks that lead to it, and those that may throw to it at any moment.
    before: Vec<Nodes>,
    throwers: Vec<Nodes>,
}

impl Blocks {
    fn of(graph: &Graph) -> Self {
        let count = graph.nodes.len();
        let next = |it: u32| graph[NodeId(it)].successors().chain(graph[NodeId(it)].on_throw).map(|it| it.0);
        // Code that nothing leads to writes nothing. The exit is there even after an endless loop.
        let mut order = postorder(count, [Graph::EXIT.0, Graph::ENTRY.0], next);
        order.reverse();
        let mut ways_in = vec![0; count];
        order.iter().flat_map(|&it| next(it)).for_each(|it| ways_in[it as usize] += 1);
        let (mut block_of, mut nodes) = (vec![u32::MAX; count], Vec::<Nodes>::new());
        for &node in &order {
            if block_of[node as usize] == u32::MAX {
                block_of[node as usize] = nodes.len() as u32;
                nodes.push(Nodes::new());
            }
            nodes[block_of[node as usize] as usize].push(node);
            if let (Some(only), 1) = (next(node).next(), next(node).count())
                && ways_in[only as usize] == 1
                && only != Graph::EXIT.0
                && [node, only].iter().all(|&it| graph[NodeId(it)].on_throw.is_none())
            {
                block_of[only as usize] = block_of[node as usize];
            }
        }
        let (mut before, mut throwers) = (vec![Nodes::new(); nodes.len()], vec![Nodes::new(); nodes.len()]);
        for (block, last) in (0..).zip(&nodes).map(|it| (it.0, &graph[NodeId(it.1[it.1.len() - 1])])) {
            last.successors().for_each(|it| before[block_of[it.index()] as usize].push(block));
            last.on_throw.into_iter().for_each(|it| throwers[block_of[it.index()] as usize].push(block));
        }
        Self { nodes, before, throwers }
    }
}

/// Finds the writes that each read can see. Keys are a block and a channel.
struct Values<'v> {
    procedure: &'v Procedure,
    blocks: &'v Blocks,
    sources: Vec<Items>,
    last: FxHashMap<(u32, u32), u32>,
    /// The writes that a block of one node replaces itself, which a handler may yet see.
    replaced: FxHashMap<(u32, u32), Items>,
    on_entry: FxHashMap<(u32, u32), u32>,
    /// The merges whose sources have yet to be found.
    pending: Vec<(u32, u32, u32)>,
}

impl Values<'_> {
    fn vertex(&mut self, sources: Items) -> u32 {
        self.sources.push(sources);
        self.sources.len() as u32 - 1
    }

    fn on_entry(&mut self, block: u32, channel: u32) -> u32 {
        self.on_entry.get(&(block, channel)).copied().unwrap_or_else(|| {
            let merge = self.vertex(Items::new());
            self.on_entry.insert((block, channel), merge);
            self.pending.push((merge, block, channel));
            merge
        })
    }

    fn current(&mut self, block: u32, channel: u32) -> u32 {
        self.last.get(&(block, channel)).copied().unwrap_or_else(|| self.on_entry(block, channel))
    }

    fn run(&mut self, block: u32) {
        let (procedure, nodes) = (self.procedure, &self.blocks.nodes[block as usize]);
        for &index in nodes.iter().flat_map(|&it| &procedure.schedule[it as usize]) {
            let item = &procedure.items[index as usize];
            for &channel in &item.reads {
                let value = self.current(block, channel);
                self.sources[index as usize].push(value);
            }
            for &(channel, replaces) in &item.writes {
                let value = match replaces {
                    true => index,
                    false => {
                        let earlier = self.current(block, channel);
                        self.vertex([index, earlier].into_iter().collect())
                    }
                };
                if let Some(earlier) =
                    self.last.insert((block, channel), value).filter(|_| nodes.len() == 1 && replaces)
                {
                    self.replaced.entry((block, channel)).or_default().push(earlier);
                }
            }
        }
    }

    fn merge(&mut self) {
        let blocks = self.blocks;
        while let Some((merge, block, channel)) = self.pending.pop() {
            let mut sources = Items::new();
            for &(mut earlier) in &blocks.before[block as usize] {
                // A block with one way in that leaves the channel alone needs no merge of its own.
                while let [only] = blocks.before[earlier as usize][..]
                    && blocks.throwers[earlier as usize].is_empty()
                    && !self.last.contains_key(&(earlier, channel))
                    && !self.on_entry.contains_key(&(earlier, channel))
                {
                    earlier = only;
                }
                sources.push(self.current(earlier, channel));
            }
            for &thrower in &blocks.throwers[block as usize] {
                sources.push(self.on_entry(thrower, channel));
                sources.extend(self.last.get(&(thrower, channel)).copied());
                sources.extend(self.replaced.get(&(thrower, channel)).into_iter().flatten().copied());
            }
            sources.dedup();
            self.sources[merge as usize] = sources;
        }
    }
}
