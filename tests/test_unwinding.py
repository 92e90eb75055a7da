# SPDX-License-Identifier: GPL-2.0-only
"""Call stacks from frame pointers and from stack dumps, and the inlined calls in them."""

import re
from collections import Counter

import pytest

from support.binaries import about, build, build_plugin, record_faults

pytestmark = pytest.mark.usefixtures("perf_event")
DUMPS = ("-N", "--call-graph", "dwarf,16384", "-m", "32M")


def stacks(folded):
    counts = Counter()
    for line in folded.splitlines():
        stack, samples = line.rsplit(" ", 1)
        counts[stack] += int(samples)
    return counts


def ending_in(counts, pattern):
    return sum(samples for stack, samples in counts.items() if re.search(f"{pattern}$", stack))


def test_frame_pointers(run, fnmetric):
    flags = ("-O0", "-fno-omit-frame-pointer")
    plugin = build_plugin(run, "plugin.so", *flags)
    record_faults(run, build(run, "app", *flags), "open", plugin, options=["-N", "-g"])
    counts = stacks(fnmetric("report", "--format", "folded").stdout)
    assert ending_in(counts, ";main;first") == about(100)
    assert ending_in(counts, ";main;run_plugin;enter_plugin;in_plugin") == about(400)


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [("gcc", []), ("gcc", ["-fno-asynchronous-unwind-tables"]), ("clang", [])],
)
def test_stack_dumps(run, fnmetric, root, compiler, flags):
    app = build(run, "app", "-fomit-frame-pointer", *flags, compiler=compiler)
    record_faults(run, app, "sort", "signal", options=DUMPS)
    counts = stacks(fnmetric("report", "--format", "folded").stdout)
    assert ending_in(counts, r"_start;.*;main;first") == about(100)
    assert ending_in(counts, r"_start;.*;main;sort;.*sort.*;compare") == about(50)
    assert ending_in(counts, r"_start;.*;main;interrupt;\w*kill;.*;handler") == about(60)


@pytest.mark.parametrize(("compiler", "flags"), [("gcc", ["-gsplit-dwarf"]), ("clang", [])])
def test_an_inlined_function_is_one_row(run, fnmetric, compiler, flags):
    record_faults(run, build(run, "app", *flags, compiler=compiler))
    rows = fnmetric.json("report", "--inline", "--dsos", "app")["rows"]
    assert [row["samples"] for row in rows if row["symbol"].startswith("fault")] == [about(300)]


def test_arm64_stack_dumps(guest, fnmetric):
    guest("perf-fnmetric record -e cycles:u -c 100000 --call-graph dwarf nested_loops")
    counts = stacks(fnmetric("report", "--format", "folded").stdout)
    assert ending_in(counts, r"_start;.*;main;work") == ending_in(counts, "work") > 0
