//! Cause-effect graphs.

use super::{assert_refused, design, rows, seen, toml};
use crate::support::assert_says;

const CAUSES: &str = "[causes]\na = ''\nb = ''\nc = ''\nd = 'x < y'\n[effects]\n";

fn truths(model: &str) -> Vec<Vec<bool>> {
    rows(&toml(&format!("{CAUSES}{model}"), &[]))
        .iter()
        .map(|row| row.iter().map(|it| *it == "true").collect())
        .collect()
}

#[test]
fn each_cause_is_shown_to_decide_its_effect_both_ways() {
    type Effect = fn(&[bool]) -> bool;
    let cases: [(&str, Effect); 3] = [
        ("a and b and c and d", |it| it[0] && it[1] && it[2] && it[3]),
        ("a and (b or not c) or d", |it| it[0] && (it[1] || !it[2]) || it[3]),
        ("not (a or b) or (c and not d)", |it| !(it[0] || it[1]) || (it[2] && !it[3])),
    ];
    for (expression, effect) in cases {
        let tests = truths(&format!("e = '{expression}'"));
        assert!(tests.len() <= 6 && tests.iter().all(|it| effect(it) == it[4]), "{expression}: {tests:?}");
        for (cause, value) in (0..4).flat_map(|it| [(it, true), (it, false)]) {
            let flipped = |test: &[bool]| [&test[..cause], &[!value], &test[cause + 1..]].concat();
            assert!(
                tests.iter().any(|it| it[cause] == value && effect(&flipped(it)) != it[4]),
                "{expression}: {cause}"
            );
        }
    }
}

#[test]
fn every_test_keeps_to_the_constraints() {
    type Rule = fn(&[bool]) -> bool;
    let cases: [(&str, Rule); 5] = [
        ("exclusive = ['a', 'b', 'c']", |it| it[..3].iter().filter(|it| **it).count() <= 1),
        ("inclusive = [['a', 'b']]", |it| it[0] || it[1]),
        ("one-only = [['a', 'c'], ['b', 'd']]", |it| it[0] != it[2] && it[1] != it[3]),
        ("requires = ['a', 'b', 'd']", |it| !it[0] || (it[1] && it[3])),
        ("masks = ['f', 'e']", |it| it[4] == ((it[0] || it[1]) && !it[5])),
    ];
    for (constraint, holds) in cases {
        let tests = truths(&format!("e = 'a or b'\nf = 'c and d or a and c'\n[constraints]\n{constraint}"));
        assert!(tests.len() > 1 && tests.iter().all(|it| holds(it)), "{constraint}: {tests:?}");
    }
}

#[test]
fn what_can_never_happen_is_named() {
    let output = toml(&format!("{CAUSES}e = 'a and b'\nf = 'c'\n[constraints]\nexclusive = ['a', 'b']"), &[]);
    assert_says(
        &output.stderr,
        &["m.toml:7:1: `e` can never be true, because of the constraint on line 10", "`d` can never change an effect"],
    );
}

#[test]
fn causes_may_be_numbers_and_tests_may_exist() {
    let model = "causes = { 1 = 'one', 2 = 'two' }\neffects.70 = '1 and not 2'";
    let output = design(&[("m.toml", model), ("t.csv", "1,2\nyes,no\nno,no\n")], &["--measure", "t.csv"]);
    assert_eq!(seen(&output, &[0, 1, 2]), ["true true false"]);
    assert_says(&output.stderr, &["2 is true and decides 70"]);
}

#[test]
fn pictures_show_the_users_words_as_text() {
    let model = format!("{CAUSES}e = '(a or b) and not d'\n[constraints]\nrequires = ['a', 'c']");
    assert_says(
        &toml(&model, &["--format", "svg"]).succeeded().stdout,
        &[">x &lt; y<", ">requires<", ">any of<", ">not<"],
    );
    assert_says(
        &toml(&model, &["--show", "fishbone"]).succeeded().stdout,
        &[">x &lt; y<", ">not d<", ">a<", ">all of<"],
    );
}

#[test]
fn errors_name_the_line_and_column() {
    assert_refused(
        "m.toml",
        &[
            (&format!("{CAUSES}e = 'a and z'"), "m.toml:7:12: `z` is not defined"),
            (&format!("{CAUSES}e = 'a == b'"), "only names"),
            (&format!("{CAUSES}a = 'b'"), "`a` is defined twice"),
            (&format!("{CAUSES}g = 'e'\ne = 'a and (b or e)'"), "m.toml:8:1: `e` depends on itself"),
            (&format!("{CAUSES}e = 'a'\n[constraints]\nmasks = ['e', 'a']"), "m.toml:9:15: `a` is not an effect"),
            (
                &format!("{CAUSES}e = 'a'\n[constraints]\none-only = ['a', 'b']\nrequires = [['a', 'b'], ['b', 'a']]"),
                "lines 9 and 10 contradict",
            ),
        ],
    );
}
