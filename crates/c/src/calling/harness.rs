//! The program that calls a file's functions. It includes the file, so that it reaches static ones too.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::Result;
use glasstest_model::{Domain, Harness, HarnessRequest, Parameter, Role, Signature, Type, listed, prefixed, words_of};

use super::signatures::{SPARE_BYTES, is_byte, is_text, is_writable, pointee};
use super::{plain_spelling, records};
use crate::{last_build, project};

const WIRE: &str = include_str!("../../../../runtimes/c/caller.h");

/// They turn undefined behaviour into a crash. A compiler that lacks them builds without.
const SANITIZERS: &str = "-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all";

/// What a script says as it ends, if a `scanf` that it doesn't check may have failed and left a variable unset.
pub const UNREAD: &str = "a value was not read";

/// The source alone, but for that check.
fn script(request: &HarnessRequest) -> String {
    let text = &request.source.text;
    let is_unchecked = text.match_indices("scanf").any(|it| text[..it.0].trim_end().ends_with([';', '{', '}', ')']));
    let check = format!(
        "#include <stdio.h>\n__attribute__((destructor)) static void glasstest_check_input(void) {{\n\
         if (feof(stdin) || getc(stdin) > ' ') fputs(\"{UNREAD}\", stderr);\n}}\n"
    );
    format!("#include \"../{}\"\n{}", request.source.path, if is_unchecked { &check } else { "" })
}

fn caller(request: &HarnessRequest) -> String {
    let case = |(at, (signature, precondition)): (usize, &(Signature, Option<String>))| {
        format!("    case {at}: {{\n{}    }} break;\n", prefixed("        ", call(signature, precondition.as_deref())))
    };
    // The source may have macros with the names of the wire's variables, or of the functions that it calls.
    let code = WIRE.lines().filter(|it| !it.starts_with(['/', '#'])).flat_map(words_of);
    let names: BTreeSet<_> = code.filter(|it| it.starts_with(char::is_lowercase) && *it != "stdout").collect();
    format!(
        "#define main glasstest_own_main\n#include \"../{}\"\n{}#include <limits.h>\n#include <stdint.h>\n{WIRE}\n\
         static void glasstest_wire_call(int function) {{\n    switch (function) {{\n{}    }}\n}}\n",
        request.source.path,
        prefixed("#undef ", names),
        request.functions.iter().enumerate().map(case).collect::<String>()
    )
}

pub fn of(request: &HarnessRequest) -> Result<Harness> {
    let (folder, path) = (request.folder, Path::new(&request.source.path));
    let program = if request.script().is_some() { script(request) } else { caller(request) };
    let near =
        path.ancestors().skip(1).flat_map(|it| ["", "include", "src"].map(|name| Path::new(".").join(it).join(name)));
    let guessed = near.filter(|it| request.root.join(it).is_dir()).map(|it| format!("-I{}", it.display()));
    // The harness is not written to every standard.
    let built_with = last_build::flags_of(request.original, &request.source.path);
    let in_copy = |flag: &String| match Path::new(flag).strip_prefix(request.original) {
        Ok(path) => format!("./{}", path.display()),
        Err(_) => flag.clone(),
    };
    let built_with = built_with.iter().map(in_copy);
    let flags: Vec<_> = built_with.filter(|it| !it.starts_with("-std=") && it != "-ansi").chain(guessed).collect();
    let flags = shlex::try_join(flags.iter().map(String::as_str))?;
    let others = neighbours(request.root, path);
    // The files beside it are compiled only if it needs something from them.
    let build = format!(
        r#"compile() {{ ${{CC:-cc}} -w -ffunction-sections -fdata-sections {flags} $CPPFLAGS $CFLAGS $checks "$@"; }}
link() {{ compile {folder}/caller.o "$@" -Wl,--gc-sections $LDFLAGS $LDLIBS -lm -o {folder}/caller; }}
build() {{
  compile -c {folder}/caller.c -o {folder}/caller.o || return
  link 2> /dev/null && return
  count=0
  for file in {others}; do
    count=$((count + 1))
    compile -Dmain=glasstest_main_$count -c "$file" -o {folder}/other$count.o 2> /dev/null
  done
  ar rcs {folder}/others.a {folder}/other*.o 2> /dev/null && link {folder}/others.a || link
}}
checks='{SANITIZERS}'
build 2> /dev/null || {{ checks=; build; }}"#,
        others = shlex::try_join(others.iter().map(String::as_str))?
    );
    let options = "detect_leaks=0:symbolize=0:allocator_may_return_null=1:print_legend=0";
    Ok(Harness {
        appendix: String::new(),
        files: vec![("caller.c".into(), program)],
        build: Some(build),
        run: format!("ASAN_OPTIONS={options} exec {folder}/caller"),
    })
}

fn neighbours(root: &Path, source: &Path) -> Vec<String> {
    let folder = source.parent().unwrap_or(Path::new(""));
    let files = fs::read_dir(root.join(folder)).into_iter().flatten().flatten().map(|it| folder.join(it.file_name()));
    let mut others: Vec<String> =
        files.filter(|it| it != source).filter_map(|it| it.to_str().map(String::from)).collect();
    others.retain(|it| it.ends_with(".c") && project::role(it) == Some(Role::Source));
    others.sort();
    others
}

fn read(declared: &Type) -> &'static str {
    if matches!(declared, Type::Float { .. }) { "glasstest_wire_float()" } else { "glasstest_wire_integer()" }
}

fn reply(format: &str) -> String {
    format!("fprintf(glasstest_wire_replies, {format});")
}

fn write(declared: &Type, value: &str) -> String {
    match declared {
        Type::Bool => reply(&format!("\" b%d\", {value}")),
        Type::Integer { signed: true, .. } => reply(&format!("\" i%lld\", (long long){value}")),
        Type::Integer { .. } => reply(&format!("\" i%llu\", (unsigned long long){value}")),
        Type::Float { .. } => format!("glasstest_wire_write_float({value});"),
        Type::Pointer(item) if is_byte(item) => format!("glasstest_wire_write_text({value});"),
        _ => reply(&format!("{value} ? \" o s s\" : \" n\"")),
    }
}

/// Code that fills a struct, or a part of one that is `depth` arrays deep. A text that is too long clears `glasstest_fits`.
fn read_into(place: &str, domain: &Domain, depth: usize) -> String {
    let skip = "glasstest_wire_skip();";
    match domain {
        Domain::Record(_, fields) => {
            let field =
                |it: &(String, Domain)| format!(" {skip} {}", read_into(&format!("{place}.{}", it.0), &it.1, depth));
            format!("{skip} {skip}{}", String::from_iter(fields.iter().map(field)))
        }
        Domain::List { item, length } => {
            let (each, place) = each_of(place, &length.unwrap_or(0).to_string(), depth);
            format!("{skip} {each} {{ {} }}", read_into(&place, item, depth + 1))
        }
        Domain::Text => format!("glasstest_fits &= glasstest_wire_field(&{place}, {place}, sizeof {place});"),
        _ => format!("{place} = {};", read(&records::type_of(domain))),
    }
}

fn write_from(place: &str, domain: &Domain, depth: usize) -> String {
    let text = |text: &str| format!("glasstest_wire_write_text(\"{text}\");");
    match domain {
        Domain::Record(name, fields) => {
            let field = |it: &(String, Domain)| text(&it.0) + &write_from(&format!("{place}.{}", it.0), &it.1, depth);
            reply(&format!("\" r{}\"", fields.len())) + &text(name) + &String::from_iter(fields.iter().map(field))
        }
        Domain::List { item, length } => write_items(place, item, &length.unwrap_or(0).to_string(), depth),
        _ => write(&records::type_of(domain), place),
    }
}

fn write_items(place: &str, item: &Domain, length: &str, depth: usize) -> String {
    let (each, place) = each_of(place, length, depth);
    format!("{} {each} {{ {} }}", reply(&format!("\" l%zu\", (size_t){length}")), write_from(&place, item, depth + 1))
}

/// The head of a loop over an array, and its item.
fn each_of(array: &str, length: &str, depth: usize) -> (String, String) {
    let at = format!("glasstest_at_{depth}");
    (format!("for (size_t {at} = 0; {at} < {length}; {at}++)"), format!("{array}[{at}]"))
}

/// The code that reads a struct, a pointer to one or an array of them, and the code that writes it back.
fn record_argument(
    parameter: &Parameter,
    [name, length]: [&str; 2],
    (spelling, record): (&str, &Domain),
) -> [String; 2] {
    let is_a_list = |it: &Domain| matches!(it, Domain::List { .. });
    if pointee(&parameter.declared).is_none() {
        return [format!("{spelling} {name} = {{0}}; {}", read_into(name, record, 0)), String::new()];
    }
    if is_a_list(&parameter.domain)
        || parameter.domain.parts().first().is_some_and(|it| is_a_list(it))
            && matches!(parameter.domain, Domain::Either(_))
    {
        let (each, item) = each_of(name, length, 0);
        let made = format!("size_t {length}; {spelling} *{name} = glasstest_wire_list(sizeof *{name}, &{length});");
        return [format!("{made} {each} {{ {} }}", read_into(&item, record, 1)), write_items(name, record, length, 0)];
    }
    let (made, only) = (format!("{spelling} *{name} = glasstest_wire_record(sizeof *{name});"), format!("(*{name})"));
    [format!("{made} if ({name}) {{ {} }}", read_into(&only, record, 0)), write_from(&only, record, 0)]
}

/// Arguments have names of their own, since a parameter's may hide the function's.
fn call(signature: &Signature, precondition: Option<&str>) -> Vec<String> {
    let (mut lines, mut after, mut named) = (vec!["int glasstest_fits = 1;".to_string()], Vec::new(), String::new());
    for (at, parameter) in signature.parameters.iter().enumerate() {
        let (name, length) = (format!("glasstest_{at}"), format!("glasstest_length_{at}"));
        let mut write_back = |shown: String| {
            after.extend(
                is_writable(parameter).then(|| format!("if ({name}) {{ {} {shown} }}", reply(&format!("\" i{at}\"")))),
            )
        };
        if let Some(record) = records::of(&parameter.domain) {
            let [reading, shown] = record_argument(parameter, [&name, &length], record);
            named += &format!("__typeof__({name}) {} = {name}; ", parameter.name);
            lines.push(reading);
            write_back(shown);
            continue;
        }
        let spelling = plain_spelling(&parameter.declared).replace("void", "uint8_t");
        named += &format!("{spelling} {} = {name}; ", parameter.name);
        let Some(item) = pointee(&parameter.declared) else {
            lines.push(format!("{spelling} {name} = {};", read(&parameter.declared)));
            continue;
        };
        let item = if *item == Type::Nothing { &Type::Integer { bits: Some(8), signed: false } } else { item };
        let (each, place) = each_of(&name, &length, 0);
        let shown = if is_text(&parameter.domain) {
            let has_length = signature.parameters.iter().any(|it| it.domain == Domain::LengthOf(at));
            let spare = if is_writable(parameter) && !has_length { SPARE_BYTES } else { 0 };
            lines.push(format!("{spelling} {name} = glasstest_wire_text({spare});"));
            format!("glasstest_wire_write_text({name});")
        } else {
            lines.push(format!("size_t {length}; {spelling} {name} = glasstest_wire_list(sizeof *{name}, &{length});"));
            lines.push(format!("{each} {place} = {};", read(item)));
            format!("{} {each} {}", reply(&format!("\" l%zu\", {length}")), write(item, &place))
        };
        write_back(shown);
    }
    let rejection = reply("\"rejected\"");
    lines.push(format!("if (!glasstest_fits) {{ {rejection} break; }}"));
    lines.extend(precondition.map(|it| format!("{{ {named}if (!({it})) {{ {rejection} break; }} }}")));
    let argument = |(at, parameter): (usize, &Parameter)| {
        format!("{}glasstest_{at}", if pointee(&parameter.declared).is_some() { "(void *)" } else { "" })
    };
    let call = format!("({})({})", signature.name, listed(signature.parameters.iter().enumerate(), argument));
    let result = "glasstest_result";
    lines.push(match &signature.returns {
        Type::Nothing => format!("{call}; {}", reply("\"returned n\"")),
        _ if let Some(record @ Domain::Record(name, _)) = &signature.returned_record => {
            format!("{name} {result} = {call}; {} {}", reply("\"returned\""), write_from(result, record, 0))
        }
        returns => {
            let spelling = if pointee(returns).is_some() { "const void *".into() } else { plain_spelling(returns) };
            format!("{spelling} {result} = {call}; {} {}", reply("\"returned\""), write(returns, result))
        }
    });
    lines.extend(after);
    lines
}
