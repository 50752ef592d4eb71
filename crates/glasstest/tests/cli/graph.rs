//! `glasstest graph`, and the view of a function that it draws.

use std::fs;
use std::path::Path;

use glasstest_flow::view::{Level, Options, View};
use glasstest_model::{FunctionId, Graph, Language, Source};
use serde_json::{Value, json};

use crate::support::{Project, cases};

/// Each language, with its textbook sample.
const LANGUAGES: &[(&dyn Language, &str)] = &[
    (&glasstest_javascript::JavaScript, "sample.js"),
    (&glasstest_java::Java, "Sample.java"),
    (&glasstest_rust::Rust, "sample.rs"),
    (&glasstest_python::Python, "sample.py"),
    (&glasstest_c::C, "sample.c"),
];

#[track_caller]
fn graphs(project: &Project, arguments: &[&str]) -> Vec<Value> {
    let output = project.glasstest(&[&["graph", "--format", "json"], arguments].concat()).succeeded();
    serde_json::from_str::<Value>(&output.stdout).unwrap()["functions"].as_array().unwrap().clone()
}

/// As "1>2 2>3:true".
fn edges(graph: &Value, list: &str) -> String {
    let edge = |it: &Value| {
        format!("{}>{}{}", it["from"], it["to"], it["label"].as_str().map(|it| format!(":{it}")).unwrap_or_default())
    };
    graph[list].as_array().unwrap().iter().map(edge).collect::<Vec<_>>().join(" ")
}

/// The text of each node's first step.
fn texts(graph: &Value) -> Vec<&str> {
    graph["nodes"].as_array().unwrap().iter().map(|it| it["steps"][0]["text"].as_str().unwrap()).collect()
}

/// What each node's first step defines and uses.
fn accesses(graph: &Value) -> Value {
    let steps = graph["nodes"].as_array().unwrap().iter().map(|it| &it["steps"][0]);
    steps.map(|it| json!([it["defines"], it["uses"]])).collect()
}

fn nodes_that_are(graph: &Value, mark: &str) -> Vec<u64> {
    let marked = graph["nodes"].as_array().unwrap().iter().filter(|it| it[mark] == true);
    marked.map(|it| it["id"].as_u64().unwrap()).collect()
}

#[test]
fn the_same_function_has_the_same_graph_in_every_language() {
    for (_, sample) in LANGUAGES {
        let project = Project::of_case(&Path::new("textbook").join(sample));
        let at = |level| graphs(&project, &[&format!("{sample}::first_multiple"), "--level", level]).remove(0);
        // 3 is the loop's test, 6 `continue`, 8 the early return and 9 `break`.
        let by_statement = at("statement");
        assert_eq!(
            edges(&by_statement, "edges"),
            "1>2 2>3 3>10:false 3>4:true 4>5 5>7:false 5>6:true 6>3 7>9:false 7>8:true 8>11 9>10 10>11",
            "{sample}"
        );
        assert_eq!(nodes_that_are(&by_statement, "decision"), [3, 5, 7]);
        assert_eq!(nodes_that_are(&by_statement, "junction"), [3, 10, 11]);
        assert_eq!(
            edges(&at("block"), "edges"),
            "1>2 2>3 3>9:false 3>4:true 4>6:false 4>5:true 5>3 6>8:false 6>7:true 7>10 8>9 9>10"
        );
        assert_eq!(edges(&at("decision"), "edges"), "1>2 2>5:false 2>3:true 3>4:false 3>2:true 4>5:false 4>6:true 5>6");
    }
}

#[test]
fn edges_less_nodes_plus_two_is_the_complexity_at_every_level() {
    let folders = fs::read_dir(cases().join("behaviour")).unwrap().map(|it| it.unwrap().path());
    let files = folders.chain([cases().join("textbook")]).flat_map(|it| fs::read_dir(it).unwrap());
    let mut checked = 0;
    for file in files.map(|it| it.unwrap().path()) {
        let path = file.file_name().unwrap().to_str().unwrap().to_string();
        let Some((language, _)) = LANGUAGES.iter().find(|it| it.0.role(&path).is_some()) else { continue };
        let source = Source { path, text: language.decode(fs::read(&file).unwrap()).unwrap() };
        let module = language.lower(&source).unwrap();
        for (index, function) in module.functions.iter().enumerate() {
            let complexity = Graph::of(function, module.semantics).complexity() as usize;
            for level in [Level::Statement, Level::Block, Level::Decision] {
                let view = View::of(&module, FunctionId::new(index), Options { level, ..Options::default() });
                assert_eq!(view.complexity(), complexity, "{}::{} by {level:?}", source.path, function.name);
                checked += 1;
            }
        }
    }
    assert!(checked > 100 * LANGUAGES.len());
}

/// The graph of some JavaScript statements.
#[track_caller]
fn graph_of(statements: &str, options: &[&str]) -> Value {
    let project = Project::new(&[("a.js", &format!("function f(a, b) {{\n{statements}\n}}\n"))]);
    graphs(&project, &[&["a.js::f"], options].concat()).remove(0)
}

#[test]
fn parallel_edges_and_empty_loops_are_kept() {
    assert_eq!(edges(&graph_of("if (a) {}", &[]), "edges"), "1>2 2>3:false 2>3:true");
    assert_eq!(edges(&graph_of("for (;;) {}", &[]), "edges"), "1>2 2>3 3>3");
    let cases = graph_of("switch (a) { case 1: b(); case 2: break; }", &[]);
    assert_eq!(edges(&cases, "edges"), "1>2 2>3:case 1 2>4:case 2 2>5:otherwise 3>4 4>5");
}

#[test]
fn the_arms_of_an_expression_are_numbered_in_source_order() {
    let graph = graph_of("a ? (b ? a.x : a.y) : b.z;", &[]);
    let arms: Vec<_> = texts(&graph).into_iter().filter(|it| it.len() == 3).collect();
    assert_eq!(arms, ["a.x", "a.y", "b.z"]);
}

#[test]
fn the_straight_statements_of_a_macro_are_one_node() {
    let code =
        "#define SWAP(a, b) do { int t = a; a = b; b = t; } while (0)\nint f(int x, int y) { SWAP(x, y); return x; }";
    let graph = graphs(&Project::new(&[("a.c", code)]), &["a.c"]).remove(0);
    assert_eq!(texts(&graph), ["entry", "SWAP(x, y)", "return x", "exit"]);
}

#[test]
fn a_handler_counts_and_the_other_ways_out_of_a_finally_do_not() {
    let graph = graph_of("try {\nif (a) return;\n} catch (e) {\nb();\n} finally {\na();\n}\nb();", &[]);
    assert_eq!(texts(&graph), ["entry", "try", "a", "return", "catch (e)", "b()", "a()", "b()", "exit"]);
    assert_eq!(edges(&graph, "edges"), "1>2 2>3 2>5:exception 3>7:false 3>4:true 4>7 5>6 6>7 7>8 8>9");
    assert_eq!((edges(&graph, "uncounted_edges").as_str(), &graph["complexity"]), ("7>9", &json!(3)));
}

#[test]
fn definitions_and_uses_are_shown_on_request() {
    let code = "let c = a;\nfor (const d of b) c += d;\nreturn c;";
    let graph = graph_of(code, &["--data-flow"]);
    let expected =
        json!([[["a", "b"], null], [["c"], ["a"]], [["d"], ["b"]], [["c"], ["c", "d"]], [null, ["c"]], [null, null]]);
    assert_eq!(accesses(&graph), expected);
    let arms = accesses(&graph_of("a ? b.x : b.y;", &["--data-flow"]));
    assert_eq!([1, 2, 3].map(|node| arms[node][1].clone()), [json!(["a"]), json!(["b"]), json!(["b"])]);
    assert!(!graph_of(code, &[]).to_string().contains("defines"));
}

#[test]
fn calls_are_inlined_on_request_but_not_into_themselves() {
    let code = "function down(n) {\nif (n) down(n - 1);\n}\nif (down(a)) b();";
    assert_eq!(texts(&graph_of(code, &[])).last_chunk(), Some(&["down(a)", "b()", "exit"]));
    let inlined = graph_of(code, &["--inline-calls"]);
    let expected = ["call down(a)", "n", "down(n - 1)", "back from down(a)", "down(a)", "b()", "exit"];
    assert_eq!((texts(&inlined).last_chunk(), &inlined["complexity"]), (Some(&expected), &json!(3)));
}

#[test]
fn fragments_are_read_from_standard_input_with_their_own_line_numbers() {
    let fragments = [
        ("javascript", "if (a)\n  return 1;\nreturn 2;"),
        ("javascript", "sign(a) { if (a)\n  return 1;\nreturn 2; }"),
        ("typescript", "private sign(a: number): number { if (a)\n  return 1;\nreturn 2; }"),
        ("java", "if (a > 0)\n  return 1;\nreturn 2;"),
        ("java", "private static int sign(int a) { if (a > 0)\n  return 1;\nreturn 2; }"),
        ("java", "public Sign(int a) { if (a > 0)\n  return;\nb = 2; }"),
        ("rust", "if a > 0 {\n  return 1; }\n2"),
        ("rust", "pub fn sign(&self) -> i32 { if self.a > 0 {\n  return 1; }\n2 }"),
        ("python", "if a:\n  return 1\nreturn 2"),
        ("python", "\u{feff}    if a:\r\n      return 1\r\n    return 2\r\n"),
        ("c", "if (a > 0)\n  return 1;\nreturn 2;"),
        ("c", "static Number sign(Thing *a) { if (a->b > 0)\n  return ONE;\nreturn 2; }"),
    ];
    for (language, code) in fragments {
        let project = Project::new(&[("pasted.txt", code)]);
        let command = r#""$0" graph - --language "$1" --format json < pasted.txt"#;
        let output = project.plain(&["sh", "-c", command, env!("CARGO_BIN_EXE_glasstest"), language]).succeeded();
        let functions = &serde_json::from_str::<Value>(&output.stdout).unwrap()["functions"];
        assert_eq!(functions.as_array().unwrap().len(), 1, "{code}");
        assert_eq!(edges(&functions[0], "edges"), "1>2 2>4:false 2>3:true 3>5 4>5", "{code}");
        assert_eq!([1, 2, 3].map(|node| functions[0]["nodes"][node]["steps"][0]["line"].clone()), [1, 2, 3], "{code}");
        assert_eq!(&graphs(&project, &["pasted.txt", "--language", language]), functions.as_array().unwrap());
    }
}

#[test]
fn pasted_statements_need_not_declare_their_variables() {
    for (language, _) in LANGUAGES {
        let code = match language.name() {
            "python" => "total = 0\nwhile total < n:\n    total += Step.size(n, MOST)\nshow(total)\n",
            _ => "total = 0;\nwhile (total < n) {\n    total += Step.size(n, MOST); }\nshow(total);\n",
        };
        let project = Project::new(&[("pasted", code)]);
        let graph = graphs(&project, &["pasted", "--language", language.name(), "--data-flow"]).remove(0);
        let [total, both] = [json!(["total"]), json!(["total", "n"])];
        let expected = json!([[["n"], null], [total, null], [null, both], [total, both], [null, total], [null, null]]);
        assert_eq!(accesses(&graph), expected, "{}", language.name());
    }
}

#[test]
fn a_pasted_method_has_no_scope_and_inlines_its_neighbour() {
    let methods = [
        ("javascript", "a() { this.b(); }\nb() { return 1; }"),
        ("java", "void a() { b(); }\nint b() { return 1; }"),
        ("python", "    @property\n    def a(self):\n        self.b()\n    def b(self):\n        return 1\n"),
        ("c", "void a(void) { b(); }\nint b(void) { return 1; }"),
        ("rust", "fn a(&self) { self.b(); }\nfn b(&self) -> i32 { return 1; }"),
    ];
    for (language, code) in methods {
        let project = Project::new(&[("pasted", code)]);
        let graph = graphs(&project, &["pasted::a", "--language", language, "--inline-calls"]).remove(0);
        assert_eq!((&graph["scope"], texts(&graph)[2]), (&json!(""), "return 1"), "{language}");
        assert_eq!(graphs(&project, &["pasted", "--language", language]).len(), 2, "{language}");
    }
}

#[test]
fn pasted_c_needs_no_structs_and_what_cannot_be_read_is_named() {
    let fragments = [
        "for (p = list->head; p; p = p->next->next) if (p->at.x > grid[i][j].size.y) *out = p->visit(p);",
        "int f(struct node *n, Handle h) { while (n->left->key) if (h->items[0]->id) n = n->left; return 0; }",
    ];
    for code in fragments {
        let project = Project::new(&[("pasted", code)]);
        assert_eq!(graphs(&project, &["pasted", "--language", "c"])[0]["complexity"], 3, "{code}");
    }
    let project = Project::new(&[("a.c", "int good(void) { return 1; }\nint bad(void) { return 1 +; }\n")]);
    for (target, status) in [("a.c", 0), ("a.c::bad", 2)] {
        let output = project.glasstest(&["graph", target]);
        assert!(output.status == Some(status) && output.stderr.contains("not drawn: a.c:2: `bad`"), "{output:?}");
    }
}

#[test]
fn awkward_text_stays_text_in_every_format() {
    let statement = "b(\"</svg>&amp;\\\\N\u{1}\", `*${a[0] | 1}*`)";
    let shown = statement.replace('\u{1}', "\u{fffd}");
    let project = Project::new(&[("a.js", &format!("function f(a, b) {{\nwhile (a < 1 && b)\n{statement}\n}}\n"))]);
    let drawn = |format| project.glasstest(&["graph", "a.js", "--data-flow", "--format", format]).succeeded().stdout;

    project.write("a.svg", drawn("svg"));
    crate::html::walk(&project, "drawing", "a.svg", &[&shown]);
    project.write("a.dot", drawn("dot"));
    let rendered = project.plain(&["dot", "-Tjson", "a.dot"]).succeeded();
    assert_eq!(rendered.stderr, "");
    let rendered: Value = serde_json::from_str(&rendered.stdout).unwrap();
    let pieces = rendered["objects"].as_array().unwrap().iter().flat_map(|it| it["_ldraw_"].as_array().unwrap());
    assert!(pieces.clone().any(|it| it["text"] == format!("4: {shown}")), "{:?}", pieces.collect::<Vec<_>>());
    let escaped = "b(#34;#60;/svg#62;#38;amp#59;#92;#92;N\u{fffd}#34;, #96;#42;#36;{a#91;0#93; #124; 1}#42;#96;)";
    assert!(drawn("mermaid").contains(&format!("n4[\"4: {escaped}<br>use b, a\"]")), "{}", drawn("mermaid"));
}

#[test]
fn mistakes_are_named_with_their_remedies() {
    let project = Project::new(&[
        ("a.js", "function total() {\n  return () => 1;\n}\n"),
        ("bad.js", "let a;\nlet b = (;\n"),
        ("empty.ts", "export type Nothing = never;\n"),
        ("notes.txt", "a();"),
        ("Mixed.java", "while (a) b();\nvoid b() {}\n"),
    ]);
    let mistakes: [(&[&str], &str); 8] = [
        (&["a.js::totl"], "a.js has no function `totl`; the nearest are total"),
        (&["bad.js"], "bad.js:2: "),
        (&["Mixed.java"], "Mixed.java:"),
        (&["empty.ts"], "empty.ts has no function and no statement"),
        (&["gone.js"], "gone.js is not a file"),
        (&["notes.txt"], "add --language"),
        (&["-"], "add --language"),
        (&["-", "--language", "cobol"], "there is no language `cobol`"),
    ];
    for (arguments, message) in mistakes {
        let output = project.glasstest(&[&["graph"], arguments].concat());
        assert!(output.status == Some(2) && output.stderr.contains(message), "{output:?}");
    }
    assert_eq!(graphs(&project, &["a.js::2"])[0]["scope"], "total");
}
