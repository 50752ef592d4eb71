//! Writes tests for pytest or unittest.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use glasstest_model::{Ending, Suite, TestCase, Value, listed, prefixed, quoted};

use super::import_place;

const RUN_SCRIPT: &str = r#"def run_script(given):
    """Gives the exit status, and what was printed."""
    command = [sys.executable, "-X", "utf8", pathlib.Path(__file__).parent / SCRIPT]
    ended = subprocess.run(command, input=given.encode(), capture_output=True, timeout=60)
    return ended.returncode, ended.stdout.decode()


"#;

struct Writer {
    is_pytest: bool,
    home: String,
    /// The names to import, by their module. An empty name stands for the module itself.
    imports: BTreeMap<String, BTreeSet<String>>,
}

pub fn write(suite: &Suite) -> String {
    let (root, home) = import_place(suite.project, &suite.source.path);
    let mut writer = Writer { is_pytest: suite.framework == "pytest", home, imports: BTreeMap::new() };
    let tests: Vec<String> = suite.cases.iter().map(|case| writer.test(case)).collect();
    let tests = if writer.is_pytest {
        tests.join("\n\n")
    } else {
        writer.import("unittest", "");
        format!("class GeneratedTests(unittest.TestCase):\n{}", prefixed("    ", tests.join("\n").lines()))
    };

    // Tests find a project that isn't installed only if they stand where it is imported from.
    let is_installable = ["pyproject.toml", "setup.py", "setup.cfg"].iter().any(|it| suite.project.join(it).exists());
    let (way, mut path) = (suite.way_to_source(), String::new());
    let imports_it = suite.cases.iter().any(|it| it.signature.script.is_none());
    let depth =
        Path::new(&suite.source.path).strip_prefix(&root).map_or(suite.source.path.as_ref(), |it| it).iter().count();
    if let Some(way) =
        Path::new(&way).ancestors().nth(depth).filter(|it| !is_installable && *it != Path::new("") && imports_it)
    {
        writer.import("pathlib", "");
        writer.import("sys", "");
        path = format!("sys.path.insert(0, str(pathlib.Path(__file__).parent / {}))\n\n", text(&way.to_string_lossy()));
    }
    let mut helper = String::new();
    if suite.script().is_some() {
        ["pathlib", "subprocess", "sys"].into_iter().for_each(|it| writer.import(it, ""));
        helper = RUN_SCRIPT.replace("SCRIPT", &text(&way));
    }
    let (mut modules, mut names) = (String::new(), String::new());
    for (module, imported) in &mut writer.imports {
        if imported.remove("") {
            modules += &format!("import {module}\n");
        }
        if !imported.is_empty() {
            names += &format!("from {module} import {}\n", listed(&*imported, String::clone));
        }
    }
    let gap = if modules.is_empty() { "" } else { "\n" };
    let head = format!("{}\n{modules}{gap}{path}{names}", prefixed("# ", suite.preface));
    format!("{}\n\n\n{helper}{tests}", head.trim_end())
}

fn text(value: &str) -> String {
    quoted(value, |it| match u32::from(it) {
        code @ ..0x100 => format!("\\x{code:02x}"),
        code @ ..0x10000 => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    })
}

impl Writer {
    fn import(&mut self, module: &str, name: &str) {
        self.imports.entry(module.into()).or_default().insert(name.split('.').next().unwrap_or(name).into());
    }

    /// A dotted name in the module under test.
    fn own(&mut self, name: &str) -> String {
        let home = self.home.clone();
        // A name with `test` in front would be collected as a test.
        if !name.to_lowercase().starts_with("test") && home.split('.').all(|it| !it.contains(['-', ' '])) {
            self.import(&home, name);
            return name.into();
        }
        self.import("importlib", "");
        format!("importlib.import_module({}).{name}", text(&home))
    }

    fn test(&mut self, case: &TestCase) -> String {
        let lines = match case.as_run() {
            Some((input, status)) => {
                let expected = format!("({status}, {})", text(&case.expected.printed));
                vec![self.equal(&format!("run_script({})", text(input)), &expected)]
            }
            None => self.call(case),
        };
        let fixture = match self.is_pytest {
            false => "self",
            true if case.asserts_output() && case.signature.script.is_none() => "capsys",
            true => "",
        };
        format!("def test_{}({fixture}):\n{}", case.name, prefixed("    ", lines))
    }

    fn call(&mut self, case: &TestCase) -> Vec<String> {
        let (signature, expected, mut lines) = (case.signature, &case.expected, Vec::new());
        let (mut arguments, mut names) = (Vec::new(), Vec::new());
        for (at, (parameter, value)) in signature.parameters.iter().zip(&case.arguments).enumerate() {
            let (is_receiver, mut spelled) = (signature.has_receiver && at == 0, self.value(value));
            let is_taken = [&*signature.name, "self", "result"].contains(&&*parameter.name);
            names.push(if is_receiver {
                "subject".into()
            } else {
                parameter.name.clone() + if is_taken { "_" } else { "" }
            });
            if is_receiver || expected.changed.iter().any(|it| it.0 == at) {
                lines.push(format!("{} = {spelled}", names[at]));
                spelled = names[at].clone();
            }
            if !is_receiver {
                arguments.push(if parameter.is_keyword { format!("{}={spelled}", parameter.name) } else { spelled });
            }
        }
        let callee = if signature.has_receiver {
            format!("subject.{}", signature.name)
        } else {
            self.own(&signature.qualified_name())
        };
        let mut calling = self.ending(format!("{callee}({})", arguments.join(", ")), &expected.ending);
        let prints = case.asserts_output();
        if prints && !self.is_pytest {
            self.import("contextlib", "");
            self.import("io", "");
            lines.push("with contextlib.redirect_stdout(io.StringIO()) as output:".into());
            calling.iter_mut().for_each(|line| line.insert_str(0, "    "));
        }
        lines.extend(calling);
        for (at, value) in &expected.changed {
            lines.extend(self.check(&names[*at], value));
        }
        if prints {
            let output = if self.is_pytest { "capsys.readouterr().out" } else { "output.getvalue()" };
            lines.push(self.equal(output, &text(&expected.printed)));
        }
        lines
    }

    fn ending(&mut self, call: String, ending: &Ending) -> Vec<String> {
        let (kind, message) = match ending {
            Ending::Returned(Value::Tagged(tag, items)) if tag == "iterator" => {
                return self.ending(format!("list({call})"), &Ending::Returned(Value::List(items.clone())));
            }
            Ending::Returned(value) if self.check("", value).len() == 1 => return self.check(&call, value),
            Ending::Returned(value) => return [vec![format!("result = {call}")], self.check("result", value)].concat(),
            Ending::Raised { kind, message } => (kind, message),
        };
        let call = if kind.starts_with('*') { format!("list({call})") } else { call };
        let class = match kind.trim_start_matches('*').split_once(':') {
            Some((module, name)) if module == self.home => self.own(name),
            Some((module, name)) => {
                self.import(module, "");
                format!("{module}.{name}")
            }
            None => kind.trim_start_matches('*').into(),
        };
        let escape = |it: char| if r"\.^$*+?{}[]|()".contains(it) { format!("\\{it}") } else { it.into() };
        let pattern = text(&message.chars().map(escape).collect::<String>());
        if self.is_pytest {
            self.import("pytest", "");
        }
        let head = match (self.is_pytest, message.is_empty()) {
            (true, true) => format!("pytest.raises({class})"),
            (true, false) => format!("pytest.raises({class}, match={pattern})"),
            (false, true) => format!("self.assertRaises({class})"),
            (false, false) => format!("self.assertRaisesRegex({class}, {pattern})"),
        };
        vec![format!("with {head}:"), format!("    {call}")]
    }

    fn equal(&self, actual: &str, expected: &str) -> String {
        let is_singleton = ["None", "True", "False"].contains(&expected);
        match self.is_pytest {
            true => format!("assert {actual} {} {expected}", if is_singleton { "is" } else { "==" }),
            false => format!("self.assert{}({actual}, {expected})", if is_singleton { "Is" } else { "Equal" }),
        }
    }

    /// What can't be compared whole is compared a part at a time.
    fn check(&mut self, actual: &str, expected: &Value) -> Vec<String> {
        let is_odd = |it: &Value| matches!(it, Value::Other(..) | Value::Record(..)) || *it == Value::Float(f64::NAN);
        let parts: Vec<(String, &Value)> = match expected {
            _ if !expected.holds(&is_odd) => {
                let spelled = self.value(expected);
                return vec![self.equal(actual, &spelled)];
            }
            Value::Float(_) => return vec![self.equal(&format!("repr({actual})"), "\"nan\"")],
            Value::Other(kind, shown) if shown.is_empty() => {
                return vec![self.equal(&format!("type({actual}).__name__"), &text(kind))];
            }
            Value::Other(_, shown) => return vec![self.equal(&format!("repr({actual})"), &text(shown))],
            Value::Record(_, fields) => {
                fields.iter().map(|(name, value)| (format!("{actual}.{name}"), value)).collect()
            }
            Value::Tagged(tag, items) if tag != "tuple" => {
                return vec![self.equal(&format!("len({actual})"), &items.len().to_string())];
            }
            _ => expected.parts().into_iter().enumerate().map(|(at, it)| (format!("{actual}[{at}]"), it)).collect(),
        };
        let length = (!matches!(expected, Value::Record(..)))
            .then(|| self.equal(&format!("len({actual})"), &parts.len().to_string()));
        length.into_iter().chain(parts.iter().flat_map(|(part, value)| self.check(part, value))).collect()
    }

    fn value(&mut self, value: &Value) -> String {
        let mut items = || listed(value.parts(), |it| self.value(it));
        match value {
            Value::Null | Value::Other(..) => "None".into(),
            Value::Bool(value) => if *value { "True" } else { "False" }.into(),
            Value::Integer(value) => value.to_string(),
            Value::Float(value) if value.is_finite() => format!("{value:?}"),
            Value::Float(value) => format!("float(\"{}\")", value.to_string().to_lowercase()),
            Value::Character(value) => text(&value.to_string()),
            Value::Text(value) => text(value),
            Value::List(_) => format!("[{}]", items()),
            _ if let Some(name) = value.as_member() => self.own(name),
            _ if let Some(expression) = value.as_sample() => expression.into(),
            Value::Tagged(tag, parts) => match tag.as_str() {
                "tuple" => format!("({}{})", items(), if parts.len() == 1 { "," } else { "" }),
                "set" if !parts.is_empty() => format!("{{{}}}", items()),
                "map" => {
                    let entry =
                        |pair: &Value| pair.parts().into_iter().map(|it| self.value(it)).collect::<Vec<_>>().join(": ");
                    format!("{{{}}}", listed(parts, entry))
                }
                "bytes" => {
                    let byte = |it: &Value| if let Value::Integer(it) = it { *it as u8 as char } else { '?' };
                    format!("b{}", text(&parts.iter().map(byte).collect::<String>()))
                }
                _ => format!("{tag}([{}])", items()),
            },
            Value::Record(class, fields) => {
                format!(
                    "{}({})",
                    self.own(class),
                    listed(fields, |(name, value)| format!("{name}={}", self.value(value)))
                )
            }
        }
    }
}
