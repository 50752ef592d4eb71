//! Equivalence classes, boundary values, and the expressions in their constraints.

use super::{assert_refused, design, json, rows, seen, toml};
use crate::support::{assert_fails, assert_says};

/// The valid values, a bar, and the invalid ones.
fn values(domain: &str, options: &[&str]) -> String {
    let output = toml(&format!("parameters.x = {{ {domain} }}"), options);
    let of = |result| rows(&output).iter().filter(|it| it[1] == result).map(|it| it[0]).collect::<Vec<_>>().join(",");
    format!("{}|{}", of("valid"), of("invalid"))
}

#[test]
fn each_kind_of_domain_gives_its_boundaries() {
    for (domain, expected) in [
        ("min = 1, max = 5000", "1,5000|0,5001"),
        ("min = 7, max = 7", "7|6,8"),
        ("min = 0", "0|-1"),
        ("min = 0, max = 0.30", "0.00,0.30|-0.01,0.31"),
        ("min = 10, max = 1e2, step = 5", "10,100|5,105"),
        ("max = 9_223_372_036_854_775_807", "9223372036854775807|9223372036854775808"),
        ("min = 2024-03-01, max = 2024-12-31", "2024-03-01,2024-12-31|2024-02-29,2025-01-01"),
        ("max = 9999-12-31", "9999-12-31|"),
        ("min-length = 1, max-length = 2", "a,aa|\"\",aaa"),
        ("min-length = 0, max-length = 1, optional = false", "\"\",a|aa,"),
        ("values = ['other', 'b']", "other,b|other_"),
        ("values = [2, 4], optional = true", "2,4,|5"),
        ("values = [true, false]", "true,false|"),
        ("values = ['a'], invalid = []", "a|"),
        ("min = 1, max = 9, values = [0], invalid = [5, 'five']", "1,9,0|5,five,-1,10"),
        ("classes = [{ min = 1, max = 2 }, { min = 6, max = 7 }, { min = 8, valid = false }]", "1,2,6,7|8,0,3,5"),
    ] {
        assert_eq!(values(domain, &[]), expected, "{domain}");
    }
    assert_eq!(values("min = 1, max = 5000", &["--cover", "neighbours"]), "1,2,4999,5000|-1,0,5001,5002");
    assert_eq!(values("min = 1, max = 2", &["--cover", "neighbours"]), "1,2|-1,0,3,4");
    assert_eq!(values("min = 0.0, max = 0.5", &["--cover", "classes"]), "0.2|-0.1,0.6");
    assert_eq!(
        values("min = 2030-01-01, max = 2030-01-04", &["--cover", "classes"]),
        "2030-01-02|2029-12-31,2030-01-05"
    );
}

const PAIR: &str = "[parameters]\nlow = { min = 1, max = 9 }\nhigh-end = { min = 1, max = 9 }\n";

#[test]
fn an_invalid_value_is_alone_even_if_it_must_break_a_constraint() {
    let output = toml(&format!("strength = 2\nconstraints = ['low <= high-end']\n{PAIR}"), &[]);
    let is_valid = |cell: &&str| !["0", "10"].contains(cell);
    let (valid, invalid) = rows(&output).into_iter().partition::<Vec<_>, _>(|it| it[2] == "valid");
    assert_eq!(valid.iter().map(|it| it[..2].concat()).collect::<Vec<_>>(), ["11", "19", "99"]);
    assert_eq!(invalid.iter().map(|it| it[..2].iter().copied().filter(is_valid).count()).collect::<Vec<_>>(), [1; 4]);
    assert_eq!(seen(&output, &[0]), ["0", "1", "10", "9"]);
}

#[test]
fn expressions_mean_what_they_say() {
    let parameters = "[parameters]\nn = { values = [1, 2, 3.5], invalid = [] }\n'a b' = { values = ['x'], invalid = [], optional = true }";
    for (constraint, allowed) in [
        ("n * 2 - 1 > 2 && !(n === 2)", "3.5 ,3.5 x"),
        ("not n in [1, 7 / 2] and `a b` != absent", "2 x"),
        ("n % 2 == 1 or -n < -3 AND `a b` = 'x'", "1 ,1 x,3.5 x"),
        ("n not in [2, 3.50] and `a b` < 'y'", "1 x"),
    ] {
        let output = toml(&format!("constraints = [\"{constraint}\"]\n{parameters}"), &["--strength", "2"]);
        assert_eq!(seen(&output, &[0, 1]).join(","), allowed, "{constraint}");
    }
}

#[test]
fn classes_carry_results_and_json_keeps_types() {
    let model = "[parameters]\nage = { classes = [{ max = 17, expect = { fee = 0.50 } }, { min = 18, expect = { fee = 2 } }] }\n\
                 vip = { values = [true], expect = { lounge = true }, otherwise = 'no entry' }";
    let tests = json(toml(model, &["--format", "json"]))["tests"].clone();
    assert_eq!(tests[0]["args"], serde_json::json!([17, true]));
    assert_eq!(tests[0]["expected"], serde_json::json!({"fee": 0.5, "lounge": true, "expected": "valid"}));
    assert_eq!((&tests[2]["invalid"], &tests[2]["expected"]["expected"]), (&"vip".into(), &"no entry".into()));
}

#[test]
fn existing_tests_count_only_for_what_they_can_show() {
    let measure = |table: &str, options: &[&str]| {
        design(&[("m.toml", PAIR), ("t.csv", table)], &[&["--measure", "t.csv"], options].concat())
    };
    let output = measure("low,high-end\n1,5\n-4,9\n0,10\n", &[]);
    assert_says(&output.stderr, &["miss 3 of 6 classes", "miss 7 of 8 boundaries", "t.csv:4:1: this row is ignored"]);
    assert_eq!(rows(&output).len(), 6);
    assert_eq!(rows(&measure("low,high-end\n1,5\n-4,9\n", &["--cover", "classes"])).len(), 3);
    let complete =
        measure(&toml(PAIR, &["--format", "csv", "--strength", "2"]).stdout, &["--strict", "--strength", "2"]);
    assert_eq!(rows(&complete).len(), 0);
    assert_fails(measure("low,high-end\n\"1,5\",2\n", &[]), 2, &["t.csv:2:1: `1,5` is unclear"]);
    assert_fails(
        measure("low,hihg-end\n1,2\n", &[]),
        2,
        &["needs a column headed `high-end`; the nearest are hihg-end"],
    );
}

#[test]
fn errors_name_the_line_and_column() {
    let constrained = |constraints: &str| format!("constraints = [{constraints}]\n{PAIR}");
    assert_refused(
        "m.toml",
        &[
            ("[parameters\n", "m.toml:1:12: this isn't TOML"),
            ("title = 1", "needs one of `parameters`"),
            ("[parameters]\nx = { mni = 1 }", "m.toml:2:7: `mni` is no key of `x`; the nearest are m"),
            ("[parameters]\nx = { min = 2, max = 1 }", "m.toml:2:22: this range ends before it starts"),
            ("[parameters]\nx = { min = '1' }", "m.toml:2:13: `min` must be a number"),
            ("[parameters]\nx = { min = 1, max = 2030-01-01 }", "all of numbers, of dates or of lengths"),
            ("[parameters]\nx = { max = inf }", "24 digits"),
            ("[parameters]\nx = { max-length = 1e9 }", "from 0 to 1000000"),
            ("[parameters]\nx = {}", "has no valid value"),
            ("[parameters]\nx = { min = 1, invalid = [1] }", "every valid boundary"),
            (
                "[parameters.x]\nclasses = [\n{ max = 5 },\n{ min = 5 }]",
                "m.toml:4:1: this class overlaps the one on line 3",
            ),
            (
                "[parameters]\nx = { min = 1, expect = 1 }\ny = { min = 1, expect = 2 }",
                "`x` decides `expected` already",
            ),
            (&constrained("'low < hihg'"), "m.toml:1:23: `hihg` is not defined"),
            (&constrained("'low <'"), "m.toml:1:22: expected a name or a value"),
            (&constrained("'low == \"1\"'"), "1 can't be compared with \"1\""),
            (&constrained("'low > 1',\n'low < 9'"), "the constraints on lines 1 and 2 contradict"),
            (&constrained(&format!("'{}'", "(".repeat(50_000))), "can nest 200 deep"),
            (&constrained(&format!("'{}1'", "1+".repeat(50_000))), "can nest 200 deep"),
        ],
    );
    assert_fails(toml(PAIR, &["--collapse"]), 2, &["--collapse is not for a model of parameters"]);
}
