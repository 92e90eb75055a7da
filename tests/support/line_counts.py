# SPDX-License-Identifier: GPL-2.0-only
"""How often each source line ran, by a sample profile and by gcov's instrumentation."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from .tracing import output_of

Line = tuple[str, int]  # a function, and the distance from its first line


def instrumented(
    sources: Sequence[Path], directory: Path, *arguments: str | Path | int
) -> Counter[Line]:
    """Builds the program in `directory` and runs it."""
    directory.mkdir(exist_ok=True)
    for earlier in directory.glob("*.gcda"):
        earlier.unlink()
    output_of("gcc", "-w", "--coverage", *sources, "-lm", "-o", directory / "counting")
    output_of(directory / "counting", *arguments)
    counts: Counter[Line] = Counter()
    reports = output_of("gcov", "--json-format", "--stdout", *directory.glob("*.gcda"))
    for file in (file for report in reports.splitlines() for file in json.loads(report)["files"]):
        starts = {function["name"]: function["start_line"] for function in file["functions"]}
        for line in file["lines"]:
            if name := line.get("function_name"):
                counts[name, line["line_number"] - starts[name]] += line["count"]
    return counts


def profiled(profile: Path) -> Counter[Line]:
    """A line counts as its busiest part, and its inlined copies add up."""
    parts: Counter[tuple[int, Line]] = Counter()
    enclosing: list[tuple[int, str]] = []
    for number, text in enumerate(profile.read_text().splitlines()):
        depth = len(text) - len(text.lstrip())
        if body := re.match(r" +(\d+)[.\d]*: (\d+)", text):
            copy, name = enclosing[depth - 1]
            key = copy, (name, int(body[1]))
            parts[key] = max(parts[key], int(body[2]))
        else:
            enclosing[depth:] = [(number, text.split()[-1].split(":")[0])]
    counts: Counter[Line] = Counter()
    for (_, line), count in parts.items():
        counts[line] += count
    return counts


def overlap(ours: Counter[Line], exact: Counter[Line]) -> float:
    """From 0 to 1, over the lines that have code in the optimized build, as far as the profile
    tells, and all those of functions that it lacks."""
    known = {name for name, _ in ours}
    lines = [line for line in exact if line in ours or line[0] not in known]
    our_total, exact_total = (sum(counts[line] for line in lines) for counts in (ours, exact))
    return sum(min(ours[line] / our_total, exact[line] / exact_total) for line in lines)
