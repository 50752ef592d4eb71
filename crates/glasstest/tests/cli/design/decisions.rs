//! Decision tables.

use fastrand::Rng;

use super::{assert_refused, design, json, rows, seen, toml};
use crate::support::assert_says;

const SHIPPING: &str = "rule,member,total,then fee\nR1,yes,< 50,2\nR2,no,< 50,5\nR3,-,>= 50,0\n";

#[test]
fn every_layout_of_a_table_gives_the_same_tests() {
    let expected = "member\ttotal\tfee\tcovers\ntrue\t49\t2\tR1\nfalse\t49\t5\tR2\ntrue\t50\t0\tR3\n";
    for (name, table, options) in [
        ("t.csv", SHIPPING, &[][..]),
        ("t.csv", &format!("{SHIPPING}Total,,,7\n"), &[]),
        ("t.csv", "member,total,then fee\n,-,-\nyes,<50,2.0E+00\nno,<50,5\n-,50+,0\nSum:,,7\n", &[]),
        ("t.csv", "member,total,rule,then fee\nyes,<50,R1,2\nno,<50,R2,5\n-,50+,R3,0\n", &[]),
        ("t.csv", "member;total;fee;Notes\nY;≤ 49;2;why\nN;<50;5;\n;50+;0;\n", &["--actions", "fee"]),
        ("t.csv", "Fees,,,\n\n,R1,R2,R3\nmember,T,F,*\ntotal,<50,<50,>49\nActions\nfee,2,5,0\n", &[]),
        ("t.tsv", "Shipping\tR1\tR2\tR3\nmember\tyes\tno\t\ntotal\t<50\t<50\t>=50\naction: fee\t2\t5\t0\n", &[]),
        (
            "t.md",
            "# Fees\n\nmember | total | **then fee**\n:-|-|-:\nyes | `< 50` | 2\nno | &lt; 50 | 5\n- | \\>= 50 | 0\n\nDone.",
            &[],
        ),
        (
            "t.toml",
            "rules = [{ when = { member = true, total = '< 50' }, then.fee = 2 },\n\
          { when = { member = false, total = '<50' }, then.fee = 5 }, { when.total = '>= 50', then.fee = 0 }]",
            &[],
        ),
    ] {
        let output = design(&[(name, table)], &[options, &["--strict"]].concat()).succeeded();
        assert_eq!(output.stdout, expected, "{table}");
    }
    for format in ["csv", "tsv", "markdown"] {
        let shown = design(&[("t.csv", SHIPPING)], &["--show", "table", "--format", format]).stdout;
        assert_eq!(design(&[(&format!("t.{format}"), &shown)], &[]).stdout, expected, "{shown}");
    }
}

#[test]
fn a_last_value_of_total_is_no_row_of_totals() {
    let output = design(&[("t.csv", "loss,then pay\nslight,10\npartial,50\ntotal,100\n")], &[]);
    assert_eq!(seen(&output, &[0]), ["partial", "slight", "total"]);
}

#[test]
fn ranges_leave_gaps_at_their_own_precision() {
    let output = design(&[("t.csv", "weight,result\n0..1.5,small\n2 to 9,large\n> 9,refused\n")], &[]);
    assert_says(&output.stderr, &["no rule applies when weight is <= -0.1 or 1.6 to 1.9"]);
    assert_eq!(seen(&output, &[0]), ["0", "2", "9.1"]);
    let units = design(&[("t.csv", "weight,result\n< 2 kg,small\n>= 2 kg,large\n")], &[]);
    assert_says(&units.stderr, &["t.csv:2:1: the cells of `weight` are taken as names"]);
}

#[test]
fn impossible_inputs_are_neither_gaps_nor_overlaps() {
    let rules = "[[rules]]\nwhen.a = true\nthen = 1\n[[rules]]\nwhen.b = true\nthen = 2\n";
    assert_says(
        &toml(rules, &[]).stderr,
        &["R2 contradicts R1 when a is true and b is true", "when a is false and b is false"],
    );
    toml(&format!("constraints = ['a != b']\n{rules}"), &["--strict"]).succeeded();
    let output = toml(&format!("constraints = ['a and not b']\n{rules}"), &[]);
    assert_says(&output.stderr, &["m.toml:5:1: R2 can never apply, because of the constraint on line 1"]);
    assert_eq!(rows(&output).len(), 1);
}

#[test]
fn existing_tests_leave_only_the_rules_they_miss() {
    let files = [("t.csv", SHIPPING), ("have.csv", "total,member\n12.5,TRUE\n800,\n3,\n")];
    let output = design(&files, &["--measure", "have.csv"]);
    assert_eq!(rows(&output), [["false", "49", "5", "R2"]]);
    assert_says(&output.stderr, &["miss 1 of 3 rules:\n  R2: member is false and total is <= 49"]);
}

/// The actions of the rules that apply to an input, in order.
fn actions<'r>(rules: &[Vec<&'r str>], input: &[&str]) -> Vec<&'r str> {
    let fits = |(cell, value): (&&str, &&str)| *cell == "-" || cell.split(" or ").any(|it| it == *value);
    let mut actions: Vec<&str> =
        rules.iter().filter(|it| it[1..4].iter().zip(input).all(fits)).map(|it| it[4]).collect();
    actions.sort_unstable();
    actions
}

#[test]
fn random_tables_get_the_findings_that_trying_every_input_gives_and_collapse_to_the_same_meaning() {
    let mut random = Rng::with_seed(3);
    let inputs: Vec<[&str; 3]> =
        (0..8).map(|bits| [1, 2, 4].map(|bit| ["true", "false"][usize::from(bits & bit != 0)])).collect();
    for _ in 0..40 {
        let mut rule = |_| {
            [
                vec![""],
                (0..3).map(|_| ["true", "false", "-"][random.usize(..3)]).collect(),
                vec![["p", "q"][random.usize(..2)]],
            ]
            .concat()
        };
        let rules: Vec<Vec<&str>> = (0..4).map(&mut rule).collect();
        let table = format!("rule,a,b,c,result\n{}", rules.iter().map(|it| it.join(",") + "\n").collect::<String>());
        let found = json(design(&[("t.csv", &table)], &["--format", "json"]));
        let has = |kind: &str| found["findings"].as_array().unwrap().iter().any(|it| it["kind"] == kind);
        let somewhere = |test: fn(&[&str]) -> bool| inputs.iter().any(|it| test(&actions(&rules, it)));
        assert_eq!(has("gap"), somewhere(|it| it.is_empty()), "{table}");
        assert_eq!(has("overlap"), somewhere(|it| it.windows(2).any(|it| it[0] == it[1])), "{table}");
        assert_eq!(has("contradiction"), somewhere(|it| it.first() != it.last()), "{table}");

        let collapsed = design(&[("t.csv", &table)], &["--collapse", "--show", "table"]);
        let meaning = |rules: &[Vec<&str>], input| ["p", "q"].map(|it| actions(rules, input).contains(&it));
        assert!(inputs.iter().all(|it| meaning(&rows(&collapsed), it) == meaning(&rules, it)), "{table}");
    }
}

#[test]
fn errors_name_the_line_and_column() {
    assert_refused(
        "t.csv",
        &[
            ("a,b\nY,1\n", "t.csv:1:1: can't tell the actions from the conditions"),
            ("a,a,result\nY,N,1\n", "t.csv:1:3: each condition and action needs a heading of its own"),
            ("a,result\nelse,1\nelse,2\n", "t.csv:3:1: only one rule can be for all other cases"),
            ("a,result\n", "needs a rule"),
            ("", "can't tell"),
        ],
    );
    assert_refused("t.md", &[("No table.", "there is no table here")]);
    assert_refused(
        "m.toml",
        &[
            (
                "conditions.a = ['x']\n[[rules]]\nwhen = { a = 'y' }\nthen = 1",
                "m.toml:3:10: `a` is never \"y\"; its values are \"x\"",
            ),
            ("[[rules]]\nwhen.a = 1", "`then` is missing"),
        ],
    );
}
