"""What a command costs."""

import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Usage:
    wall: float
    cpu: float
    """Seconds, its children's included."""
    megabytes: int
    """The peak of its largest process."""


def run(command: Sequence[object], cores: int | None = None) -> Usage:
    """Run a command to its end, on this many of the cores, and drop what it prints."""
    words = list(map(str, command))
    if cores:
        chosen = sorted(os.sched_getaffinity(0))[:cores]
        words = ["taskset", "--cpu-list", ",".join(map(str, chosen)), *words]
    with tempfile.TemporaryFile() as errors, tempfile.NamedTemporaryFile("r") as report:
        # A child of ours would start with our own peak, so a small program stands between.
        timed = ["/usr/bin/time", "--format", "%U %S %M", "--output", report.name, *words]
        start = time.perf_counter()
        status = subprocess.call(timed, stdout=subprocess.DEVNULL, stderr=errors)
        wall = time.perf_counter() - start
        if status:
            errors.seek(0)
            raise RuntimeError(f"{words} failed:\n{errors.read().decode()[-2000:]}")
        user, system, kilobytes = map(float, report.read().split())
    return Usage(wall, user + system, round(kilobytes * 1024 / 1e6))
