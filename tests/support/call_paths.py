# SPDX-License-Identifier: GPL-2.0-only
"""The recordings with call chains that the tests of the report's formats share."""

from dataclasses import astuple

from model import Function, Scenario, presets
from model.recording import Counts

from . import paths

PROGRAM = paths.workload("call-paths")

HOSTILE_NAMES = (
    "</script><img src=x onerror=document.title=1>",
    "<!--<script>",
    "=1+1",
    "@SUM(A1)",
    "\x1b[2Jred",
    'say "a,b"',
    "semi;colon 12",
    "two\nlines",
    "bad\udcffbyte",
    "{{script}}",
    "größe_函数",
)


def shown(name):
    """As every view shows it."""
    return name.replace("\x1b", r"\x1b").replace("\n", r"\x0a").replace("\udcff", r"\xff")


def server(visit=40, **changes):
    """A program whose functions call each other every few dozen instructions."""

    def function(name, caller, cpi, weight=0.4):
        return Function(name, cpi, caller=caller, weight=weight, visit=visit, miss_rate=cpi / 50)

    functions = (
        function("main", None, 1, 1),
        function("parse", "main", 0.8, 0.5),
        function("next_char", "parse", 0.5, 0.5),
        function("intern", "parse", 1.5, 0.49),
        function("lookup", "main", 2, 0.49),
        function("hash", "lookup", 1.2, 0.5),
        function("probe", "lookup", 6, 0.49),
    )
    settings = {"windows": 20_000, "order": "calls", "call_chains": True, **changes}
    return Scenario(functions, presets.X86, presets.varied(), **settings)


def hostile():
    callees = (Function(name, 1 + n, caller="main") for n, name in enumerate(HOSTILE_NAMES))
    functions = (Function("main"), *callees)
    return Scenario(functions, windows=2_000, call_chains=True, comm="a;<b>\x1b")


def inclusive_truth(recording, name):
    """The work of a function and of all below it."""
    callees = (f.name for f in recording.scenario.functions if f.caller == name)
    parts = (recording.truth[name], *(inclusive_truth(recording, callee) for callee in callees))
    return Counts(*map(sum, zip(*map(astuple, parts), strict=True)))


def record_faults(run, *options, program=PROGRAM, output="perf.data"):
    """Stock perf samples each of the workload's page faults."""
    run("perf", "record", "-e", "page-faults:u", "-c", 1, "-o", output, *options, program)
    return run.cwd / output
