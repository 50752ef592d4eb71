//! GraphWalker's JSON. Vertices with the same `sharedState` are one state, and each model has variables of its own.

use std::collections::HashMap;

use anyhow::Result;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::machine::{Machine, Situation, State, Transition, assign, remarks};
use crate::datum::Datum;
use crate::expression::{Assignment, Scope, Snippet};
use crate::input::Input;

#[derive(Deserialize)]
struct File<'i> {
    /// Older files are one model, with no list round it.
    #[serde(borrow)]
    models: Option<Vec<Model<'i>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Model<'i> {
    name: Option<String>,
    #[serde(borrow)]
    start_element_id: Option<Text<'i>>,
    actions: Option<Vec<Text<'i>>>,
    vertices: Option<Vec<Element<'i>>>,
    edges: Option<Vec<Element<'i>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Element<'i> {
    #[serde(borrow)]
    id: Text<'i>,
    name: Option<String>,
    shared_state: Option<String>,
    source_vertex_id: Option<Text<'i>>,
    target_vertex_id: Option<Text<'i>>,
    guard: Option<Text<'i>>,
    #[serde(default)]
    properties: serde_json::Value,
    actions: Option<Vec<Text<'i>>>,
}

/// A string, and how it was written, which says where.
#[derive(Deserialize)]
#[serde(try_from = "&'i RawValue", bound(deserialize = "'de: 'i"))]
struct Text<'i> {
    text: String,
    written: &'i str,
}

impl<'i> TryFrom<&'i RawValue> for Text<'i> {
    type Error = &'static str;

    fn try_from(raw: &'i RawValue) -> Result<Self, Self::Error> {
        Ok(Self { text: serde_json::from_str(raw.get()).map_err(|_| "expected a string")?, written: raw.get() })
    }
}

impl Text<'_> {
    fn snippet<'s>(&'s self, input: &'s Input) -> Snippet<'s> {
        let start = input.offset(self.written);
        Snippet::within(input, &self.text, start..start + self.written.len())
    }
}

impl Element<'_> {
    fn touches(&self, vertex: &Text) -> bool {
        self.source_vertex_id.iter().chain(&self.target_vertex_id).any(|it| it.text == vertex.text)
    }

    fn is_blocked(&self) -> bool {
        self.properties["blocked"] == true
    }

    fn name(&self) -> &str {
        self.name.as_deref().filter(|it| !it.is_empty()).unwrap_or(&self.id.text)
    }
}

fn present<'t>(text: &'t Option<Text>) -> Option<&'t Text<'t>> {
    text.as_ref().filter(|it| !it.text.trim().is_empty())
}

struct Reader<'i> {
    input: &'i Input,
    scope: Scope,
    states: Vec<State>,
    shared: HashMap<String, usize>,
    transitions: Vec<Transition>,
    /// The first that a model names, with the actions of starting there.
    start: Option<(usize, Vec<Assignment>)>,
}

pub fn read<'i>(input: &'i Input) -> Result<Machine<'i>> {
    let models = |file: File<'i>| file.models.map_or_else(|| Ok(vec![serde_json::from_str(&input.text)?]), Ok);
    let models = serde_json::from_str(&input.text).and_then(models).map_err(|error| {
        let line = input.text.split('\n').nth(error.line().saturating_sub(1)).map_or(0, |it| input.offset(it));
        let message = error.to_string();
        let message =
            format!("this isn't a GraphWalker model: {}", message.rsplit_once(" at line").map_or(&*message, |it| it.0));
        input.error((line + error.column().saturating_sub(1)).min(input.text.len()), message)
    })?;
    let (scope, states, shared, transitions) = Default::default();
    let (mut reader, mut set_up) = (Reader { input, scope, states, shared, transitions, start: None }, Vec::new());
    for (model, number) in models.iter().zip(1..) {
        let name = model.name.clone().unwrap_or_else(|| format!("model{number}"));
        reader.scope.open_prefix = Some(if models.len() > 1 { format!("{name}.") } else { String::new() });
        set_up.extend(reader.actions(&model.actions)?);
        reader.model(model)?;
    }
    let Reader { scope, states, transitions, start, .. } = reader;
    let (state, entry) =
        start.ok_or_else(|| input.error(0, "no model says where to start; give one a `startElementId`"))?;
    set_up.extend(entry);
    let assigned: Vec<usize> = transitions.iter().flat_map(|it| &it.actions).chain(&set_up).map(|it| it.name).collect();
    for guard in transitions.iter().flat_map(|it| &it.guard) {
        if let Some(name) = guard.names().into_iter().find(|it| !assigned.contains(it)) {
            return Err(input.error(
                guard.offset,
                format!("no action gives `{}` a value; add one to the model", scope.names[name]),
            ));
        }
    }
    let mut values = vec![Datum::Absent; scope.names.len()];
    assign(input, &set_up, &mut values)?;
    Ok(Machine { input, states, variables: scope.names, start: Situation { state, values }, transitions })
}

impl Reader<'_> {
    fn actions(&mut self, texts: &Option<Vec<Text>>) -> Result<Vec<Assignment>> {
        let each = texts.iter().flatten().map(|it| self.scope.assignments(it.snippet(self.input)));
        Ok(each.collect::<Result<Vec<_>>>()?.concat())
    }

    fn add_state(&mut self, name: &str, at: &Text) -> usize {
        self.states.push(State { name: name.to_string(), offset: self.input.offset(at.written) });
        self.states.len() - 1
    }

    fn model(&mut self, model: &Model) -> Result<()> {
        let (input, mut vertices) = (self.input, HashMap::new());
        let (blocked, open): (Vec<&Element>, Vec<&Element>) =
            model.vertices.iter().flatten().partition(|it| it.is_blocked());
        let edges = model
            .edges
            .iter()
            .flatten()
            .filter(|it| !it.is_blocked() && !blocked.iter().any(|end| it.touches(&end.id)));
        let edges: Vec<&Element> = edges.collect();
        for vertex in open {
            let shared = vertex.shared_state.as_ref().filter(|it| !it.is_empty());
            let known = shared.and_then(|it| self.shared.get(it)).copied();
            let state = known.unwrap_or_else(|| self.add_state(vertex.name(), &vertex.id));
            self.shared.extend(shared.map(|it| (it.clone(), state)));
            if vertices.insert(vertex.id.text.as_str(), (state, self.actions(&vertex.actions)?)).is_some() {
                return Err(input.error(input.offset(vertex.id.written), "another vertex has this id; change one"));
            }
        }
        let vertex = |id: &Text| {
            vertices
                .get(id.text.as_str())
                .ok_or_else(|| input.error(input.offset(id.written), format!("no element has the id `{}`", id.text)))
        };
        let mut start = present(&model.start_element_id).filter(|_| self.start.is_none());
        for edge in &edges {
            let offset = input.offset(edge.id.written);
            let target = present(&edge.target_vertex_id)
                .ok_or_else(|| input.error(offset, "this edge needs a `targetVertexId`"))?;
            let ((to, entry), guard) = (vertex(target)?, present(&edge.guard));
            let written: Vec<&str> = edge.actions.iter().flatten().map(|it| it.text.as_str()).collect();
            let transition = Transition {
                from: 0,
                event: edge.name().to_string(),
                to: *to,
                guard: guard.map(|it| self.scope.expression(it.snippet(input))).transpose()?,
                actions: [&self.actions(&edge.actions)?[..], entry].concat(),
                remarks: remarks(guard.map(|it| it.text.as_str()), &written),
                offset,
            };
            let source = present(&edge.source_vertex_id);
            if start.take_if(|it| it.text == edge.id.text).is_some() {
                // A run must take this edge first, so it starts in a state that has no other.
                start = source.filter(|id| edges.iter().filter(|it| it.touches(id)).count() == 1);
                if start.is_none() {
                    let from = self.add_state("start", &edge.id);
                    self.start = Some((from, Vec::new()));
                    self.transitions.push(Transition { from, ..transition.clone() });
                }
            }
            // An edge from nowhere can only be where a run starts.
            if let Some(source) = source {
                self.transitions.push(Transition { from: vertex(source)?.0, ..transition });
            }
        }
        if let Some(id) = start {
            self.start = Some(vertex(id)?.clone());
        }
        Ok(())
    }
}
