//! Files that read standard input when they are run as programs. The input is a list of lines, each a number, a text or a
//! row of those.

use glasstest_model::{Domain, ExprId, Function, FunctionId, Kind, Numbers, Reading, Script, Signature, Span, Value};
use glasstest_symbolic::Program;

/// Top-level code under a test that has one of these runs only in a program, and not when the file is imported.
const GUARDS: [&str; 3] = ["__main__", "require.main", "import.meta"];
const WORDS_FOR_INTEGERS: [&str; 10] = ["parse", "int(", "(int,", "Int", "Long", "Number", "%d", "%ld", "%u", "atoi"];
const WORDS_FOR_FLOATS: [&str; 7] = ["float", "Float", "Double", "%f", "%lf", "f64", "f32"];
/// The first inputs have rows of these lengths, and so many lines where the code doesn't show how many it reads.
const WIDTHS: [usize; 3] = [2, 3, 4];
const USUAL_LINES: usize = 6;

pub struct Plot {
    /// Its `main`, or its top-level code.
    pub entry: FunctionId,
    /// Whether even importing the file reads the input.
    pub reads_on_loading: bool,
}

/// None unless the file is such a program.
pub fn plot(program: &Program) -> Option<Plot> {
    if program.rules.is_typed() {
        let entry = program.signatures.iter().find(|it| it.name == "main" && !it.has_receiver)?.function;
        return reads(program, entry).then_some(Plot { entry, reads_on_loading: false });
    }
    let (entry, top) = program.top_level().map(|it| (it, program.function(it)))?;
    let names_a_reader = |id: ExprId| {
        let name = top[id].span.text(program.text).rsplit('.').next().unwrap_or("");
        let is_meant = |it: &(usize, &Function)| match top[id].kind {
            Kind::Function(own) => own.index() == it.0,
            _ => it.1.name == name,
        };
        program.module.functions.iter().enumerate().filter(is_meant).any(|it| reads(program, FunctionId::new(it.0)))
    };
    let is_reading = |id: ExprId| {
        is_a_sign(program, top, id)
            || matches!(top[id].kind, Kind::Call { .. }) && top[id].kind.children().into_iter().any(names_a_reader)
    };
    let places: Vec<Span> = top.exprs().filter(|it| is_reading(it.0)).map(|it| it.1.span).collect();
    let guarded: Vec<Span> =
        top.exprs().filter(|it| guard_of(program, top, it.0).is_some()).map(|it| it.1.span).collect();
    let reads_on_loading = places.iter().any(|place| !guarded.iter().any(|it| it.encloses(*place)));
    (!places.is_empty()).then_some(Plot { entry, reads_on_loading })
}

/// The test of an `if` that asks whether the file is being run as a program.
pub fn guard_of(program: &Program, top: &Function, id: ExprId) -> Option<Span> {
    let Kind::If { test, .. } = top[id].kind else { return None };
    Some(top[test].span).filter(|span| GUARDS.iter().any(|it| span.text(program.text).contains(it)))
}

/// Whether a function, or one that it may call, reads standard input.
pub fn reads(program: &Program, id: FunctionId) -> bool {
    // In Java, what reads it is often kept in a field.
    let has_a_reader = program.rules.numbers == Numbers::Wrapping
        && program.rules.input.signs.iter().any(|it| program.text.contains(it));
    program.family(id).into_iter().map(|it| program.function(it)).any(|function| {
        let uses_it = |id: ExprId| {
            taking(program, function, id).is_some() && !function[id].span.text(program.text).ends_with("ext()")
        };
        function.exprs().any(|it| is_a_sign(program, function, it.0) || has_a_reader && uses_it(it.0))
    })
}

fn is_a_sign(program: &Program, function: &Function, id: ExprId) -> bool {
    let (text, mut signs) = (function[id].span.text(program.text), program.rules.input.signs.iter());
    match &function[id].kind {
        Kind::Name(name) => signs.any(|it| name.rsplit("::").next() == Some(it) || text == *it),
        Kind::Member { .. } => signs.any(|it| text == *it),
        Kind::Read(_) | Kind::Captured { .. } => {
            signs.any(|it| text == *it) && program.module.links.imports.iter().any(|it| *it.name == *text)
        }
        Kind::Call { callee, .. } => {
            let called = Span::new(function[*callee].span.start, function[id].span.end).text(program.text);
            let own = called.rsplit_once(')').map_or(called, |it| it.0).rsplit(')').next().unwrap_or("");
            signs.any(|it| it.contains(['(', '/']) && own.contains(it))
        }
        _ => false,
    }
}

/// What a node takes from the input, if it is a call that takes anything.
fn taking(program: &Program, function: &Function, id: ExprId) -> Option<Reading> {
    let Kind::Call { callee, .. } = function[id].kind else { return None };
    program.reading(function, callee).filter(|it| !matches!(it, Reading::Tidies | Reading::Splits | Reading::HasMore))
}

pub fn signature(program: &Program, entry: FunctionId) -> Signature {
    let function = program.function(entry);
    let mut signature = Signature::of(entry, function);
    if let Some(own) = program.signatures.iter().find(|it| it.function == entry) {
        (signature.owner, signature.is_private) = (own.owner.clone(), own.is_private);
    }
    let mut last = function.body;
    while let Some(kind @ (Kind::Block(_) | Kind::Statement { .. })) = last.map(|it| &function[it].kind) {
        last = kind.children().pop();
    }
    signature.script = Some(Script {
        takes_arguments: function.variables.iter().any(|it| it.is_parameter),
        ends_by_returning: last.is_some_and(|it| matches!(function[it].kind, Kind::Jump { .. })),
    });
    let mut words = vec![Domain::integer(Some(32), true), Domain::Text];
    words.extend(mentions(program.text, &WORDS_FOR_FLOATS).then_some(Domain::Float { bits: 64 }));
    let row = program.text.contains("split").then(|| Domain::list(Domain::Either(words.clone())));
    words.extend(row);
    signature.add(function, "stdin", "", Some(Domain::list(Domain::Either(words)))).variable = None;
    signature
}

fn mentions(text: &str, words: &[&str]) -> bool {
    let text = text.replace("print(", "");
    words.iter().any(|it| text.contains(it))
}

/// Inputs to try until one is accepted: first with a line for each place that reads one, as the code there suggests.
pub fn first_inputs(program: &Program, entry: FunctionId) -> Vec<Vec<Value>> {
    let (number, word, mut places) = (Value::Integer(1), Value::Text("a".into()), Vec::new());
    for function in program.family(entry).into_iter().map(|it| program.function(it)) {
        for (id, reading) in function.exprs().filter_map(|it| Some((it.0, taking(program, function, it.0)?))) {
            let span = function[id].span;
            let statements =
                function.exprs().filter(|it| matches!(it.1.kind, Kind::Statement { .. }) && it.1.span.encloses(span));
            let around = statements.map(|it| it.1.span).min_by_key(|it| it.len()).unwrap_or(span);
            let text = if reading == Reading::WordsInto { span } else { around }.text(program.text);
            places.push((span, reading, text.lines().find(|it| it.contains(span.text(program.text))).unwrap_or(text)));
        }
    }
    places.sort_by_key(|it| it.0);
    let suggested = |width: usize| {
        let lines = places.iter().flat_map(|&(_, reading, text)| {
            // What these read is converted by a later statement.
            let around = if matches!(reading, Reading::LineInto | Reading::Rest) { program.text } else { text };
            let item = if mentions(around, &WORDS_FOR_INTEGERS) || mentions(around, &WORDS_FOR_FLOATS) {
                &number
            } else {
                &word
            };
            match reading {
                Reading::WordsInto => {
                    let formats = text.split('%').skip(1).map(|it| it.trim_start_matches(char::is_numeric));
                    formats
                        .map(|it| if it.starts_with(['s', 'c', '[']) { word.clone() } else { number.clone() })
                        .collect()
                }
                Reading::Rest => vec![item.clone(); width],
                _ if text.contains("split") => vec![Value::List(vec![item.clone(); width])],
                _ => vec![item.clone()],
            }
        });
        lines.collect::<Vec<Value>>()
    };
    let mut all: Vec<Vec<Value>> = WIDTHS.map(suggested).into();
    let rows = WIDTHS
        .map(|width| Value::List(vec![number.clone(); width]))
        .into_iter()
        .filter(|_| program.text.contains("split"));
    all.extend([number.clone(), word.clone()].into_iter().chain(rows).map(|line| vec![line; USUAL_LINES]));
    all.dedup();
    all.into_iter().filter(|it| !it.is_empty()).map(|it| vec![Value::List(it)]).collect()
}

/// The input as the program gets it.
pub fn text_of(input: &Value) -> String {
    fn line(value: &Value) -> String {
        match value {
            Value::Text(text) => text.replace(['\n', '\r'], " "),
            Value::Integer(number) => number.to_string(),
            Value::Float(number) => number.to_string(),
            Value::List(words) => Vec::from_iter(words.iter().map(line)).join(" "),
            _ => String::new(),
        }
    }
    match input {
        Value::Text(text) => text.clone(),
        Value::List(lines) => lines.iter().map(|it| line(it) + "\n").collect(),
        other => line(other) + "\n",
    }
}

/// Arguments as a test gives them.
pub fn as_given(signature: &Signature, arguments: &[Value]) -> Vec<Value> {
    arguments.iter().map(|it| if signature.script.is_some() { Value::Text(text_of(it)) } else { it.clone() }).collect()
}
