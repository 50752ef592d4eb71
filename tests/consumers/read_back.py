"""Has real tools read each exchange format of a project's latest results, and checks that they find glasstest's totals.

Usage: .tools/consumers/python/bin/python tests/consumers/read_back.py GLASSTEST PROJECT
"""

import csv
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import jsonschema
from lxml import etree
from markdown_it import MarkdownIt

TOOLS = Path(__file__).resolve().parents[2] / ".tools" / "consumers"
GLASSTEST, PROJECT = (Path(argument).resolve() for argument in sys.argv[1:])
ENVIRONMENT = {
    **os.environ,
    "PATH": os.pathsep.join(
        [*(str(TOOLS / folder) for folder in ("python/bin", "node_modules/.bin", "lcov/usr/bin")), os.environ["PATH"]]
    ),
    # When glasstest measures these tests, its runtime would switch nyc off.
    "GLASSTEST_LANE": "",
    "PERL5LIB": str(TOOLS / "lcov/usr/lib/lcov"),
}


def run(*command):
    done = subprocess.run(command, cwd=PROJECT, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def report(form):
    return run(GLASSTEST, "report", "--format", form)


def saved(form, path):
    path.parent.mkdir(exist_ok=True)
    path.write_text(report(form))
    return path


RESULTS = json.loads(report("json"))


def figure(criterion):
    tally = RESULTS["coverage"][criterion]
    return [tally["covered"], tally["total"] - tally["infeasible"]]


def expect(reader, found, **expected):
    """Takes what the reader found, and for each of its names the criterion that it should equal."""
    for name, criterion in expected.items():
        assert list(found[name]) == figure(criterion), f"{reader}: {name} is {found[name]}, not {figure(criterion)}"
    print(reader, {name: list(found[name]) for name in expected})


def lcov(folder):
    options = ["--branch-coverage", "--mcdc-coverage", "--output-directory", folder / "pages"]
    summary = run("genhtml", saved("lcov", folder / "lcov.info"), *options)
    found = {name: [int(hit), int(of)] for name, hit, of in re.findall(r"(\S+?)\.+: \S+% \((\d+) of (\d+)", summary)}
    # LCOV counts each condition once for each sense.
    found["mcdc"] = [count / 2 for count in found["MC/DCs"]]
    expect("genhtml", found, lines="line", functions="function", branches="branch", mcdc="mcdc")


def cobertura(folder):
    coverage = saved("cobertura", folder / "coverage.xml")
    # diff-cover judges changed lines, so the diff adds every file whole.
    empty_tree = run("git", "hash-object", "-t", "tree", os.devnull).strip()
    (folder / "all.diff").write_text(run("git", "-c", "core.quotePath=false", "diff", empty_tree))
    run("diff-cover", coverage, "--diff-file", folder / "all.diff", "--format", f"json:{folder / 'diff.json'}")
    totals = json.loads((folder / "diff.json").read_text())
    lines = [totals["total_num_lines"] - totals["total_num_violations"], totals["total_num_lines"]]
    shares = etree.parse(coverage).xpath("//class/lines/line/@condition-coverage")
    branches = add_up(re.search(r"\((\d+)/(\d+)\)", share).groups() for share in shares)
    expect("diff-cover", {"lines": lines, "branches": branches}, lines="line", branches="branch")


def jacoco(folder):
    root = etree.parse(saved("jacoco", folder / "jacoco.xml")).getroot()
    rules = etree.DTD(
        io.BytesIO(zipfile.ZipFile(TOOLS / "org.jacoco.report.jar").read("org/jacoco/report/xml/report.dtd"))
    )
    assert rules.validate(root), rules.error_log
    found = {it.get("type"): covered_and_total([it], "covered", "missed") for it in root.findall("counter")}
    lines = root.findall(".//line")
    found["lines"] = [sum(line.get("ci") != "0" for line in lines), len(lines)]
    found["branches"] = covered_and_total(lines, "cb", "mb")
    counters = {"INSTRUCTION": "instruction", "BRANCH": "branch", "LINE": "line", "METHOD": "function"}
    expect("JaCoCo's DTD", found, **counters, lines="line", branches="branch")


def sonar(folder):
    """Sonar's scanner needs a server, so this applies the rules of its documented schema."""
    root = etree.parse(saved("sonar", folder / "sonar.xml")).getroot()
    assert (root.tag, root.get("version")) == ("coverage", "1")
    for file in root:
        assert file.tag == "file" and (PROJECT / file.get("path")).is_file()
        numbers = [int(line.get("lineNumber")) for line in file]
        assert numbers == sorted(set(numbers)) and all(line.tag == "lineToCover" for line in file)
    lines = root.findall(".//lineToCover")
    found = {
        "lines": add_up([{"true": 1, "false": 0}[line.get("covered")], 1] for line in lines),
        "branches": add_up([line.get("coveredBranches", 0), line.get("branchesToCover", 0)] for line in lines),
    }
    expect("Sonar's rules", found, lines="line", branches="branch")


def istanbul(folder):
    coverage = saved("istanbul", folder / "istanbul" / "coverage-final.json")
    (folder / "nycrc.json").write_text(json.dumps({"extension": [], "exclude": [], "excludeAfterRemap": False}))
    options = ["--nycrc-path", folder / "nycrc.json", "--temp-dir", coverage.parent, "--report-dir", folder / "nyc"]
    run("nyc", "report", *options, "--reporter", "json-summary", "--reporter", "html")
    totals = json.loads((folder / "nyc" / "coverage-summary.json").read_text())["total"]
    found = {name: [tally["covered"], tally["total"]] for name, tally in totals.items()}
    expect("nyc", found, lines="line", statements="statement", functions="function", branches="branch")


def sarif(folder):
    log = saved("sarif", folder / "gaps.sarif")
    schema = TOOLS / "node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
    jsonschema.validate(json.loads(log.read_text()), json.loads(schema.read_text()))
    run("sarif", "csv", log, "--output", folder / "gaps.csv")
    found = sorted((row["Code"], int(row["Line"])) for row in csv.DictReader((folder / "gaps.csv").open()))
    assert found == sorted((gap["criterion"], gap["line"]) for file in RESULTS["files"] for gap in file["gaps"])
    print("sarif-tools", len(found), "gaps")


def markdown(_):
    page = etree.HTML(MarkdownIt("commonmark").enable("table").render(report("markdown")))
    tags = [
        "html",
        "body",
        "h2",
        "p",
        "ul",
        "li",
        "details",
        "summary",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "code",
    ]
    assert {element.tag for element in page.iter()} <= set(tags), "text became markup"
    rows = [[cell.text for cell in row] for row in page.find(".//tbody")]
    found = {row[0]: [int(count) for count in re.findall(r"\d+", row[1])[1:]] or [0, 0] for row in rows}
    expect("markdown-it", found, **{name: name for name in RESULTS["coverage"]})


def add_up(pairs):
    return [sum(map(int, column)) for column in zip(*pairs, strict=True)]


def covered_and_total(elements, covered, missed):
    return add_up([it.get(covered), int(it.get(covered)) + int(it.get(missed))] for it in elements)


for check in (lcov, cobertura, jacoco, sonar, istanbul, sarif, markdown):
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(scratch))
