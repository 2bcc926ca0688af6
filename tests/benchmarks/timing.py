"""Timing calls and whole processes."""

import gc
import json
import subprocess
import sys
import time
import tracemalloc
from statistics import median

# A child inherits its parent's peak memory, so a small process has to start it.
_LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
out = subprocess.run(sys.argv[1:], check=True, stdout=subprocess.PIPE, text=True).stdout
seconds = time.perf_counter() - start
print(json.dumps([out, seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss]))
"""


class Process:
    """A command, which keeps its own time and peak memory when called."""

    def __init__(self, *command):
        self.command = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]

    def __call__(self):
        out, self.seconds, peak = json.loads(subprocess.check_output(self.command))
        self.mebibytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
        return out


def seconds(call):
    gc.collect()
    start = time.perf_counter()
    call()
    return call.seconds if isinstance(call, Process) else time.perf_counter() - start


def alternate(calls, repeats):
    """The median time of each call, taking turns."""
    times = [[seconds(call) for call in calls] for _ in range(repeats)]
    return [median(column) for column in zip(*times, strict=True)]


def peak_bytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def duration(value):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if value >= size:
            return (
                f"{value / size:.3g} {unit}"
                if value / size < 999.5
                else f"{value / size:,.0f} {unit}"
            )
    return f"{value * 1e9:.0f} ns"
