//! Tables going out and coming in.

use super::{design, json, rows};
use crate::support::{Project, assert_fails, assert_says};

const AWKWARD: &str = "=Name; =1+1; @x; -2; +3; -a|b; é \"q\", *r*; t\tu\nN; -1.5; ~7\n";
const OPTIONS: [&str; 4] = ["--value-separator", ";", "--alias-separator", "^"];

#[test]
fn no_cell_of_csv_is_a_formula_and_every_format_reads_back() {
    let written = |format: &str| design(&[("m.txt", AWKWARD)], &[&OPTIONS[..], &["--format", format]].concat());
    let csv = written("csv").stdout;
    assert!(
        csv.starts_with(
            "'=Name,N\n'=1+1,-1.5\n'@x,-1.5\n-2,-1.5\n'+3,-1.5\n'-a|b,-1.5\n\"é \"\"q\"\", *r*\",-1.5\nt\\tu,-1.5\n"
        ),
        "{csv}"
    );
    assert_says(&written("markdown").stdout, &["| -a\\|b | \\~7 |", "\\*r\\*"]);
    assert_says(&written("svg").stdout, &[">é &quot;q&quot;, *r*<"]);
    assert_eq!(
        json(written("json"))["tests"][13],
        serde_json::json!({"args": ["t\tu", 7], "expected": {}, "invalid": "N", "covers": ""})
    );
    for format in ["tsv", "csv", "markdown"] {
        let (name, table) = (format!("t.{format}"), written(format).stdout);
        let again =
            design(&[("m.txt", AWKWARD), (&name, &table)], &[&OPTIONS[..], &["--strict", "--measure", &name]].concat());
        assert_eq!(rows(&again).len(), 0, "{format}");
    }
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let project = Project::new(&[("m.txt", "Town: Zürich, Bern\nSize: 1, 20\nOpen: true, false\n")]);
    let measure = |bytes: &[u8]| {
        project.write("t.csv", bytes);
        project.glasstest(&["design", "m.txt", "--measure", "t.csv"])
    };
    let clean = "Town,Size,Open\nZürich,1,true\nBern,20,true\nBern,1,false\n";
    let expected = measure(clean.as_bytes());
    assert_eq!(rows(&expected), [["Zürich", "20", "false"]]);
    assert_says(&expected.stderr, &["miss 3 of 12 combinations:\n  Town = Zürich, Size = 20\n"]);
    let wide: Vec<u8> =
        format!("\u{feff}{}", clean.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [
        wide,
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(),
        clean.replace('\n', "\r").into(),
        "sep=;\nOur tests, 2030;;;\n;;;\n;OPEN ;town;Size;Who\n;TRUE;\"Zürich\";1.0;a, b\n;;;\n;TRUE; Bern;2E+01;\n;FALSE;Bern;1\n".into(),
    ] {
        let output = measure(&saved);
        assert_eq!((&output.stdout, &output.stderr), (&expected.stdout, &expected.stderr));
    }
    assert_fails(measure(b"Town,Size,Open\nZ\xfcrich,1,true\n"), 2, &["t.csv:2:2: this isn't UTF-8"]);
}
