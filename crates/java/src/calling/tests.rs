//! Writes tests for JUnit 5.

use std::collections::BTreeSet;
use std::path::Path;

use glasstest_model::{Ending, Suite, TestCase, Type, Value, is_in_word, listed, prefixed, quoted};

use super::signatures::erased;
use crate::syntax;

const CALL_PRIVATE: &str = r#"private static Object callPrivate(java.lang.reflect.Method method, Object subject, Object... given) throws Throwable {
    method.setAccessible(true);
    try {
        return method.invoke(subject, given);
    } catch (java.lang.reflect.InvocationTargetException failure) {
        throw failure.getCause();
    }
}"#;

const CAPTURE: &str = r#"private static String printedBy(Executable action) throws Throwable {
    java.io.PrintStream usual = System.out;
    java.io.ByteArrayOutputStream printed = new java.io.ByteArrayOutputStream();
    System.setOut(new java.io.PrintStream(printed, true, "UTF-8"));
    try {
        action.execute();
    } finally {
        System.setOut(usual);
    }
    return printed.toString("UTF-8");
}"#;

const RUN_PROGRAM: &str = r#"private static void assertRuns(Class<?> program, String input, int status, String printed) throws Exception {
    String runtime = System.getProperty("java.home") + "/bin/java";
    String classes = java.nio.file.Paths.get(program.getProtectionDomain().getCodeSource().getLocation().toURI())
        + java.io.File.pathSeparator + System.getProperty("java.class.path");
    java.nio.file.Path given = java.nio.file.Files.writeString(java.nio.file.Files.createTempFile("input", ""), input);
    try {
        Process process = new ProcessBuilder(runtime, "-Dfile.encoding=UTF-8", "-cp", classes, program.getName())
            .redirectInput(given.toFile()).redirectError(ProcessBuilder.Redirect.DISCARD).start();
        assertEquals(printed, new String(process.getInputStream().readAllBytes(), "UTF-8"));
        assertEquals(status, process.waitFor());
    } finally {
        java.nio.file.Files.delete(given);
    }
}"#;

/// What JUnit 4 lacks, or has only from 4.13, by the text that shows a need for it.
const FOR_JUNIT_4: [(&str, &str); 5] = [
    (
        "assertThrows(",
        r#"private static Throwable assertThrows(Class<?> expected, Executable action) throws Throwable {
    try {
        action.execute();
    } catch (Throwable thrown) {
        if (expected.isInstance(thrown)) {
            return thrown;
        }
        throw thrown;
    }
    throw new AssertionError("no " + expected.getName() + " was thrown");
}"#,
    ),
    (
        "assertDoesNotThrow(",
        "private static void assertDoesNotThrow(Executable action) throws Throwable {\n    action.execute();\n}",
    ),
    // Its own overloads want a tolerance for floating-point numbers.
    (
        "assertEquals(",
        "private static void assertEquals(Object expected, Object actual) {\n    \
         org.junit.Assert.assertEquals(expected, actual);\n}",
    ),
    (
        "assertArrayEquals(",
        "private static void assertArrayEquals(Object expected, Object actual) {\n    \
         org.junit.Assert.assertArrayEquals(new Object[] {expected}, new Object[] {actual});\n}",
    ),
    ("Executable action", "private interface Executable {\n    void execute() throws Throwable;\n}"),
];

pub fn write(suite: &Suite) -> String {
    let package = syntax::package_of(&suite.source.text).replace('/', ".");
    let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let named = suite.destination.map(stem).filter(|it| it.chars().all(is_in_word));
    let class = named.unwrap_or_else(|| stem(suite.source.path.as_ref()) + "GeneratedTest");
    let (api, asserting, access, own) = match suite.framework {
        "junit4" => ("org.junit", "Assert", "public ", &FOR_JUNIT_4[..]),
        _ => ("org.junit.jupiter.api", "Assertions", "", &[][..]),
    };
    let mut members: Vec<String> = suite.cases.iter().map(|case| test(case, &package, access)).collect();
    let helpers = [("callPrivate(", CALL_PRIVATE), ("printedBy(", CAPTURE), ("assertRuns(", RUN_PROGRAM)];
    for (name, helper) in helpers.iter().chain(own) {
        members.extend(members.iter().any(|it| it.contains(name)).then(|| helper.to_string() + "\n"));
    }
    let body = prefixed("    ", members.join("\n").lines());
    let assertions = ["ArrayEquals", "DoesNotThrow", "Equals", "False", "NotNull", "Null", "Throws", "True"];
    let is_imported = |call: &str| body.contains(call) && own.iter().all(|it| it.0 != call);
    let used = assertions.iter().filter(|it| is_imported(&format!("assert{it}(")));
    let assertions = prefixed(&format!("import static {api}.{asserting}.assert"), used.map(|it| format!("{it};")));
    let executable = is_imported("Executable action").then(|| format!("{api}.function.Executable;"));
    let lists = ["ArrayList", "Arrays", "Collection", "List"].into_iter();
    let used = lists.filter(|it| body.contains(&format!("{it}<")) || body.contains(&format!("{it}.")));
    let lists: BTreeSet<_> =
        used.map(|it| format!("java.util.{it};")).chain([format!("{api}.Test;")]).chain(executable).collect();
    let package = if package.is_empty() { package } else { format!("package {package};\n\n") };
    format!(
        "{}\n{package}{assertions}\n{}\n{access}class {class} {{\n{body}}}\n",
        prefixed("// ", suite.preface),
        prefixed("import ", lists)
    )
}

fn test(case: &TestCase, package: &str, access: &str) -> String {
    let lines = match case.as_run() {
        Some((input, status)) => {
            let (class, printed) = (&case.signature.owner, text(&case.expected.printed));
            vec![format!("assertRuns({class}.class, {}, {status}, {printed});", text(input))]
        }
        None => call(case, package),
    };
    format!("@Test\n{access}void {}() throws Throwable {{\n{}}}\n", case.name, prefixed("    ", lines))
}

fn call(case: &TestCase, package: &str) -> Vec<String> {
    let (signature, expected, mut lines) = (case.signature, &case.expected, Vec::new());
    let mut arguments = Vec::new();
    for (at, (parameter, value)) in signature.parameters.iter().zip(&case.arguments).enumerate() {
        let spelled = argument(value, &parameter.spelling);
        if signature.has_receiver && at == 0 || expected.changed.iter().any(|it| it.0 == at) {
            lines.push(format!("{} {} = {spelled};", parameter.spelling, parameter.name));
            arguments.push(parameter.name.clone());
        } else {
            arguments.push(spelled);
        }
    }
    let first = usize::from(signature.has_receiver);
    let call = if signature.is_private {
        let class = |spelling: &str| format!(", {}.class", spelling.split('<').next().unwrap_or(spelling));
        let types: String = signature.parameters[first..].iter().map(|it| class(&it.spelling)).collect();
        let given = if signature.has_receiver {
            arguments.join(", ")
        } else {
            format!("null, new Object[] {{{}}}", arguments.join(", "))
        };
        format!("callPrivate({}.class.getDeclaredMethod(\"{}\"{types}), {given})", signature.owner, signature.name)
    } else {
        let through = if signature.has_receiver { &arguments[0] } else { &signature.owner };
        format!("{through}.{}({})", signature.name, arguments[first..].join(", "))
    };
    let local =
        |name: &str| name.trim_start_matches("java.lang.").trim_start_matches(&format!("{package}.")).to_string();
    let has_more = !expected.changed.is_empty() || case.asserts_output();
    let calling = match &expected.ending {
        Ending::Returned(_) if signature.returns == Type::Nothing && has_more => vec![format!("{call};")],
        Ending::Returned(_) if signature.returns == Type::Nothing => vec![format!("assertDoesNotThrow(() -> {call});")],
        Ending::Returned(value) => {
            let is_boxed = signature.is_private || matches!(signature.returns, Type::Named(_));
            vec![check(&call, value, is_boxed, &local)]
        }
        Ending::Raised { kind, message } => {
            let throws = format!("assertThrows({}.class, () -> {call})", local(kind));
            // The JVM's own messages change from one version to the next.
            match message.is_empty() || super::FAULTS.iter().any(|it| kind.ends_with(it)) {
                true => vec![throws + ";"],
                false => vec![
                    format!("Throwable thrown = {throws};"),
                    format!("assertEquals({}, thrown.getMessage());", text(message)),
                ],
            }
        }
    };
    if !case.asserts_output() {
        lines.extend(calling);
    } else {
        lines.push("String printed = printedBy(() -> {".into());
        lines.extend(calling.iter().map(|line| format!("    {line}")));
        lines.extend(["});".into(), format!("assertEquals({}, printed);", text(&expected.printed))]);
    }
    lines.extend(expected.changed.iter().map(|(at, value)| check(&arguments[*at], value, false, &local)));
    lines
}

/// `is_boxed` says that the compiler may not know the type of `actual`.
fn check(actual: &str, expected: &Value, is_boxed: bool, local: &dyn Fn(&str) -> String) -> String {
    let cast = |to: &str| if is_boxed { format!("({to}) {actual}") } else { actual.into() };
    match expected {
        Value::Null => format!("assertNull({actual});"),
        Value::Bool(value) => format!("assert{}({});", if *value { "True" } else { "False" }, cast("Boolean")),
        Value::Other(_, shown) if !shown.is_empty() => format!("assertEquals({}, {}.toString());", text(shown), actual),
        _ if !expected.is_literal() => format!("assertNotNull({actual});"),
        Value::Tagged(tag, _) if tag.ends_with("[]") => {
            format!("assertArrayEquals({}, {});", result(expected, local), cast(&local(tag)))
        }
        Value::List(items) if expected.holds(&|it| matches!(it, Value::Tagged(tag, _) if tag.ends_with("[]"))) => {
            format!("assertEquals({}, ((List<?>) {actual}).size());", items.len())
        }
        _ => format!("assertEquals({}, {});", result(expected, local), cast("Object")),
    }
}

fn result(value: &Value, local: &dyn Fn(&str) -> String) -> String {
    let items = || listed(value.parts(), |it| result(it, local));
    match value {
        _ if let Some(name) = value.as_member() => local(name),
        Value::Tagged(tag, _) if tag.ends_with("[]") => format!("new {} {{{}}}", local(tag), items()),
        Value::Tagged(tag, number) => number.first().map_or_else(String::new, |it| argument(it, tag)),
        Value::List(items) if items[..] == [Value::Null] => "Arrays.asList((Object) null)".into(),
        Value::List(_) => format!("Arrays.asList({})", items()),
        _ => argument(value, ""),
    }
}

fn text(value: &str) -> String {
    quoted(value, |it| it.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect())
}

/// It has exactly the type that is spelled, so that it picks the right overload.
fn argument(value: &Value, spelling: &str) -> String {
    let primitive = match (value, spelling.to_lowercase().as_str()) {
        (Value::Null, "") => return "null".into(),
        (Value::Null | Value::Other(..), _) => return format!("({spelling}) null"),
        (Value::Text(value), "charsequence") => return format!("(CharSequence) {}", text(value)),
        (Value::Text(value), _) => return text(value),
        (Value::Tagged(..), _) => return value.as_member().unwrap_or("null").into(),
        (Value::List(items), _) => {
            let generic = || Some(spelling.strip_suffix('>')?.split_once('<')?.1);
            return match spelling.strip_suffix("[]") {
                Some(item) => format!("new {spelling} {{{}}}", listed(items, |it| argument(it, item))),
                None => {
                    let item = generic().unwrap_or("Object");
                    let items = listed(items, |it| argument(it, &unboxed(item)));
                    format!("new ArrayList<{item}>(Arrays.asList({items}))")
                }
            };
        }
        (Value::Record(maker, fields), _) => {
            let (class, types) = maker.trim_end_matches(')').split_once('(').unwrap_or((maker, ""));
            return format!(
                "new {class}({})",
                listed(fields.iter().zip(types.split(',')), |(field, it)| argument(&field.1, it))
            );
        }
        (Value::Bool(value), _) => value.to_string(),
        (Value::Character('\''), _) => r"'\''".into(),
        (Value::Character(value), _) => {
            format!("'{}'", text(&value.to_string()).replacen('"', "", 1).strip_suffix('"').unwrap_or(""))
        }
        (Value::Integer(value), "long") => format!("{value}L"),
        (Value::Integer(value), narrow @ ("byte" | "short" | "char")) => format!("({narrow}) {value}"),
        (Value::Integer(value), _) => value.to_string(),
        (Value::Float(value), kind) => {
            let class = if kind == "float" { "Float" } else { "Double" };
            match *value {
                f64::INFINITY => format!("{class}.POSITIVE_INFINITY"),
                f64::NEG_INFINITY => format!("{class}.NEGATIVE_INFINITY"),
                _ if value.is_nan() => format!("{class}.NaN"),
                _ if kind == "float" => format!("{:?}f", *value as f32),
                _ => format!("{value:?}"),
            }
        }
    };
    if spelling.starts_with(char::is_uppercase) {
        format!("{}.valueOf({primitive})", erased(spelling))
    } else {
        primitive
    }
}

fn unboxed(spelling: &str) -> String {
    match spelling {
        "Boolean" | "Byte" | "Short" | "Integer" | "Long" | "Float" | "Double" | "Character" => spelling.to_lowercase(),
        other => other.into(),
    }
}
