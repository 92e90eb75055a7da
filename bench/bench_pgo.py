# SPDX-License-Identifier: GPL-2.0-only
"""`export`: against llvm-profgen, and builds guided by it against instrumented PGO."""

import platform
import shlex
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench.harness import (
    FNMETRIC,
    HELPERS,
    INPUTS,
    ROOT,
    Bench,
    Unavailable,
    Words,
    cached,
    execute,
    measure,
)
from tests.support import line_counts, tracing

DEBUG_FLAGS = ["-g", "-fdebug-info-for-profiling"]
BURST_STEPS, BURST_PAUSE_US = 400, 100
LEAST_GAIN = 0.02


@dataclass(frozen=True)
class Program:
    """A Debian source package. It is trained on one input and timed on another."""

    package: str
    sources: str
    other_programs: tuple[str, ...]  # sources that the pattern takes in by mistake
    script: Path
    rounds: int

    def files(self) -> list[Path]:
        tree = INPUTS / f"source-{self.package}"
        if not tree.exists():
            execute([ROOT / "packages" / "fetch.sh", "program", tree, self.package])
        return sorted(s for s in tree.glob(self.sources) if s.name not in self.other_programs)

    def build(self, variant: str, *flags: str) -> Path:
        binary = INPUTS / f"{self.package}-{variant}"
        execute(["clang", "-O2", "-w", *flags, *self.files(), "-lm", "-o", binary])
        return binary

    def training(self) -> Words:
        return [self.script, self.rounds, 1]

    def trial(self) -> Words:
        return [self.script, self.rounds // 8, 2]


PROGRAMS = [
    Program("lua5.4", "src/*.c", ("luac.c",), ROOT / "bench" / "pgo-work.lua", 300),
    Program("mujs", "*.c", ("one.c", "pp.c"), ROOT / "bench" / "pgo-work.js", 200),
]


def export_command(recording: Path, binary: Path) -> Words:
    profile = recording.with_suffix(".prof")
    return [FNMETRIC, "export", "-i", recording, "--binary", binary, "-o", profile]


def exported_flags(recording: Path, binary: Path) -> list[str]:
    return shlex.split(execute(export_command(recording, binary)).splitlines()[-1])


def instrumented_flags(program: Program) -> list[str]:
    raw, merged = (INPUTS / f"{program.package}.{suffix}" for suffix in ("profraw", "profdata"))
    counting = program.build("counting", "-fprofile-generate")
    execute([counting, *program.training()], env={"LLVM_PROFILE_FILE": str(raw)})
    execute(["llvm-profdata", "merge", raw, "-o", merged])
    return [f"-fprofile-use={merged}"]


def record_samples(program: Program, binary: Path) -> Path:
    path = INPUTS / f"{program.package}-samples.data"
    execute(["perf", "record", "-N", "-F", 20000, "-o", path, binary, *program.training()])
    return path


def record_branches(program: Program, binary: Path) -> Path:
    """Without hardware for it, from short stretches of single-stepping all through the run."""

    def make(path: Path) -> None:
        pace = BURST_STEPS, BURST_PAUSE_US
        trace = tracing.trace(HELPERS / "single-step", binary, *program.training(), pace=pace)
        path.write_bytes(trace.branch_stacks(period=4))

    return cached(f"{program.package}-{tracing.build_id(binary).hex()[:8]}-branches.data", make)


def compare_with_profgen(bench: Bench, program: Program, binary: Path, recording: Path) -> None:
    peer_profile = INPUTS / f"{program.package}-profgen.prof"
    peer = (
        'perf script -i "$1" -F ip,brstack --show-mmap-events > branches.txt && '
        'llvm-profgen-14 --format=text --perfscript=branches.txt --binary="$2" --output="$3"'
    )
    bench.compare(
        f"export, {program.package}, {recording.stat().st_size >> 20} MB of branch stacks",
        export_command(recording, binary),
        ["sh", "-c", peer, "sh", recording, binary, peer_profile],
        peer_name="perf script + llvm-profgen",
        target=5,
        runs=3,
    )
    overlap = tracing.overlap(recording.with_suffix(".prof"), peer_profile)
    bench.figure(f"{program.package}: overlap with llvm-profgen", overlap, "{:.1%}", at_least=0.95)


def compare_with_counts(bench: Bench, program: Program, recordings: dict[str, Path]) -> None:
    """Branch stacks show how close any profile of optimized code can come."""
    directory = INPUTS / f"{program.package}-gcov"
    shorter_training = program.script, program.rounds // 8, 1
    exact = line_counts.instrumented(program.files(), directory, *shorter_training)
    for name, recording in recordings.items():
        overlap = line_counts.overlap(line_counts.profiled(recording.with_suffix(".prof")), exact)
        title = f"{program.package}: overlap with instrumented line counts, from {name}"
        bench.figure(title, overlap, "{:.0%}")


def compare_builds(bench: Bench, program: Program) -> None:
    plain = program.build("plain", *DEBUG_FLAGS)
    branches = record_branches(program, plain)
    compare_with_profgen(bench, program, plain, branches)
    samples = record_samples(program, plain)
    flags = {
        "instrumented": instrumented_flags(program),
        "samples": exported_flags(samples, plain),
        "branches": exported_flags(branches, plain),
    }
    compare_with_counts(bench, program, {"samples": samples, "branches": branches})
    with ThreadPoolExecutor() as pool:
        builds = [plain, *pool.map(lambda name: program.build(name, *flags[name]), flags)]
    commands: list[Words] = [[build, *program.trial()] for build in builds]
    if len({execute(command) for command in commands}) != 1:
        raise RuntimeError(f"the builds of {program.package} give different results")
    base, *guided = (timing.seconds for timing in measure(*commands, runs=41))
    gains = {name: base / seconds - 1 for name, seconds in zip(flags, guided, strict=True)}
    for name, gain in gains.items():
        bench.figure(f"{program.package}: speed over -O2, PGO from {name}", gain, "{:+.1%}")
    if gains["instrumented"] < LEAST_GAIN:
        print(f"{program.package}: instrumented PGO gains too little to take a part of")
        return
    for name in "samples", "branches":
        title = f"{program.package}: part of the instrumented gain, from {name}"
        bench.figure(title, gains[name] / gains["instrumented"], "{:.0%}", at_least=0.85)


def run(bench: Bench) -> None:
    if platform.machine() != "x86_64":
        raise Unavailable("llvm-profgen 14 reads x86-64 programs only")
    for program in PROGRAMS:
        compare_builds(bench, program)
