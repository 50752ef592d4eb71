"""Runs the Slurm recipe on a one-node cluster of its own, and compares the merged shards with one whole run.

It needs root, and Debian's packages slurmctld, slurmd, slurm-client and munge. The cluster lives in a temporary folder,
is reached on localhost, and is stopped afterwards. Its tasks run one at a time, so that their times can be compared.

Exit status: 0 when the verdicts are the same and the shards are even, 1 when not, 2 when the check couldn't run.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from binary import REPOSITORY, find_or_build
from fetch import environment, fetch
from process import BenchError, run, status_of
from subjects import SUBJECTS

SHARDS = 4
MOST_IMBALANCE = 1.3
START_SECONDS = 60
CONFIGURATION = """\
ClusterName=glasstest
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
MpiDefault=none
MailProg=/bin/true
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=1
PartitionName=main Nodes=ALL Default=YES State=UP
"""
#: Stands on the tasks' PATH, and adds a line with the seconds that glasstest took to each task's log.
TIMED = """#!/bin/bash
TIMEFORMAT='took %R %U %S'
time {binary} "$@"
"""


def main() -> int:
    subjects = {subject.name: subject for subject in SUBJECTS}
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--subject", default="isodate", choices=subjects, help="the project to mutate (isodate)")
    add("--glasstest", metavar="PATH", help="the binary to measure (a release build of this checkout)")
    options = parser.parse_args()
    subject = subjects[options.subject]
    binary = find_or_build(options.glasstest)
    with tempfile.TemporaryDirectory() as scratch, cluster(Path(scratch)) as variables:
        home, tree = Path(scratch), Path(scratch) / "project"
        shutil.copytree(fetch(subject), tree, symlinks=True)
        (home / "glasstest").write_text(TIMED.format(binary=shlex.quote(str(binary))))
        (home / "glasstest").chmod(0o755)
        env = {**environment(subject), **variables, "SHARDS": str(SHARDS), "CPUS": "1"}
        env.update(PATH=f"{home}:{env['PATH']}", XDG_CACHE_HOME=str(home / "cache"))
        arguments = [*subject.sources, "--", *shlex.split(subject.command)]

        def verdicts() -> list[tuple[str, str]]:
            output = run([str(binary), "report", "--format", "json"], tree, home / "log", env).output
            files = json.loads(output)["mutation"]["files"]
            return [(it["id"], it["verdict"]) for file in files for it in file["mutants"]]

        run([str(REPOSITORY / "examples/shards/slurm.sh"), *arguments], tree, home / "log", env)
        merged = verdicts()
        times = [times_in(tree / f".glasstest/shards/{shard + 1}.log") for shard in range(SHARDS)]
        run([str(binary), "mutate", "--fresh", *arguments], tree, home / "log", env)
        whole = verdicts()
    differing = len(set(merged) ^ set(whole))
    print(f"{len(merged)} verdicts from {SHARDS} shards, {len(whole)} from one run; {differing} differ")
    ratios = []
    for name, seconds in zip(("Wall", "Processor"), zip(*times, strict=True), strict=True):
        ratios.append(max(seconds) / statistics.mean(seconds))
        print(
            f"{name} time: {', '.join(f'{it:.1f}' for it in seconds)} s; the slowest takes {ratios[-1]:.2f} of the mean"
        )
    return int(merged != whole or ratios[0] > MOST_IMBALANCE)


def times_in(log: Path) -> tuple[float, float]:
    wall, user, system = map(float, re.findall(r"^took (\S+) (\S+) (\S+)$", log.read_text(), re.MULTILINE)[-1])
    return wall, user + system


@contextmanager
def cluster(home: Path) -> Iterator[dict[str, str]]:
    """Gives the variables that lead Slurm's commands to it."""
    if os.geteuid() != 0 or not all(map(shutil.which, ("munged", "slurmctld", "slurmd", "sbatch"))):
        raise BenchError("run this as root, after `apt-get install slurmctld slurmd slurm-client munge`")
    for folder in ("state", "spool"):
        (home / folder).mkdir()
    (home / "munge.key").write_bytes(os.urandom(128))
    (home / "munge.key").chmod(0o400)
    host, ports = socket.gethostname().partition(".")[0], [free_port(), free_port()]
    (home / "slurm.conf").write_text(CONFIGURATION.format(home=home, host=host, ports=ports))
    variables = {"SLURM_CONF": str(home / "slurm.conf")}
    env = {**os.environ, **variables}
    files = [f"--{name}-file={home}/munge.{name}" for name in ("key", "pid", "seed")]
    munge = ["munged", "--foreground", "--force", f"--socket={home}/munge.socket", *files]
    with ExitStack() as stack, (home / "daemons.log").open("w") as log:
        for command in (munge, ["slurmctld", "-D"], ["slurmd", "-D"]):
            daemon = stack.enter_context(subprocess.Popen(command, env=env, stdout=log, stderr=log))
            stack.callback(daemon.terminate)
            time.sleep(1)
        deadline = time.monotonic() + START_SECONDS
        while b"idle\n" not in subprocess.run(["sinfo", "-ho", "%t"], env=env, capture_output=True, check=False).stdout:
            if time.monotonic() > deadline:
                raise BenchError(f"the cluster didn't start: {(home / 'daemons.log').read_text()[-1500:]}")
            time.sleep(1)
        stack.callback(subprocess.run, ["scancel", "--partition=main"], env=env, check=False)
        yield variables


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


if __name__ == "__main__":
    sys.exit(status_of(main))
