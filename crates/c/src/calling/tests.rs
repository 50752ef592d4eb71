//! Writes a program of tests that use `assert`.

use glasstest_model::{Domain, Ending, Script, Suite, TestCase, Type, Value, listed, prefixed, quoted};

use super::records;
use super::signatures::{SPARE_BYTES, is_byte, is_writable, item_spelling, pointee};

const CAPTURE: &str = r#"#include <stdio.h>
#include <unistd.h>

static FILE *captured;
static int usual_output;

static void start_capture(void) {
    fflush(stdout);
    captured = tmpfile();
    usual_output = dup(STDOUT_FILENO);
    dup2(fileno(captured), STDOUT_FILENO);
}

static const char *end_capture(void) {
    static char printed[4096];
    fflush(stdout);
    dup2(usual_output, STDOUT_FILENO);
    close(usual_output);
    rewind(captured);
    printed[fread(printed, 1, sizeof printed - 1, captured)] = 0;
    fclose(captured);
    return printed;
}
"#;

const RUN_MAIN: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char printed_by_main[4096];

/* Runs the program in a process of its own, and gives its exit status. */
static int run_main(const char *input) {
    FILE *given = tmpfile(), *output = tmpfile();
    int status;
    fputs(input, given);
    rewind(given);
    fflush(stdout);
    if (fork() == 0) {
        dup2(fileno(given), STDIN_FILENO);
        dup2(fileno(output), STDOUT_FILENO);
        CALL
    }
    wait(&status);
    rewind(output);
    printed_by_main[fread(printed_by_main, 1, sizeof printed_by_main - 1, output)] = 0;
    fclose(given);
    fclose(output);
    assert(WIFEXITED(status));
    return WEXITSTATUS(status);
}
"#;

fn runner(suite: &Suite) -> Option<String> {
    let signature = suite.script()?;
    let arguments = if signature.script?.takes_arguments { "1, (char *[]){\"program\", NULL}" } else { "" };
    let call = format!("main_of_the_source({arguments})");
    let call = if signature.returns == Type::Nothing {
        format!("{call};\n        exit(0);")
    } else {
        format!("exit({call});")
    };
    Some(RUN_MAIN.replace("CALL", &call))
}

pub fn write(suite: &Suite) -> String {
    let tests: String = suite
        .cases
        .iter()
        .map(|it| format!("\nstatic void test_{}(void) {{\n{}}}\n", it.name, prefixed("    ", test(it))))
        .collect();
    let needs = |words: &[&str], header| if words.iter().any(|it| tests.contains(it)) { header } else { "" };
    format!(
        "/*\n{} * It includes the source, so build it alone, with any files that the source needs.\n */\n\n\
         #define main main_of_the_source\n#include \"{}\"\n#undef main\n\n#undef NDEBUG\n#include <assert.h>\n{}{}#include <string.h>\n{}{}{tests}\n\
         int main(void) {{\n{}    return 0;\n}}\n",
        prefixed(" * ", suite.preface),
        suite.way_to_source(),
        needs(&["NAN", "INFINITY", "isnan("], "#include <math.h>\n"),
        needs(&["int8_t ", "int16_t ", "int32_t ", "int64_t "], "#include <stdint.h>\n"),
        needs(&["start_capture();"], CAPTURE),
        runner(suite).unwrap_or_default(),
        prefixed("    test_", suite.cases.iter().map(|it| format!("{}();", it.name))),
    )
}

fn test(case: &TestCase) -> Vec<String> {
    let (signature, expected) = (case.signature, &case.expected);
    if let Some((input, status)) = case.as_run() {
        // Only under its own name does a `main` that runs off its end give 0.
        let has_status = status != 0 || matches!(signature.script, Some(Script { ends_by_returning: true, .. }));
        let run = format!("run_main({})", text(input));
        let run = if has_status { format!("assert({run} == {status});") } else { run + ";" };
        return vec![run, format!("assert(strcmp(printed_by_main, {}) == 0);", text(&expected.printed))];
    }
    let (mut lines, mut arguments) = (Vec::new(), Vec::new());
    for (at, (parameter, value)) in signature.parameters.iter().zip(&case.arguments).enumerate() {
        let name =
            parameter.name.clone() + if [&signature.name, "result"].contains(&&*parameter.name) { "_" } else { "" };
        let (item, is_plain_text) = (item_spelling(parameter), item_spelling(parameter) == "char");
        let declaration = match value {
            Value::Text(_) if is_plain_text && !is_writable(parameter) => None,
            Value::Text(value) => {
                let has_length = signature.parameters.iter().any(|it| it.domain == Domain::LengthOf(at));
                let size = (is_writable(parameter) && !has_length).then(|| (value.len() + 1 + SPARE_BYTES).to_string());
                Some(format!("{item} {name}[{}] = {};", size.unwrap_or_default(), text(value)))
            }
            Value::List(items) if items.is_empty() => Some(format!("{item} {name}[1] = {{0}};")),
            Value::Record(..) => Some(format!("{item} {name} = {};", initialiser(value, &parameter.domain))),
            Value::List(items) if let Some((_, record)) = records::of(&parameter.domain) => {
                Some(format!("{item} {name}[] = {{{}}};", listed(items, |it| initialiser(it, record))))
            }
            Value::List(items) => {
                let declared = pointee(&parameter.declared).unwrap_or(&Type::Unknown);
                Some(format!("{item} {name}[] = {{{}}};", listed(items, |it| spell(it, declared))))
            }
            _ => None,
        };
        let is_pointed_at = matches!(value, Value::Record(..)) && pointee(&parameter.declared).is_some();
        let name = if is_pointed_at { format!("&{name}") } else { name };
        arguments.push(if declaration.is_some() { name } else { spell(value, &parameter.declared) });
        lines.extend(declaration);
    }
    let (call, prints) = (format!("{}({})", signature.name, arguments.join(", ")), case.asserts_output());
    lines.extend(prints.then(|| "start_capture();".into()));
    match (&expected.ending, &signature.returned_record) {
        (Ending::Returned(value), Some(record @ Domain::Record(name, _))) => {
            lines.push(format!("{name} result = {call};"));
            lines.extend(check_parts("result", value, record));
        }
        (Ending::Returned(value), _) if signature.returns != Type::Nothing => {
            lines.push(check(&call, value, &signature.returns))
        }
        _ => lines.push(call + ";"),
    }
    lines.extend(prints.then(|| format!("assert(strcmp(end_capture(), {}) == 0);", text(&expected.printed))));
    for (at, value) in &expected.changed {
        let (name, declared) = (&arguments[*at], &signature.parameters[*at].declared);
        let item = pointee(declared).unwrap_or(&Type::Unknown);
        match value {
            _ if let Some((_, record)) = records::of(&signature.parameters[*at].domain) => {
                let list = Domain::list(record.clone());
                let domain = if let Value::List(_) = value { &list } else { record };
                lines.extend(check_parts(name.trim_start_matches('&'), value, domain))
            }
            Value::List(items) => {
                lines.extend(items.iter().enumerate().map(|(at, it)| check(&format!("{name}[{at}]"), it, item)))
            }
            Value::Text(_) => lines.push(check(name, value, declared)),
            _ => {}
        }
    }
    lines
}

/// For a struct, or a part of one.
fn initialiser(value: &Value, domain: &Domain) -> String {
    match (value, records::of(domain).filter(|_| matches!(value, Value::Record(..))).map_or(domain, |it| it.1)) {
        (Value::Record(_, fields), domain) => {
            let field =
                |(it, domain): (&(String, Value), &Domain)| format!(".{} = {}", it.0, initialiser(&it.1, domain));
            format!("{{{}}}", listed(fields.iter().zip(domain.parts()), field))
        }
        (Value::List(items), Domain::List { item, .. }) => format!("{{{}}}", listed(items, |it| initialiser(it, item))),
        _ => spell(value, &records::type_of(domain)),
    }
}

fn check_parts(actual: &str, expected: &Value, domain: &Domain) -> Vec<String> {
    let places: Vec<String> = match expected {
        Value::Record(_, fields) => fields.iter().map(|it| format!("{actual}.{}", it.0)).collect(),
        Value::List(items) => (0..items.len()).map(|at| format!("{actual}[{at}]")).collect(),
        _ => return vec![check(actual, expected, &records::type_of(domain))],
    };
    let parts = expected.parts().into_iter().zip(domain.parts().into_iter().cycle());
    places.iter().zip(parts).flat_map(|(place, it)| check_parts(place, it.0, it.1)).collect()
}

fn check(actual: &str, expected: &Value, declared: &Type) -> String {
    match expected {
        Value::Text(value) => {
            let is_unsigned = matches!(pointee(declared), Some(Type::Integer { signed: false, .. }));
            format!(
                "assert(strcmp({}{actual}, {}) == 0);",
                if is_unsigned { "(const char *)" } else { "" },
                text(value)
            )
        }
        Value::Other(..) => format!("assert({actual} != NULL);"),
        Value::Bool(value) => format!("assert({}{actual});", if *value { "" } else { "!" }),
        Value::Float(value) if value.is_nan() => format!("assert(isnan({actual}));"),
        _ => format!("assert({actual} == {});", spell(expected, declared)),
    }
}

/// Octal escapes end after three digits, and `?` could start a trigraph.
fn text(value: &str) -> String {
    quoted(value, |it| it.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect()).replace("??", "?\\?")
}

fn spell(value: &Value, declared: &Type) -> String {
    match *value {
        Value::Bool(value) => u8::from(value).to_string(),
        Value::Integer(code @ 0x20..0x7f)
            if is_byte(declared)
                && !b"'\\".contains(&(code as u8))
                && matches!(declared, Type::Integer { signed: true, .. }) =>
        {
            format!("'{}'", code as u8 as char)
        }
        Value::Integer(value) if value == i64::MIN.into() => format!("({} - 1)", value + 1),
        Value::Integer(value) if value > i64::MAX.into() => format!("{value}u"),
        Value::Integer(value) => value.to_string(),
        Value::Float(value) if !value.is_finite() => value.to_string().replace("inf", "INFINITY").replace("NaN", "NAN"),
        Value::Float(value) if *declared == (Type::Float { bits: 32 }) => format!("{:?}f", value as f32),
        Value::Float(value) => format!("{value:?}"),
        Value::Text(ref value) => text(value),
        _ => "NULL".into(),
    }
}
