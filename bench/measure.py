"""Runs every tool on one subject, interleaved, so that a change in the machine's load falls on all of them."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from peers import Peer
from process import BenchError
from subjects import Subject
from targets import ShareOfPeer, Variant, variants_of
from trial import GlasstestTrial, PeerTrial, Trial

# A peer whose run takes longer than this is not run again, unless a target depends on its time.
SLOW_PEER_SECONDS = 20


@dataclass(frozen=True)
class Measurement:
    plain: Trial
    plain_seconds: float
    glasstest: list[GlasstestTrial]
    peers: list[PeerTrial]


def measure(
    subject: Subject, binary: Path | None, variants: Sequence[Variant], peers: Sequence[Peer], runs: int
) -> Measurement:
    """Raises BenchError if the plain command fails. Any other failure is recorded in its trial."""
    plain = Trial(subject, "plain", shlex.split(subject.command))
    ours = [GlasstestTrial(subject, variant, binary) for variant in variants] if binary else []
    theirs = [PeerTrial(subject, peer) for peer in peers]
    try:
        if subject.needs_warm_up:
            plain.run_first()
        for trial in (*ours, *(trial for trial in theirs if trial.peer.caches)):
            trial.run_first()
        for _ in range(runs):
            for trial in (plain, *ours, *filter(_runs_again, theirs)):
                trial.run_timed()
    finally:
        for trial in (plain, *ours, *theirs):
            trial.close()
    if plain.seconds is None:
        raise BenchError(f"the plain command failed: {plain.failure}")
    return Measurement(plain, plain.seconds, ours, theirs)


def _runs_again(trial: PeerTrial) -> bool:
    targets = [variant.target for variant in variants_of(trial.subject)]
    sets_target = any(isinstance(target, ShareOfPeer) and target.peer == trial.name for target in targets)
    return sets_target or (trial.seconds or 0) <= SLOW_PEER_SECONDS
