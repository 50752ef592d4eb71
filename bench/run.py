"""Times coverage with glasstest and its peers on real projects, and prints a Markdown table.

Exit status: 0, or 1 when a subject or glasstest failed or a target or check was missed, or 2 when nothing could run.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from binary import find_or_build
from fetch import environment, fetch
from measure import measure
from peers import PEERS, Peer, peers_of
from process import BenchError, progress, status_of
from subjects import SUBJECTS, Language, Subject
from table import HEADER, Row, rows
from targets import Variant, variants_of
from unseen import UNSEEN


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    subjects = [
        subject
        for subject in (UNSEEN if options.unseen else SUBJECTS + UNSEEN if options.subject else SUBJECTS)
        if (not options.language or subject.language in options.language)
        and (not options.subject or subject.name in options.subject)
    ]
    if not subjects:
        parser.error("no subject matches both --language and --subject")
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    plan = [(subject, [peer for peer in peers_of(subject) if peer.name in options.peers]) for subject in subjects]

    if options.fetch_only:
        fetched = [_fetch_with_peers(subject, peers) for subject, peers in plan]
        return 0 if all(fetched) else 1
    binary = None if options.glasstest == "none" else find_or_build(options.glasstest)

    print(HEADER, flush=True)
    ok = True
    for subject, peers in plan:
        variants = variants_of(subject)[: 1 if options.default_criteria else None]
        for row in _rows(subject, binary, variants, peers, options.runs):
            print(row, flush=True)
            ok &= row.ok
    return 0 if ok else 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--language", action="append", choices=get_args(Language), help="javascript includes TypeScript; repeatable")
    add("--subject", action="append", choices=[subject.name for subject in SUBJECTS + UNSEEN], help="repeatable")
    add("--unseen", action="store_true", help="take the projects that glasstest was not tuned on")
    add("--default-criteria", action="store_true", help="time no other criteria")
    add("--runs", type=int, default=3, metavar="N", help="timed runs of each tool, of which the median counts (3)")
    add("--peers", type=_peer_names, default=_PEER_NAMES, metavar="NAME,…|none", help=f"of {', '.join(_PEER_NAMES)}")
    add("--glasstest", metavar="PATH|none", help="the binary to measure (a release build of this checkout)")
    add("--fetch-only", action="store_true", help="download and set up subjects and peers, and time nothing")
    return parser


_PEER_NAMES = list(dict.fromkeys(peer.name for peer in PEERS))


def _peer_names(option: str) -> list[str]:
    names = [] if option == "none" else option.split(",")
    if unknown := [name for name in names if name not in _PEER_NAMES]:
        raise argparse.ArgumentTypeError(f"no peer is called {unknown[0]!r}; choose from {', '.join(_PEER_NAMES)}")
    return names


def _fetch_with_peers(subject: Subject, peers: Sequence[Peer]) -> bool:
    try:
        print(f"{subject.name}: {fetch(subject)}", flush=True)
    except BenchError as error:
        progress(f"{subject.name}: {error}")
        return False
    ok = True
    for peer in peers:
        try:
            environment(subject, peer.programs)
        except BenchError as error:
            progress(f"{subject.name}: {error}")
            ok = False
    return ok


def _rows(
    subject: Subject, binary: Path | None, variants: Sequence[Variant], peers: Sequence[Peer], runs: int
) -> list[Row]:
    try:
        fetch(subject)
        return list(rows(measure(subject, binary, variants, peers, runs)))
    except BenchError as error:
        return [Row(subject.name, "plain", time="**failed**", notes=str(error), ok=False)]


if __name__ == "__main__":
    sys.exit(status_of(main))
