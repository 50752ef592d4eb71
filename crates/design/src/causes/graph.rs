//! Reads a cause-effect graph: causes, gates over them, and constraints.

use anyhow::Result;
use glasstest_arrays::Formula;

use crate::constraints::Constraint;
use crate::document::Item;
use crate::expression::{Expression, Kind, Scope};
use crate::input::Input;

const MOST_NODES: usize = 1000;
const LIMITS: [&str; 4] = ["exclusive", "inclusive", "one-only", "requires"];

/// The causes are its first nodes.
pub struct Graph<'i> {
    pub input: &'i Input,
    pub nodes: Vec<Node>,
    pub causes: usize,
    pub effects: std::ops::Range<usize>,
    pub limits: Vec<Limit>,
}

#[derive(Default)]
pub struct Node {
    /// Empty for a part of an expression.
    pub name: String,
    pub description: String,
    pub offset: usize,
    /// An `and`, rather than an `or`.
    pub needs_all: bool,
    pub inputs: Vec<Wire>,
}

#[derive(Clone, Copy)]
pub struct Wire {
    pub from: usize,
    pub is_negated: bool,
    /// It comes from an effect that masks this one.
    pub is_mask: bool,
}

/// A constraint on causes.
pub struct Limit {
    pub kind: &'static str,
    pub causes: Vec<usize>,
    pub offset: usize,
}

/// Each node is a column, whose first value is true.
pub fn is(node: usize, truth: bool) -> Formula {
    Formula::is(node, u32::from(!truth))
}

impl Wire {
    pub fn carries(self, truth: bool) -> Formula {
        is(self.from, truth != self.is_negated)
    }
}

impl Limit {
    pub fn constraint(&self) -> Constraint {
        let each: Vec<Formula> = self.causes.iter().map(|&it| is(it, true)).collect();
        let formula = match self.kind {
            "exclusive" => Formula::AtMostOne(each),
            "inclusive" => Formula::Any(each),
            "one-only" => Formula::All(vec![Formula::AtMostOne(each.clone()), Formula::Any(each)]),
            _ => each[0].clone().implies(Formula::All(each[1..].to_vec())),
        };
        Constraint { formula, offset: self.offset }
    }
}

impl<'i> Graph<'i> {
    pub fn read(root: &Item<'i>) -> Result<Self> {
        let (input, fields) = (root.input, root.fields(&["causes", "nodes", "effects", "constraints"])?);
        let [causes, middle, effects] =
            [fields.entries("causes")?, fields.entries("nodes")?, fields.need("effects")?.entries()?];
        if effects.is_empty() {
            return Err(fields.need("effects")?.error("add an effect, such as `opens = \"key and not bolted\"`"));
        }
        let items = [&causes[..], &middle, &effects].concat();
        let effects = items.len() - effects.len()..items.len();
        let mut graph = Self { input, nodes: Vec::new(), causes: causes.len(), effects, limits: Vec::new() };
        let mut scope = Scope::default();
        scope.has_numbered_names = true;
        for item in &items {
            if scope.add(item.name.to_string()) < graph.nodes.len() {
                return Err(input.error(item.offset, format!("`{}` is defined twice; rename one", item.name)));
            }
            graph.nodes.push(Node { name: item.name.to_string(), offset: item.offset, ..Default::default() });
        }
        for (node, item) in items.iter().enumerate() {
            if node < graph.causes {
                graph.nodes[node].description = item.text()?.to_string();
                continue;
            }
            let own = item.is_table().then(|| item.fields(&["when", "text"])).transpose()?;
            let when = own.as_ref().map_or(Ok(*item), |it| it.need("when"))?;
            let description = own.and_then(|it| it.get("text")).map(|it| it.text()).transpose()?;
            graph.nodes[node].description = description.unwrap_or_default().to_string();
            graph.connect(node, &scope.expression(when.snippet()?)?)?;
        }
        if let Some(constraints) = fields.get("constraints") {
            graph.constrain(&constraints, &scope)?;
        }
        graph.check()?;
        Ok(graph)
    }

    fn connect(&mut self, node: usize, expression: &Expression) -> Result<()> {
        let parts = match &expression.kind {
            Kind::All(parts) | Kind::Any(parts) => parts,
            _ => std::slice::from_ref(expression),
        };
        self.nodes[node].needs_all = !matches!(expression.kind, Kind::Any(_));
        self.nodes[node].inputs = parts.iter().map(|it| self.wire(it, false)).collect::<Result<_>>()?;
        Ok(())
    }

    fn wire(&mut self, expression: &Expression, is_negated: bool) -> Result<Wire> {
        let from = match &expression.kind {
            Kind::Name(node) => *node,
            Kind::Not(inner) => return self.wire(inner, !is_negated),
            Kind::All(_) | Kind::Any(_) => {
                let node = self.nodes.len();
                self.nodes.push(Node { offset: expression.offset, ..Default::default() });
                self.connect(node, expression)?;
                node
            }
            _ => {
                return Err(self
                    .input
                    .error(expression.offset, "a graph has only names, `and`, `or`, `not` and brackets"));
            }
        };
        Ok(Wire { from, is_negated, is_mask: false })
    }

    fn constrain(&mut self, constraints: &Item, scope: &Scope) -> Result<()> {
        for list in constraints.fields(&[&LIMITS[..], &["masks"]].concat())?.whole.entries()? {
            let kind = LIMITS.into_iter().find(|it| *it == list.name);
            let (allowed, what) =
                if kind.is_some() { (0..self.causes, "a cause") } else { (self.effects.clone(), "an effect") };
            let member = |item: &Item| match scope.find(item.text()?) {
                Some(node) if allowed.contains(&node) => Ok(node),
                Some(_) => {
                    Err(item.error(format!("`{}` is not {what}, as those in `{}` must be", item.text()?, list.name)))
                }
                None => Err(item.error(scope.unknown(item.text()?))),
            };
            let is_one_group = list.list().first().is_some_and(|it| it.text().is_ok());
            for group in if is_one_group { vec![list] } else { list.list() } {
                let members: Vec<usize> = group.list().iter().map(member).collect::<Result<_>>()?;
                match kind {
                    _ if members.len() < 2 => return Err(group.error("a constraint needs at least two names")),
                    Some(kind) => self.limits.push(Limit { kind, causes: members, offset: group.offset }),
                    None => members[1..].iter().for_each(|&it| self.mask(members[0], it)),
                }
            }
        }
        Ok(())
    }

    fn mask(&mut self, by: usize, effect: usize) {
        if !self.nodes[effect].needs_all {
            let (from, node) = (self.nodes.len(), &mut self.nodes[effect]);
            let inputs = std::mem::replace(&mut node.inputs, vec![Wire { from, is_negated: false, is_mask: false }]);
            let unmasked = Node { offset: node.offset, inputs, ..Default::default() };
            node.needs_all = true;
            self.nodes.push(unmasked);
        }
        self.nodes[effect].inputs.push(Wire { from: by, is_negated: true, is_mask: true });
    }

    fn check(&self) -> Result<()> {
        if let Some(node) = self.nodes.get(MOST_NODES) {
            return Err(self.input.error(node.offset, format!("a graph can have {MOST_NODES} nodes; split this one")));
        }
        let mut is_settled = vec![false; self.nodes.len()];
        let waits_for = |node: usize, is_settled: &[bool]| {
            self.nodes[node].inputs.iter().map(|it| it.from).find(|&it| !is_settled[it])
        };
        while let Some(node) = (0..self.nodes.len()).find(|&it| !is_settled[it] && waits_for(it, &is_settled).is_none())
        {
            is_settled[node] = true;
        }
        // Following what is unsettled for long enough ends in the circle itself.
        let trail = std::iter::successors(is_settled.iter().position(|it| !it), |&it| waits_for(it, &is_settled));
        match trail.skip(self.nodes.len()).map(|it| &self.nodes[it]).find(|it| !it.name.is_empty()) {
            Some(node) => {
                Err(self.input.error(node.offset, format!("`{}` depends on itself; break the circle", node.name)))
            }
            None => Ok(()),
        }
    }

    /// Its name, or else its expression.
    pub fn spelled(&self, node: usize) -> String {
        let node = &self.nodes[node];
        if !node.name.is_empty() {
            return node.name.clone();
        }
        let part = |wire: &Wire| format!("{}{}", if wire.is_negated { "not " } else { "" }, self.spelled(wire.from));
        format!(
            "({})",
            node.inputs.iter().map(part).collect::<Vec<_>>().join(if node.needs_all { " and " } else { " or " })
        )
    }
}
