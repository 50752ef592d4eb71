//! A test, added to the end of the source, that calls its functions. From there it reaches private ones too.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use glasstest_model::{Harness, HarnessRequest, Signature, listed, prefixed};

use super::forms::{Declarations, Form};
use super::signatures::callee;

const TEST: &str = "glasstest_calls::serve";
/// A file is given its flags when the first of its functions runs.
const TOUCH: &str = "#[allow(warnings, unused)]\nfn glasstest_touch() {}\n";

pub fn of(request: &HarnessRequest) -> Result<Harness> {
    let (file, mut readers, mut arms) = (Declarations::of(request.source)?, BTreeMap::new(), String::new());
    for (at, (signature, precondition)) in request.functions.iter().enumerate() {
        let forms = signature.parameters.iter().map(|it| file.form(&it.spelling)).collect::<Result<Vec<_>>>()?;
        forms.iter().for_each(|form| add_readers(form, &mut readers));
        arms += &format!("{at} => {{\n{}}}\n", prefixed("", call(signature, &forms, precondition.as_deref())));
    }
    let appendix = format!(
        "\n{TOUCH}#[cfg(test)]\n#[allow(warnings, unused)]\nmod glasstest_calls {{\nextern crate std;\nuse super::*;\n\
         use self::std::prelude::v1::{{Option, Some, None, String, Vec}};\n\
         use self::wire::{{AsDebug, AsLiteral, AsNothing}};\nmod wire {{\n{}}}\n{}\
         #[test]\nfn serve() {{\nglasstest_touch();\nwire::serve(|function, words| match function {{\n{arms}_ => None,\n}})\n}}\n}}\n",
        include_str!("../../../../runtimes/rust/caller.rs"),
        readers.into_values().collect::<String>(),
    );
    let (path, options) = (Path::new(&request.source.path), "--nocapture --test-threads=1");
    let (build, run) = match package_of(request.root, path) {
        Some(package) => {
            let inside = path.strip_prefix(&package).unwrap_or(path);
            let is_in_program = inside == Path::new("src/main.rs") || inside.starts_with("src/bin");
            let has_no_library = !request.root.join(&package).join("src/lib.rs").exists()
                && request.root.join(&package).join("src/main.rs").exists();
            let manifest = shlex::try_quote(&package.join("Cargo.toml").to_string_lossy())?.into_owned();
            let cargo = format!(
                "cargo test --quiet --manifest-path {manifest} {}",
                if is_in_program || has_no_library { "--bins" } else { "--lib" }
            );
            (format!("{cargo} --no-run"), format!("exec {cargo} {TEST} -- {options}"))
        }
        None => (compiled_alone(request, "--test")?, format!("exec {}/caller {TEST} {options}", request.folder)),
    };
    Ok(Harness { appendix, files: Vec::new(), build: Some(build), run })
}

pub fn of_script(request: &HarnessRequest) -> Result<Harness> {
    let (path, folder) = (Path::new(&request.source.path), request.folder);
    let build = match package_of(request.root, path) {
        Some(package) => {
            let manifest = shlex::try_quote(&package.join("Cargo.toml").to_string_lossy())?.into_owned();
            let source = shlex::try_quote(&format!("/{}\"", request.source.path))?.into_owned();
            // Cargo says which program it has made of each source.
            format!(
                r#"cargo build --quiet --bins --manifest-path {manifest} --message-format json-render-diagnostics > {folder}/built &&
cp "$(grep -F {source} {folder}/built | sed -n 's/.*"executable":"\([^"]*\)".*/\1/p')" {folder}/caller"#
            )
        }
        None => compiled_alone(request, "")?,
    };
    Ok(Harness { build: Some(build), run: format!("exec {folder}/caller"), ..Harness::default() })
}

/// A shell line that builds a file which is in no package.
fn compiled_alone(request: &HarnessRequest, mode: &str) -> Result<String> {
    let (source, folder) = (shlex::try_quote(&request.source.path)?, request.folder);
    let compile = |edition| {
        format!("rustc {mode} --crate-name subject --cap-lints allow --edition {edition} ./{source} -o {folder}/caller")
    };
    Ok(format!("{} 2> /dev/null || {}", compile(2021), compile(2024)))
}

/// The folder of the Cargo package that a source is in.
pub fn package_of(project: &Path, source: &Path) -> Option<PathBuf> {
    source.ancestors().skip(1).find(|it| project.join(it).join("Cargo.toml").is_file()).map(Path::to_path_buf)
}

/// The code that reads each of the file's own types, by its name.
fn add_readers(form: &Form, readers: &mut BTreeMap<String, String>) {
    form.parts().into_iter().for_each(|part| add_readers(part, readers));
    let body = match form {
        Form::Struct { fields, .. } => {
            format!(
                "words.nth(1); {}",
                form.construct(vec!["{ words.next(); wire::take(words) }".into(); fields.len()])
            )
        }
        Form::Enum { name, members } => {
            let arms: String = members.iter().map(|it| format!("\"{name}::{it}\" => {name}::{it}, ")).collect();
            format!("wire::open_tagged(words); match wire::take::<&str>(words) {{ {arms}_ => std::process::abort() }}")
        }
        _ => return,
    };
    let name = form.type_name();
    readers.insert(
        name.clone(),
        format!("impl wire::Take for {name} {{ fn take(words: &mut wire::Words) -> Self {{ {body} }} }}\n"),
    );
}

fn call(signature: &Signature, forms: &[Form], precondition: Option<&str>) -> Vec<String> {
    let shown = |name: &str| format!("(&&&wire::Seen(&{name})).shown()");
    let (mut lines, mut arguments, mut after, mut named) = (Vec::new(), Vec::new(), Vec::new(), String::new());
    for (at, (parameter, form)) in signature.parameters.iter().zip(forms).enumerate() {
        let ((held, borrow), name) = (form.held(), format!("given{at}"));
        lines.push(format!("let mut {name}: {} = wire::take(words);", held.type_name()));
        named += &format!(
            "let mut {name}: {} = wire::take(words); let {} = {borrow}{name}; ",
            held.type_name(),
            parameter.name
        );
        if borrow == "&mut " {
            lines.push(format!("let before{at} = {};", shown(&name)));
            after.push(format!("wire::note_change(&mut reply, {at}, before{at}, {});", shown(&name)));
        }
        arguments.push(format!("{borrow}{name}"));
    }
    // The precondition gets values of its own, since it may consume them.
    let check =
        precondition.map(|it| format!("{{ let words = &mut words.clone(); {named}if !({it}) {{ return None; }} }}"));
    let call = format!("super::{}({})", callee(signature), listed(arguments, |it| it));
    lines.push(format!("let mut reply = wire::ending(|| {});", shown(&call)));
    check.into_iter().chain(lines).chain(after).chain(["Some(reply)".into()]).collect()
}
