//! A state machine with variables, and its TOML form.

use anyhow::Result;

use crate::datum::Datum;
use crate::document::Item;
use crate::expression::{Assignment, Expression, Scope};
use crate::input::Input;

pub struct Machine<'i> {
    pub input: &'i Input,
    pub states: Vec<State>,
    pub variables: Vec<String>,
    pub start: Situation,
    pub transitions: Vec<Transition>,
}

pub struct State {
    pub name: String,
    pub offset: usize,
}

#[derive(Clone)]
pub struct Transition {
    pub from: usize,
    pub event: String,
    pub to: usize,
    pub guard: Option<Expression>,
    pub actions: Vec<Assignment>,
    /// The guard and actions as they were written.
    pub remarks: Vec<String>,
    pub offset: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Situation {
    pub state: usize,
    pub values: Vec<Datum>,
}

/// Transitions, by position, from the start.
pub type Walk = Vec<usize>;

impl<'i> Machine<'i> {
    pub fn read(root: &Item<'i>) -> Result<Self> {
        let fields = root.fields(&["start", "states", "variables", "transitions"])?;
        let variables = fields.entries("variables")?;
        let values = variables.iter().map(Item::datum).collect::<Result<_>>()?;
        let mut scope = Scope::of(variables.iter().map(|it| it.name));
        let (mut names, mut states) = (Scope::default(), Vec::new());
        let mut state = |item: &Item, may_be_new: bool| {
            let name = item.text()?;
            if names.find(name).is_none() {
                if !may_be_new {
                    return Err(item.error(format!("the state {}", names.unknown(name))));
                }
                states.push(State { name: name.to_string(), offset: item.offset });
            }
            Ok(names.add(name.to_string()))
        };
        fields.list("states").iter().try_for_each(|it| state(it, true).map(drop))?;
        let (is_open, mut transitions) = (fields.get("states").is_none(), Vec::new());
        for item in fields.list("transitions") {
            let own = item.fields(&["from", "event", "to", "guard", "action"])?;
            let guard = own.read("guard", |it| scope.expression(it.snippet()?))?;
            let actions = own.read("action", |it| scope.assignments(it.snippet()?))?.unwrap_or_default();
            let remarks = remarks(own.read("guard", Item::text)?, own.read("action", Item::text)?.as_slice());
            let event = own.need("event")?.text()?.to_string();
            for from in own.need("from")?.list() {
                let from = state(&from, is_open)?;
                let to = own.read("to", |it| state(it, is_open))?.unwrap_or(from);
                let (event, guard, actions, remarks) = (event.clone(), guard.clone(), actions.clone(), remarks.clone());
                transitions.push(Transition { from, event, to, guard, actions, remarks, offset: item.offset });
            }
        }
        let start = Situation { state: state(&fields.need("start")?, false)?, values };
        Ok(Self { input: root.input, states, variables: scope.names, start, transitions })
    }

    /// None if the transition can't be taken there.
    pub fn after(&self, before: &Situation, transition: usize) -> Result<Option<Situation>> {
        let Transition { from, to, guard, actions, .. } = &self.transitions[transition];
        if *from != before.state || !guard.as_ref().map_or(Ok(true), |it| it.holds(self.input, &before.values))? {
            return Ok(None);
        }
        let mut values = before.values.clone();
        assign(self.input, actions, &mut values)?;
        Ok(Some(Situation { state: *to, values }))
    }

    /// The situation after each step, if the walk is possible.
    pub fn replay(&self, walk: &[usize]) -> Result<Option<Vec<Situation>>> {
        let mut situations: Vec<Situation> = Vec::new();
        for &transition in walk {
            let Some(next) = self.after(situations.last().unwrap_or(&self.start), transition)? else { return Ok(None) };
            situations.push(next);
        }
        Ok(Some(situations))
    }

    /// For each state, the transitions out of it.
    pub fn exits(&self) -> Vec<Vec<usize>> {
        let mut exits = vec![Vec::new(); self.states.len()];
        self.transitions.iter().enumerate().for_each(|(index, it)| exits[it.from].push(index));
        exits
    }

    pub fn describe(&self, transition: usize) -> String {
        let Transition { from, event, to, .. } = &self.transitions[transition];
        format!("{event} from {} to {}", self.states[*from].name, self.states[*to].name)
    }
}

pub fn assign(input: &Input, actions: &[Assignment], values: &mut [Datum]) -> Result<()> {
    for action in actions {
        values[action.name] = action.value.value(input, values)?;
    }
    Ok(())
}

/// In UML's notation.
pub fn remarks(guard: Option<&str>, actions: &[&str]) -> Vec<String> {
    guard.map(|it| format!("[{it}]")).into_iter().chain(actions.iter().map(|it| format!("/ {it}"))).collect()
}
