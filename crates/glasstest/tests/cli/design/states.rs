//! State models, and adapters.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::{assert_refused, design, rows, seen, toml};
use crate::support::{Output, assert_fails, assert_says};

/// Each transition is `FROM TO`, and its event is its position.
fn plain(transitions: &[(usize, usize)]) -> String {
    let each = transitions
        .iter()
        .enumerate()
        .map(|(event, (from, to))| format!("{{ from = '{from}', event = '{event}', to = '{to}' }},\n"));
    format!("start = '0'\ntransitions = [\n{}]", each.collect::<String>())
}

#[test]
fn random_machines_get_real_walks_with_everything_that_can_be_reached() {
    let mut random = Rng::with_seed(5);
    for _ in 0..12 {
        let transitions: Vec<(usize, usize)> =
            (0..9).map(|it| (random.usize(..=it.min(5)), random.usize(..7))).collect();
        let mut states = BTreeSet::from([0]);
        (0..7).for_each(|_| {
            states.extend(transitions.iter().filter(|it| states.contains(&it.0)).map(|it| it.1).collect::<Vec<_>>())
        });
        let live: Vec<usize> = (0..9).filter(|&it| states.contains(&transitions[it].0)).collect();
        let pairs = live
            .iter()
            .flat_map(|&a| live.iter().map(move |&b| (a, b)))
            .filter(|&(a, b)| transitions[a].1 == transitions[b].0);

        let output = toml(&plain(&transitions), &["--cover", "pairs", "--effort", "0.02"]);
        let steps: Vec<Vec<usize>> =
            rows(&output).iter().map(|row| row.iter().map(|it| it.parse().unwrap()).collect()).collect();
        assert!(steps.iter().all(|it| transitions[it[3]] == (it[2], it[4]) && (it[1] > 1 || it[2] == 0)));
        let walked: BTreeSet<(usize, usize)> =
            steps.windows(2).filter(|it| it[0][0] == it[1][0]).map(|it| (it[0][3], it[1][3])).collect();
        assert_eq!(walked, pairs.collect());
        assert_eq!(seen(&output, &[3]).len(), live.len());
        let named: BTreeSet<usize> = transitions.iter().flat_map(|it| [it.0, it.1]).collect();
        assert_eq!(output.stderr.matches("can't be reached").count(), named.difference(&states).count());
    }
}

#[test]
fn walks_are_short() {
    let complete: Vec<(usize, usize)> = (0..25).map(|it| (it / 5, it % 5)).collect();
    assert_eq!(rows(&toml(&plain(&complete), &[])).len(), 25);
    assert_eq!(rows(&toml(&plain(&complete), &["--cover", "states"])).len(), 4);
    // The dead end has to come last.
    assert_eq!(seen(&toml(&plain(&[(0, 9), (0, 1), (1, 0), (0, 0)]), &[]), &[0]), ["1"]);
}

fn counter(guard: &str) -> String {
    format!(
        "start = 'low'\nvariables = {{ n = 0, total = 0 }}\ntransitions = [\n\
         {{ from = 'low', event = 'up', action = 'total += 2; n = (n + 1) % 50' }},\n\
         {{ from = 'low', event = 'leave', to = 'high', guard = '{guard}' }}]"
    )
}

#[test]
fn guards_are_met_or_shown_to_be_impossible_and_never_guessed() {
    assert_eq!(rows(&toml(&counter("n == 40"), &[])).last().unwrap(), &["1", "41", "low", "leave", "high", "40", "80"]);
    assert_says(
        &toml(&counter("n == 50"), &[]).stderr,
        &["`high` can't be reached", "m.toml:5:1: leave from low to high can't be taken"],
    );
    let endless = toml(&counter("total == 1"), &[]).stderr;
    assert!(endless.contains("`high` was not reached in the first") && !endless.contains("can't"), "{endless}");
    let rivals = "start = 'a'\ntransitions = [{ from = 'a', event = 'go' },\n{ from = ['a'], event = 'go', to = 'b' }]";
    assert_says(
        &toml(rivals, &[]).stderr,
        &["m.toml:3:1: go from a to b can be taken at the same time as the transition on line 2"],
    );
}

#[test]
fn existing_walks_leave_only_what_they_miss() {
    let model = plain(&[(0, 1), (1, 0), (1, 2), (0, 3)]);
    let output = design(&[("m.toml", &model), ("t.csv", "walk,event\na,0\n,1\nb,3\nb,2\n")], &["--measure", "t.csv"]);
    assert_eq!(seen(&output, &[1, 3]), ["1 0", "2 2"]);
    assert_says(
        &output.stderr,
        &["t.csv:5:3: the model has no such step `2` from 3", "miss 1 of 4 transitions:\n  2 from 1 to 2"],
    );
}

#[test]
fn graphwalker_models_share_states_and_keep_their_variables_apart() {
    let model = r#"{"models": [
      {"name": "A", "startElementId": "n0", "actions": ["var n = 0; global.paid = false;"],
       "vertices": [{"id": "n0", "name": "home", "sharedState": "S", "actions": ["n++;"]}, {"id": "n1"}],
       "edges": [{"id": "e0", "name": "finish", "sourceVertexId": "n0", "targetVertexId": "n1", "guard": "global.paid && n < 2", "weight": 1}]},
      {"name": "B", "actions": ["n = 7"], "vertices": [{"id": "n0", "name": "till", "sharedState": "S"}],
       "edges": [{"id": "e0", "name": "pay", "sourceVertexId": "n0", "targetVertexId": "n0", "guard": "", "actions": ["global.paid = !global.paid"]}]}]}"#;
    let expected = "walk\tstep\tfrom\tevent\tto\tA.n\tglobal.paid\tB.n\n1\t1\thome\tpay\thome\t1\ttrue\t7\n1\t2\thome\tfinish\tn1\t1\ttrue\t7\n";
    assert_eq!(design(&[("m.json", model)], &[]).succeeded().stdout, expected);
    assert_refused(
        "m.json",
        &[
            (&model.replace("global.paid &&", "list.has(1) &&"), "m.json:4:107: `list.has` is a call"),
            (&model.replace("\"n1\", \"guard", "\"n9\", \"guard"), "m.json:4:91: no element has the id `n9`"),
            (&model.replace("startElementId", "x"), "no model says where to start"),
            ("{\n \"models\": 3}", "m.json:2:12: this isn't a GraphWalker model"),
        ],
    );
}

#[test]
fn an_older_graphwalker_model_may_start_from_a_vertex_and_block_others() {
    let model = r#"{"startElementId": "e0",
      "vertices": [{"id": "Start", "properties": []}, {"id": "a"}, {"id": "b", "properties": {"blocked": true}}],
      "edges": [{"id": "e0", "sourceVertexId": "Start", "targetVertexId": "a", "actions": ["n \u003d 1;"]},
        {"id": "e1", "sourceVertexId": "a", "targetVertexId": "b"},
        {"id": "e2", "sourceVertexId": "a", "targetVertexId": "a", "properties": {"blocked": true}}]}"#;
    assert_eq!(rows(&design(&[("m.json", model)], &["--strict"])), [["1", "1", "Start", "e0", "a", "1"]]);
}

/// `body` is Python, which answers the step `step` after the earlier events in `past`.
fn drive(body: &str, options: &[&str]) -> Output {
    let adapter = format!(
        "import json, sys, time\npast = []\nfor line in sys.stdin:\n  step = json.loads(line)\n  {body}\n  sys.stdout.flush()\n  past.append(step['event'])\n"
    );
    let model = format!("variables.n = 1\n{}", plain(&[(0, 0), (0, 1), (1, 1), (1, 0)]));
    design(&[("m.toml", &model), ("a.py", &adapter)], &[options, &["--", "python3", "-S", "a.py"]].concat())
}

#[test]
fn an_adapter_passes_or_fails_with_a_shrunk_walk() {
    assert_says(
        &drive("print(json.dumps({'state': step['state'], 'variables': {'n': 1.0}}))", &[]).succeeded().stderr,
        &["all passed"],
    );
    let events =
        |output: &Output| output.stdout.lines().skip(1).map(|it| it.split('\t').nth(3).unwrap()).collect::<String>();
    let late = drive(
        "print(json.dumps({'error': 'worn out'} if past.count('2') >= 3 and step['event'] == '0' else {}))",
        &["--random-steps", "300"],
    );
    assert_eq!(events(&late), "122230");
    assert_fails(late, 1, &["failed: m.toml:4:1: step 6, 0 from 0 to 0: worn out (shrunk from"]);
    let crash = drive("print('{}') if step['event'] != '3' else sys.exit(9)", &[]);
    assert_eq!(events(&crash), "13");
    assert_fails(crash, 1, &["the adapter ended with status 9"]);
    assert_fails(drive("print('{\"variables\": {\"n\": 2}}')", &[]), 1, &["step 1", "n is 2, not 1"]);
}

#[test]
fn a_broken_adapter_is_no_failure_of_the_system() {
    assert_fails(drive("print('ok')", &[]), 2, &["the adapter answered `ok`"]);
    assert_fails(drive("import missing", &[]), 2, &["No module named 'missing'", "has answered nothing"]);
    assert_fails(drive("time.sleep(600)", &["--timeout", "0.2"]), 2, &["no answer in 0.2 s", "flush"]);
}

#[test]
fn errors_name_the_line_and_column() {
    assert_refused(
        "m.toml",
        &[
            (&counter("m > 1"), "m.toml:5:56: `m` is not defined"),
            (&counter("n"), "m.toml:5:56: this is 0, not true or false"),
            (&counter("1 / n > 0"), "can't work out 1 / 0"),
            (&format!("states = ['low']\n{}", counter("true")), "m.toml:6:39: the state `high` is not defined"),
            ("transitions = []", "`start` is missing"),
        ],
    );
}
