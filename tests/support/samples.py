# SPDX-License-Identifier: GPL-2.0-only
"""A recording as stock perf reads it, paired into windows without our own analysis."""

import re
import time
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

LINE = re.compile(r"\s*(\d+)/(\d+)\s+([\d.]+):\s+(\d+)\s+(\S+):\s+[0-9a-f]+ (.*)")
CLOSING_LINE = re.compile(r"(\d+) windows? .*; ([\d.]+)% of the workload covered")

# Of a file from another architecture, and of processes that perf cannot follow out of a chroot.
PERF_NOISE = re.compile(r"(unwind: target platform|assertion failed at util/namespaces).*\n")


@dataclass
class Sample:
    pid: int
    tid: int
    time: float
    symbol: str
    deltas: dict  # by event, the leader first

    @property
    def length(self):
        return next(iter(self.deltas.values()))


def read_samples(perf, path="perf.data"):
    """Checks that perf has no complaint."""
    result = perf("script", "-i", path, "--ns", "-G", "-F", "pid,tid,time,period,event,ip,sym")
    assert not PERF_NOISE.sub("", result.stderr), result.stderr
    samples = {}
    for line in result.stdout.splitlines():
        pid, tid, time, delta, event, symbol = LINE.match(line).groups()
        sample = Sample(int(pid), int(tid), float(time), symbol, {})
        samples.setdefault((tid, time), sample).deltas[event] = int(delta)
    return list(samples.values())


def by_thread(samples):
    threads = defaultdict(list)
    for sample in samples:
        threads[sample.tid].append(sample)
    return threads


def windows_of(samples):
    """Pairs of a long sample and a short one."""
    return [
        (start, end)
        for thread in by_thread(samples).values()
        for start, end in pairwise(thread)
        if end.length * 4 <= start.length
    ]


def closing_line(stderr):
    """The number of windows and the share covered."""
    windows, percent = CLOSING_LINE.search(stderr).groups()
    return int(windows), float(percent) / 100


def fault_group(period=197, window=10, members="minor-faults", terms=""):
    return f"{{page-faults/period={period},alt-period={window}{terms}/,{members}}}:u"


def breakpoint_on(run, program, variable):
    address = re.search(rf"^(\w+) \w {variable}$", run("nm", program).stdout, re.MULTILINE)[1]
    return f"mem:0x{int(address, 16):x}/8:w"


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
