# SPDX-License-Identifier: GPL-2.0-only
"""
The two engines on the patched kernel, under QEMU. Times are the guest's, which the emulator derives
from the instructions that it runs: they show the kernel's work, and no hardware's interrupt cost.
"""

import re
import sys

from bench.harness import BUILD, ROOT, Bench, Unavailable, execute

RECORD = "perf-fnmetric record -N --windows-only"
WINDOWS = "-e '{cycles/period=998800,alt-period=1200/,instructions}:u'"
WAYS = {
    "plain sampling": f"{RECORD} -e cycles/period=1000000/u",
    "twin engine": f"{RECORD} --engine twin {WINDOWS}",
    "native engine": f"{RECORD} --engine native {WINDOWS}",
}


def measure(record: str) -> tuple[float, int, int]:
    """The workload's seconds, the PMU's interrupts while it ran, and the windows taken."""
    count = "grep arm-pmu /proc/interrupts"
    script = f"{record} sh -c '{count}; time fault_rates 8000 20000; {count}' 2>&1"
    words = [sys.executable, "-m", "support.qemu", "--kernel", "build/native", script]
    output = execute(words, env={"PYTHONPATH": str(ROOT / "tests")})
    before, after = map(int, re.findall(r"\d+: +(\d+) .*arm-pmu", output))
    seconds = float(re.findall(r"real\s+0m ([\d.]+)s", output)[0])
    windows = re.findall(r"([\d,]+) windows", output) or ["0"]
    return seconds, after - before, int(windows[0].replace(",", ""))


def run(bench: Bench) -> None:
    if not (BUILD / "native" / "Image").exists():
        raise Unavailable("needs the patched kernel, which `make test-native` builds")
    results = {way: measure(record) for way, record in WAYS.items()}
    plain_seconds = results.pop("plain sampling")[0]
    for way, (seconds, interrupts, windows) in results.items():
        name = f"{way} in QEMU"
        bench.figure(f"{name}, run time over plain sampling's", seconds / plain_seconds, "{:.3f}")
        bench.figure(f"{name}, interrupts per window", interrupts / windows, "{:.2f}")
