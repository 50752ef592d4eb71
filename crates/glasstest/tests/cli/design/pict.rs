//! PICT's models and options.

use super::{design, rows, seen};
use crate::support::{Output, assert_fails, assert_says};

const THREE: &str = "A: 1, 2, 3\nB: x, y, z\nC: on, off\n";

fn pict(model: &str, options: &[&str]) -> Output {
    design(&[("m.txt", model)], options)
}

#[test]
fn the_strength_sets_what_is_combined() {
    assert!(pict(THREE, &[]).stdout.starts_with("A\tB\tC\n"));
    let count = |options: &[&str]| rows(&pict(THREE, options)).len();
    assert_eq!([count(&["--strength", "1"]), count(&[]), count(&["--strength", "max"])], [3, 9, 18]);
    assert_eq!(pict(THREE, &["--statistics"]).stdout, "combinations: 21\ntests: 9\n");
    assert_eq!(rows(&pict("A: 1, 2", &[])).len(), 2);
    assert_fails(pict(THREE, &["--strength", "4"]), 2, &["can't be more than 3"]);
    let mixed = pict("A @ 3: 1, 2\nB: 1, 2\nC: 1, 2\nD: 1, 2\n", &[]);
    assert_eq!([[0, 1, 2], [0, 1, 3], [0, 2, 3]].map(|it| seen(&mixed, &it).len()), [8; 3]);
}

#[test]
fn each_kind_of_constraint_allows_exactly_what_it_says() {
    let allowed = |constraint: &str| {
        let model = format!("N: 1, 2.0, 10\nM: <N>\nT: ab, AC, b\\\"\n{constraint}");
        seen(&pict(&model, &["--strength", "3"]), &[0, 2]).join(",")
    };
    assert_eq!(allowed("[N] >= 2; [t] = \"AB\";"), "10 ab,2.0 ab");
    assert_eq!(allowed("[N] < [M] AND [T] LIKE \"a?\" AND [T] NOT LIKE \"*c\";"), "1 ab,2.0 ab");
    assert_eq!(allowed("[N] IN {1, 10}; [T] NOT IN {\"ab\", \"ac\"};"), "1 b\\\",10 b\\\"");
    assert_eq!(allowed("if[N]=1then[T]=\"b\\\\\\\"\"\n# why\nelse[T]<\"ac\";"), "1 b\\\",10 ab,2.0 ab");
    assert_eq!(allowed("(NOT [N] > 1 AND [T] = \"ab\" OR [N] = 10 AND [T] = \"ac\");"), "1 ab,10 AC");
    let exact = pict("T: a, A\nU: 1, 2\n[T] <> \"a\";", &["--case-sensitive"]);
    assert_eq!(seen(&exact, &[0]), ["A"]);
}

#[test]
fn negative_values_come_one_at_a_time_and_hide_nothing() {
    let output = pict("A: 1, 2, ~-1\nB: x, ~bad, y\nC: p, q\nIF IsNegative(B) THEN [C] = \"p\";", &[]);
    assert_eq!(seen(&output, &[0, 1]).join(","), "1 x,1 y,1 ~bad,2 x,2 y,2 ~bad,~-1 x,~-1 y");
    assert_eq!(seen(&output, &[1, 2]).join(","), "x p,x q,y p,y q,~bad p");
    assert_eq!(rows(&output).iter().filter(|row| !row.concat().contains('~')).count(), 4);
    assert_eq!(rows(&output).len(), 8);
}

#[test]
fn a_submodel_keeps_to_its_own_rows_unless_a_combination_needs_another() {
    let model = "A: 1, 2, 3\nB: 1, 2, 3\nC: x, y\n{ A, B } @ 1\n";
    let output = pict(model, &[]);
    assert_eq!((seen(&output, &[0, 1]).len(), rows(&output).len()), (3, 6));
    let crossed = pict(&format!("{model}IF [C] = \"x\" THEN [A] = [B] ELSE [A] <> [B];"), &[]);
    assert_eq!([[0, 2], [1, 2]].map(|it| seen(&crossed, &it).len()), [6, 6]);
    let shared = pict("A: 1, 2\nB: 1, 2\nC: 1, 2\n{A, B}\n{B, C}\n", &[]);
    assert_eq!(seen(&shared, &[0, 1, 2]).len(), 8);
}

#[test]
fn aliases_take_turns_weights_fill_free_cells_and_results_follow_the_constraints() {
    let output =
        pict("A; a/b; !c\nB; 1; 2\n", &["--value-separator", ";", "--alias-separator", "/", "--negative-prefix", "!"]);
    assert_eq!(seen(&output, &[0]), ["!c", "a", "b"]);
    assert_eq!(seen(&pict("A: a, b | a\nB: 1, 2\n", &[]), &[0, 1]), ["a 1", "a 2", "b 1", "b 2"]);
    let weighted = pict("A: 1,2,3,4,5,6,7,8\nB: 1,2,3,4,5,6,7,8\nC: rare, usual (1000)\n", &[]);
    let usual = rows(&weighted).iter().filter(|row| row[2] == "usual").count();
    assert!(rows(&weighted).len() == 64 && usual >= 48, "{usual}");
    let results = pict("A: 1, 2\nB: x, y\n$R: ok, no\nIF [A] = 1 THEN [$R] = \"ok\";", &[]);
    assert_eq!(seen(&results, &[0, 2]), ["1 ok", "2 ?"]);
}

#[test]
fn seeds_come_first_and_the_output_seeds_itself() {
    let model = format!("{THREE}IF [A] = 1 THEN [C] = \"on\";");
    let seeded = |seeds: &str| design(&[("m.txt", &model), ("s.tsv", seeds)], &["--seed-rows", "s.tsv", "--randomize"]);
    let output = seeded("C\tGone\tA\tB\noff\t?\t3\tz\noff\t?\t1\tx\non\t?\t\tq\n");
    assert_eq!((rows(&output)[0].join(" "), rows(&output)[1][2]), ("3 z off".to_string(), "on"));
    assert_says(
        &output.stderr,
        &["s.tsv:1:3: this column is ignored", "s.tsv:3:7: this row is ignored", "`q` is no value of `B`"],
    );
    let first = pict(&model, &[]).stdout;
    assert_eq!(seeded(&first).stdout, first);
}

#[test]
fn a_seed_repeats_the_random_choices() {
    let model = "A: 1,2,3\nB: 1,2,3\nC: 1,2,3\nD: 1,2,3\nE: 1,2,3\n";
    let random = pict(model, &["--randomize"]);
    let seed = random.stderr.split_whitespace().last().unwrap();
    assert_eq!(pict(model, &["--randomize", seed]).stdout, random.stdout);
    assert_ne!(pict(model, &["--randomize", "1"]).stdout, pict(model, &[]).stdout);
}

#[test]
fn an_orthogonal_array_is_built_or_refused() {
    let output = pict(THREE, &["--orthogonal"]);
    assert_eq!((rows(&output).len(), rows(&output).iter().filter(|it| it[2] == "on").count()), (18, 9));
    assert_fails(pict(&format!("{THREE}[A] > 1;"), &["--orthogonal"]), 2, &["can't have constraints"]);
}

#[test]
fn errors_name_the_line_and_column() {
    for (rest, message) in [
        ("D", "m.txt:4:1: expected a parameter"),
        ("a: 1", "m.txt:4:1: there is already a parameter `a`"),
        ("D: ~1, ~2", "only negative values"),
        ("{A, B} @ 3", "m.txt:4:8: expected `@` and a strength from 1 to 2"),
        ("{A, B}\nD: 1", "m.txt:5:1: expected a sub-model"),
        ("IF [A] = 1\r\n  [B] = \"x\";", "m.txt:5:3: expected THEN, but found `[B]`"),
        ("[A] = 1", "m.txt:4:8: expected AND, OR, or `;`"),
        ("[A] = \"1\";", "m.txt:4:1: the values of `A` are numbers"),
        ("[B] = \"é;", "m.txt:4:7: this is never closed"),
        ("[A] < [A];", "with itself"),
        (
            "[A] > 1;\n[B] = \"x\";\nIF [C] <> \"\" THEN [A] = 1;",
            "m.txt:6:1: the constraints on lines 4 and 6 contradict",
        ),
        (&format!("{}[A] = 1;", "(".repeat(100_000)), "can nest 200 deep"),
    ] {
        assert_fails(pict(&format!("{THREE}{rest}"), &[]), 2, &[message]);
    }
    let wide: String = (0..60).map(|it| format!("P{it}: 1, 2, 3\n")).collect();
    assert_fails(pict(&wide, &["--strength", "9"]), 2, &["too many; lower the strength"]);
}

#[test]
fn values_that_can_never_appear_are_named() {
    let model =
        format!("{THREE}IF [A] = 1 THEN [B] = \"x\";\nIF [B] = \"x\" THEN [A] = 2;\n[Colour] = 1;\n[C] <> \"of\";");
    let output = pict(&model, &[]);
    assert_eq!(seen(&output, &[0]), ["2", "3"]);
    let never = "m.txt:1:4: no test can have A = 1, because of the constraints on lines 4 and 5";
    assert_says(
        &output.stderr,
        &[never, "m.txt:6:2: this constraint is ignored", "every value is matched by `[C] <> \"of\"`"],
    );
    assert_eq!(pict(&model, &["--strict"]).status, Some(1));
}
