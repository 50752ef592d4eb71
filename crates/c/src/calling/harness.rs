//! The program that calls a file's functions. It includes the file, so that it reaches static ones too.

use std::fs;
use std::path::Path;

use anyhow::Result;
use glasstest_model::{Domain, Harness, HarnessRequest, Role, Signature, Type, listed, prefixed};

use super::plain_spelling;
use super::signatures::{SPARE_BYTES, is_byte, is_text, is_writable, pointee};
use crate::project;

/// They turn undefined behaviour into a crash. A compiler that lacks them builds without.
const SANITIZERS: &str = "-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all";

pub fn of(request: &HarnessRequest) -> Result<Harness> {
    let (folder, path) = (request.folder, Path::new(&request.source.path));
    let case = |(at, (signature, precondition)): (usize, &(Signature, Option<String>))| {
        format!("    case {at}: {{\n{}    }} break;\n", prefixed("        ", call(signature, precondition.as_deref())))
    };
    let program = format!(
        "#define main glasstest_own_main\n#include \"../{}\"\n#undef main\n#include <limits.h>\n#include <stdint.h>\n{}\n\
         static void glasstest_wire_call(int function) {{\n    switch (function) {{\n{}    }}\n}}\n",
        request.source.path,
        include_str!("../../../../runtimes/c/caller.h"),
        request.functions.iter().enumerate().map(case).collect::<String>()
    );
    let near =
        path.ancestors().skip(1).flat_map(|it| ["", "include", "src"].map(|name| Path::new(".").join(it).join(name)));
    let folders: Vec<_> =
        near.filter(|it| request.root.join(it).is_dir()).map(|it| format!("-I{}", it.display())).collect();
    let folders = shlex::try_join(folders.iter().map(String::as_str))?;
    let others = neighbours(request.root, path);
    // The files beside it are compiled only if it needs something from them.
    let build = format!(
        r#"compile() {{ ${{CC:-cc}} -w -ffunction-sections -fdata-sections {folders} $CPPFLAGS $CFLAGS $checks "$@"; }}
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

/// Arguments have names of their own, since a parameter's may hide the function's.
fn call(signature: &Signature, precondition: Option<&str>) -> Vec<String> {
    let (mut lines, mut after, mut named) = (Vec::new(), Vec::new(), String::new());
    for (at, parameter) in signature.parameters.iter().enumerate() {
        let (name, length) = (format!("glasstest_{at}"), format!("glasstest_length_{at}"));
        let spelling = plain_spelling(&parameter.declared).replace("void", "uint8_t");
        named += &format!("{spelling} {} = {name}; ", parameter.name);
        let Some(item) = pointee(&parameter.declared) else {
            lines.push(format!("{spelling} {name} = {};", read(&parameter.declared)));
            continue;
        };
        let item = if *item == Type::Nothing { &Type::Integer { bits: Some(8), signed: false } } else { item };
        let each = format!("for (size_t at = 0; at < {length}; at++)");
        let shown = if is_text(&parameter.domain) {
            let has_length = signature.parameters.iter().any(|it| it.domain == Domain::LengthOf(at));
            let spare = if is_writable(parameter) && !has_length { SPARE_BYTES } else { 0 };
            lines.push(format!("{spelling} {name} = glasstest_wire_text({spare});"));
            format!("glasstest_wire_write_text({name});")
        } else {
            lines.push(format!("size_t {length}; {spelling} {name} = glasstest_wire_list(sizeof *{name}, &{length});"));
            lines.push(format!("{each} {name}[at] = {};", read(item)));
            format!("{} {each} {}", reply(&format!("\" l%zu\", {length}")), write(item, &format!("{name}[at]")))
        };
        after.extend(
            is_writable(parameter).then(|| format!("if ({name}) {{ {} {shown} }}", reply(&format!("\" i{at}\"")))),
        );
    }
    lines.extend(precondition.map(|it| format!("{{ {named}if (!({it})) {{ {} break; }} }}", reply("\"rejected\""))));
    let argument = |(at, parameter): (usize, &glasstest_model::Parameter)| {
        format!("{}glasstest_{at}", if pointee(&parameter.declared).is_some() { "(void *)" } else { "" })
    };
    let call = format!("({})({})", signature.name, listed(signature.parameters.iter().enumerate(), argument));
    lines.push(match &signature.returns {
        Type::Nothing => format!("{call}; {}", reply("\"returned n\"")),
        returns => {
            let spelling = if pointee(returns).is_some() { "const void *".into() } else { plain_spelling(returns) };
            format!("{spelling} result = {call}; {} {}", reply("\"returned\""), write(returns, "result"))
        }
    });
    lines.extend(after);
    lines
}
