"""The ways glasstest is run, each with the time it should stay within."""

from dataclasses import dataclass

from subjects import Runner, Subject

DEFAULT_CRITERIA = (
    "function,class,line,statement,instruction,branch,condition,condition-decision,mcdc,multiple-condition,loop,"
    "exception"
)
ALLOWANCE_SECONDS = 0.1


@dataclass(frozen=True)
class Ratio:
    """At most this multiple of the plain time."""

    limit: float


@dataclass(frozen=True)
class ShareOfPeer:
    """Adds at most this share of the time that a peer adds."""

    share: float
    peer: str


@dataclass(frozen=True)
class Variant:
    name: str
    criteria: str | None
    """The value of `--criteria`, or None to leave the option out."""
    target: Ratio | ShareOfPeer


def _default(target: Ratio | ShareOfPeer) -> Variant:
    return Variant("glasstest", None, target)


def _all_uses(limit: float) -> Variant:
    return Variant("glasstest-all-uses", f"{DEFAULT_CRITERIA},all-uses", Ratio(limit))


_PATHS = Variant("glasstest-paths", f"{DEFAULT_CRITERIA},basis-path,path,du-path", Ratio(5))
_C = (_default(Ratio(1.5)), Variant("glasstest-line-branch", "line,branch", ShareOfPeer(1, "gcov")))

# Where no ratio is set, the rule behind the ratios applies: add at most half of what the best comparable peer adds.
VARIANTS: dict[Runner, tuple[Variant, ...]] = {
    "pytest": (_default(Ratio(1.2)), _all_uses(1.5)),
    "unittest": (_default(Ratio(1.2)), _all_uses(1.5)),
    "tape": (_default(Ratio(1.5)), _all_uses(2)),
    "mocha": (_default(Ratio(1.5)), _all_uses(2)),
    "jest": (_default(Ratio(1.2)), _all_uses(2)),
    "vitest": (_default(Ratio(1.2)), _all_uses(2)),
    "node": (_default(ShareOfPeer(0.5, "c8")), _all_uses(2)),
    "maven": (_default(ShareOfPeer(0.5, "jacoco")),),
    "ctest": _C,
    "zlib": _C,
    "lz4": _C,
    "automake": _C,
    "meson": _C,
    "cargo": (_default(Ratio(1.3)),),
}


def variants_of(subject: Subject) -> tuple[Variant, ...]:
    return (*VARIANTS[subject.runner], _PATHS)
