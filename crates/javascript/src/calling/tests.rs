//! Writes tests for node:test, Mocha, Jest or Vitest.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail};
use glasstest_model::{Ending, Signature, Suite, TestCase, Value, is_in_word, listed, prefixed, quoted};

use super::signatures::DEFAULT;
use crate::project;

/// Runs a call, and gives what it printed.
const CAPTURE: &str = r#"function printedBy(action) {
  const [log, write] = [console.log, process.stdout.write];
  let printed = "";
  console.log = (...parts) => (printed += format(...parts) + "\n");
  process.stdout.write = (text) => Boolean((printed += text));
  try {
    action();
  } finally {
    [console.log, process.stdout.write] = [log, write];
  }
  return printed;
}
"#;

const RUN_SCRIPT: &str = r#"// Gives the exit status, and what was printed.
function runScript(input) {
  const ended = spawnSync(process.execPath, [SCRIPT], { input, encoding: "utf8", timeout: 60000 });
  return [ended.status, ended.stdout];
}
"#;

struct Writer {
    /// Jest and Vitest have it; the others use Node's `assert`.
    has_expect: bool,
}

pub fn write(suite: &Suite) -> Result<String> {
    let writer = Writer { has_expect: ["jest", "vitest"].contains(&suite.framework) };
    let is_typescript = project::is_typescript(&suite.source.path);
    let is_module = is_typescript || is_es_module(suite, Path::new(&suite.source.path));
    let imports =
        suite.framework == "vitest" || suite.destination.map_or(is_module, |it| is_module || is_es_module(suite, it));
    let import = |names: &str, from: &str| match imports {
        true => format!("import {names} from {};\n", text(from)),
        false => format!("const {} = require({});\n", names.replace(" as ", ": "), text(from)),
    };
    let mut head = match suite.framework {
        "node:test" => import("assert", "node:assert/strict") + &import("{ test }", "node:test"),
        "mocha" => import("assert", "node:assert/strict"),
        "vitest" => import("{ expect, test }", "vitest"),
        _ => String::new(),
    };
    let calls = || suite.cases.iter().filter(|it| it.signature.script.is_none());
    let prints = calls().any(TestCase::asserts_output);
    if prints {
        head += &import("{ format }", "node:util");
    }

    let way = suite.way_to_source();
    let way = if way.starts_with("..") { way } else { format!("./{way}") };
    let mut runner = String::new();
    if suite.script().is_some() {
        head += &import("{ spawnSync }", "node:child_process");
        let mut place = format!("require.resolve({})", text(&way));
        if imports {
            head += &import("{ fileURLToPath }", "node:url");
            place = format!("fileURLToPath(new URL({}, import.meta.url))", text(&way));
        }
        runner = format!("\n{}", RUN_SCRIPT.replace("SCRIPT", &place));
    }
    let mut exported: BTreeMap<&str, Option<&str>> =
        calls().map(|it| (local_name(it.signature), it.signature.exported_as.as_deref())).collect();
    let hidden = listed(exported.iter().filter(|it| it.1.is_none()), |it| it.0.to_string());
    if !hidden.is_empty() && (is_module || imports) {
        exported.retain(|_, export| export.is_some());
        if exported.is_empty() && runner.is_empty() {
            bail!(
                "{} doesn't export {hidden}, so no test could import that; export it, or use --format json",
                suite.source.path
            );
        }
        head += &format!("// These are not exported, and so have no tests of their own here: {hidden}.\n");
    } else if !hidden.is_empty() {
        head += &(import("{ readFileSync }", "node:fs") + &import("{ createRequire }", "node:module"));
        head += &format!("\n// The file doesn't export {hidden}, so its text is run here.\n");
        head += &format!("const file = require.resolve({});\nconst loaded = {{ exports: {{}} }};\n", text(&way));
        head += "const code = readFileSync(file, \"utf8\").replace(/^#!.*/, \"\");\n";
        head += &format!(
            "const load = new Function(\"require\", \"module\", \"exports\", `${{code}}\\nreturn {{ {hidden} }};`);\n"
        );
        head += &format!("const {{ {hidden} }} = load(createRequire(file), loaded, loaded.exports);\n");
    }
    // Only Node's own loader needs to be told that a file is TypeScript.
    let from = way.strip_suffix(".ts").filter(|_| writer.has_expect).unwrap_or(&way);
    let named = exported.iter().filter_map(|(&name, &export)| Some((name, export.filter(|it| *it != DEFAULT)?)));
    let named =
        listed(named, |(name, export)| if name == export { name.into() } else { format!("{export} as {name}") });
    if !named.is_empty() {
        head += &import(&format!("{{ {named} }}"), from);
    }
    exported.iter().filter(|it| *it.1 == Some(DEFAULT)).for_each(|it| head += &import(it.0, from));

    let keyword = if suite.framework == "mocha" { "it" } else { "test" };
    let test = |case: &TestCase| {
        format!("\n{keyword}({}, () => {{\n{}}});\n", text(&case.title), prefixed("  ", writer.test(case)))
    };
    let capture = match (prints, is_typescript) {
        (false, _) => String::new(),
        (true, false) => format!("\n{CAPTURE}"),
        (true, true) => format!("\n{}", CAPTURE.replace("(action)", "(action: () => void)")),
    };
    let is_written = |it: &&TestCase| it.signature.script.is_some() || exported.contains_key(local_name(it.signature));
    Ok(format!(
        "{}\n{head}{capture}{runner}{}",
        prefixed("// ", suite.preface),
        suite.cases.iter().filter(is_written).map(test).collect::<String>()
    ))
}

fn is_es_module(suite: &Suite, path: &Path) -> bool {
    match path.extension().and_then(|it| it.to_str()) {
        Some("mjs" | "mts" | "ts" | "tsx") => true,
        Some("cjs") => false,
        _ => {
            let manifest = suite.project.join(path).ancestors().find_map(project::manifest);
            let exports =
                path == Path::new(&suite.source.path) && suite.source.text.lines().any(|it| it.starts_with("export "));
            exports || manifest.is_some_and(|it| it["type"] == "module")
        }
    }
}

/// What the tests import, and call it.
fn local_name(signature: &Signature) -> &str {
    match signature.owner.as_str() {
        "module" => "subjectOfTest",
        "" | "exports" | "module.exports"
            if ["test", "it", "assert", "expect"].contains(&&*signature.name) && !signature.is_private =>
        {
            "subjectOfTest"
        }
        "" | "exports" | "module.exports" => &signature.name,
        class => class,
    }
}

fn text(value: &str) -> String {
    quoted(value, |it| format!("\\u{{{:x}}}", u32::from(it)))
}

fn key(name: &str) -> String {
    let is_word = name.starts_with(char::is_alphabetic) && name.chars().all(is_in_word);
    if is_word { name.into() } else { format!("[{}]", text(name)) }
}

fn spell(value: &Value) -> String {
    let items = || listed(value.parts(), spell);
    match value {
        Value::Null | Value::Other(..) => "null".into(),
        Value::Bool(value) => value.to_string(),
        Value::Integer(value) => value.to_string(),
        Value::Float(value) => format!("{value:?}").replace("inf", "Infinity").trim_end_matches(".0").into(),
        Value::Character(value) => text(&value.to_string()),
        Value::Text(value) => text(value),
        Value::List(_) => format!("[{}]", items()),
        _ if let Some(expression) = value.as_sample() => expression.into(),
        Value::Tagged(tag, _) => match tag.as_str() {
            "bigint" => items() + "n",
            "set" => format!("new Set([{}])", items()),
            "map" => format!("new Map([{}])", items()),
            _ => "undefined".into(),
        },
        Value::Record(class, _) if !class.is_empty() => format!("new {class}({})", items()),
        Value::Record(_, fields) if fields.is_empty() => "{}".into(),
        Value::Record(_, fields) => {
            format!("{{ {} }}", listed(fields, |(name, it)| format!("{}: {}", key(name), spell(it))))
        }
    }
}

impl Writer {
    fn test(&self, case: &TestCase) -> Vec<String> {
        let (signature, expected, mut lines) = (case.signature, &case.expected, Vec::new());
        if let Some((input, status)) = case.as_run() {
            let ended = Value::List(vec![Value::Integer(status), Value::Text(expected.printed.clone())]);
            return vec![self.equal(&format!("runScript({})", text(input)), &ended)];
        }
        let mut arguments: Vec<String> = case.arguments.iter().map(spell).collect();
        for (at, parameter) in signature.parameters.iter().enumerate() {
            if signature.has_receiver && at == 0 || expected.changed.iter().any(|it| it.0 == at) {
                let is_taken = [local_name(signature), "result", "printed"].contains(&&*parameter.name);
                let name = parameter.name.clone() + if is_taken { "_" } else { "" };
                lines.push(format!("const {name} = {};", std::mem::replace(&mut arguments[at], name.clone())));
            }
        }
        let call = match local_name(signature) {
            _ if signature.has_receiver => {
                format!("{}.{}({})", arguments[0], signature.name, arguments[1..].join(", "))
            }
            class if class == signature.owner => format!("{class}.{}({})", signature.name, arguments.join(", ")),
            name => format!("{name}({})", arguments.join(", ")),
        };
        let calling = match &expected.ending {
            Ending::Returned(value) if self.check("", value).len() == 1 => self.check(&call, value),
            Ending::Returned(value) => [vec![format!("const result = {call};")], self.check("result", value)].concat(),
            Ending::Raised { kind, message } => vec![match (self.has_expect, kind.is_empty()) {
                (true, _) => format!(
                    "expect(() => {call}).toThrow({});",
                    if message.is_empty() { String::new() } else { text(message) }
                ),
                (false, true) => format!("assert.throws(() => {call});"),
                (false, false) if message.is_empty() => {
                    format!("assert.throws(() => {call}, {{ name: {} }});", text(kind))
                }
                (false, false) => {
                    format!("assert.throws(() => {call}, {{ name: {}, message: {} }});", text(kind), text(message))
                }
            }],
        };
        if !case.asserts_output() {
            lines.extend(calling);
        } else {
            lines.push("const printed = printedBy(() => {".into());
            lines.extend(calling.iter().map(|line| format!("  {line}")));
            lines.extend(["});".into(), self.equal("printed", &Value::Text(expected.printed.clone()))]);
        }
        lines.extend(expected.changed.iter().flat_map(|(at, value)| self.check(&arguments[*at], value)));
        lines
    }

    fn equal(&self, actual: &str, expected: &Value) -> String {
        let (spelled, is_deep) = (spell(expected), spell(expected).ends_with([']', '}', ')']));
        match self.has_expect {
            true => format!("expect({actual}).{}({spelled});", if is_deep { "toEqual" } else { "toBe" }),
            false => format!("assert.{}({actual}, {spelled});", if is_deep { "deepEqual" } else { "equal" }),
        }
    }

    /// What can't be compared whole is compared a part at a time.
    fn check(&self, actual: &str, expected: &Value) -> Vec<String> {
        let is_odd =
            |it: &Value| matches!(it, Value::Other(..)) || matches!(it, Value::Record(class, _) if !class.is_empty());
        let size =
            |member: &str| self.equal(&format!("{actual}.{member}"), &Value::Integer(expected.parts().len() as i128));
        match expected {
            _ if !expected.holds(&is_odd) => vec![self.equal(actual, expected)],
            Value::Other(_, shown) if !shown.is_empty() => {
                vec![self.equal(&format!("String({actual})"), &Value::Text(shown.clone()))]
            }
            Value::Other(kind, _) => vec![self.equal(&format!("typeof {actual}"), &Value::Text(kind.clone()))],
            Value::Record(_, fields) if fields.is_empty() => {
                self.check(actual, &Value::Other("object".into(), String::new()))
            }
            Value::Record(_, fields) => {
                let part = |name: &str| {
                    if key(name) == name { format!("{actual}.{name}") } else { actual.to_string() + &key(name) }
                };
                fields.iter().flat_map(|(name, value)| self.check(&part(name), value)).collect()
            }
            Value::List(items) => {
                let parts =
                    items.iter().enumerate().flat_map(|(at, item)| self.check(&format!("{actual}[{at}]"), item));
                [size("length")].into_iter().chain(parts).collect()
            }
            Value::Tagged(tag, _) if tag == "bigint" => {
                vec![self.equal(&format!("typeof {actual}"), &Value::Text(tag.clone()))]
            }
            _ => vec![size("size")],
        }
    }
}
