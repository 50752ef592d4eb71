//! Evaluating and calling JavaScript functions, and writing tests of them.

mod signatures;
mod tests;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use glasstest_model::Operation::*;
use glasstest_model::{
    Calling, Domain, Evaluation, Harness, HarnessRequest, Module, Numbers, Parameter, Reading, Signature, Source,
    StandardInput, Suite, Texts, listed, nearest_tests_folder,
};

use crate::{JavaScript, project};

#[rustfmt::skip]
static EVALUATION: Evaluation = Evaluation {
    numbers: Numbers::Doubles,
    texts: Texts::OfTexts,
    has_python_sequences: false,
    values_change_in_place: false,
    words: ["&&", "||", "!", "true", "false", "null", "{}.length"],
    library: &[
        (".length", Length), ("Math.abs", Absolute), ("Math.min", Least), ("Math.max", Greatest), ("Math.floor", Floor),
        ("Math.trunc", Truncate), (".push", Append), (".charAt", Item), (".charCodeAt", Code), (".codePointAt", Code),
        (".slice", Part), (".substring", Part), (".startsWith", StartsWith), (".endsWith", EndsWith),
        (".includes", Contains), (".indexOf", IndexOf), (".split", Split), (".entries", Enumerate),
        ("parseInt", ToInteger), ("Number.parseInt", ToInteger), ("Number", ToInteger), ("Array", Blank), (".fill", Fill),
    ],
    effects: &[
        "child_process", "cluster", "net", "tls", "http", "https", "http2", "dgram", "dns", "worker_threads", "fetch",
        "XMLHttpRequest", "WebSocket", "axios", "got", "undici", "execa", "rimraf", "eval", "Function", "process.kill",
        "Deno", "Bun", "fs.write*", "fs.append*", "fs.rm*", "fs.unlink*", "fs.mk*", "fs.rename*", "fs.copy*", "fs.cp*",
        "fs.open*", "fs.truncate*", "fs.ch*", "fs.link*", "fs.symlink*", "fs.utimes*", "fs.createWriteStream", "fs.promises",
        ".writeFile*", ".appendFile*", ".unlink*", ".rmSync", ".rmdir*", ".mkdir*", ".execSync", ".execFile*", ".spawn*",
    ],
    returning_twice: &[],
    samples: &[
        "undefined", "{}", "{ a: 0 }", "{ a: {}, b: [] }", "[[], {}]", "() => 0", "1n", "Symbol()", "new Date(0)", "/a/",
        "new Map([[0, 0]])", "new Set([0])", "new Error()", "Promise.resolve()", "new Uint8Array(1)", "Object.create(null)",
        "Array(3).fill({})",
    ],
    input: StandardInput {
        signs: &["stdin", "process.stdin", "readFileSync(0", "/dev/stdin"],
        readers: &[
            ("readFileSync", Reading::Rest), ("split", Reading::Splits), ("trim", Reading::Tidies),
            ("toString", Reading::Tidies), ("toLowerCase", Reading::Tidies), ("map", Reading::Tidies),
            ("parseFloat", Reading::Tidies), ("Number", Reading::Tidies), ("parseInt", Reading::Tidies),
        ],
        cost_of_a_run: 15,
    },
};

impl Calling for JavaScript {
    fn evaluation(&self) -> &'static Evaluation {
        &EVALUATION
    }

    fn signatures(&self, source: &Source, module: &Module) -> Vec<Signature> {
        signatures::of(source, module)
    }

    fn predicate(&self, parameters: &[Parameter], expression: &str) -> String {
        format!("function holds({}) {{ return ({expression}); }}", listed(parameters, |it| it.name.clone()))
    }

    fn harness(&self, request: &HarnessRequest) -> Result<Harness> {
        let path = shlex::try_quote(&request.source.path)?;
        if request.script().is_some() {
            return Ok(Harness { run: format!("exec node ./{path}"), ..Harness::default() });
        }
        let mut classes = BTreeSet::new();
        let describe = |(signature, precondition): &(Signature, Option<String>)| {
            signature.parameters.iter().for_each(|it| classes_in(&it.domain, &mut classes));
            let call = match signature.has_receiver {
                true => format!("(subject, ...rest) => subject.{}(...rest)", signature.name),
                false => format!("(...given) => {}(...given)", signature.qualified_name()),
            };
            let names = listed(&signature.parameters, |it| it.name.clone());
            let precondition = precondition.as_ref().map_or("undefined".into(), |it| format!("({names}) => ({it})"));
            format!("{{ call: {call}, precondition: {precondition} }}")
        };
        let functions = listed(request.functions, describe);
        let offer = format!("{{ functions: [{functions}], names: {{ {} }} }}", listed(classes, |it| it));
        Ok(Harness {
            appendix: format!("\n;globalThis[Symbol.for(\"glasstest.calls\")] = {offer};\n"),
            files: vec![("caller.cjs".into(), include_str!("../../../../runtimes/javascript/caller.cjs").into())],
            build: None,
            run: format!("exec node {}/caller.cjs {path}", request.folder),
        })
    }

    fn frameworks(&self, project: &Path) -> Vec<&'static str> {
        let manifest = project::manifest(project).unwrap_or_default();
        let is_used = |name: &str| ["dependencies", "devDependencies"].iter().any(|it| manifest[it][name].is_string());
        let mut all = vec!["node:test", "vitest", "jest", "mocha"];
        all.sort_by_key(|it| !is_used(it));
        all
    }

    fn place_for_tests(&self, project: &Path, source: &Path, subject: &str) -> Option<PathBuf> {
        let name = format!("{}.test.{}", subject.replace('_', "-"), source.extension()?.display());
        Some(nearest_tests_folder(project, source).map_or(source.with_file_name(&name), |it| it.join(&name)))
    }

    fn write_tests(&self, suite: &Suite) -> Result<String> {
        tests::write(suite)
    }

    fn is_fault(&self, kind: &str, message: &str) -> bool {
        let phrases =
            ["Cannot read prop", "Cannot set prop", "is not a function", "is not iterable", "call stack size"];
        kind == "ReferenceError" || phrases.iter().any(|it| message.contains(it))
    }

    fn uncaught(&self, errors: &str) -> Option<(String, String)> {
        let line = errors.split_once("\n    at ")?.0.lines().last()?;
        let (kind, message) = line.split_once(": ").unwrap_or((line, ""));
        Some((kind.into(), message.into()))
    }
}

fn classes_in(domain: &Domain, found: &mut BTreeSet<String>) {
    if let Domain::Record(class, _) = domain {
        found.extend(Some(class.clone()).filter(|it| !it.is_empty()));
    }
    domain.parts().into_iter().for_each(|part| classes_in(part, found));
}
