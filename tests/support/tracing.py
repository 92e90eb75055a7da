# SPDX-License-Identifier: GPL-2.0-only
"""Branch stacks and exact samples of a real program, made from a trace of its every instruction."""

import re
import subprocess
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path

from .perfdata import (
    BRANCH_STACK,
    IDENTIFIER,
    IP,
    PERIOD,
    TID,
    TIME,
    Event,
    as_file,
    build_id_entry,
    words,
)

ANY_USER_BRANCH = 9
LONGEST_INSTRUCTION = 15
STACK_DEPTH = 32
FIELDS = IDENTIFIER | IP | TID | TIME | PERIOD


def output_of(*argv: str | Path | int) -> str:
    command = [str(word) for word in argv]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def build_id(binary: Path) -> bytes:
    return bytes.fromhex(re.findall(r"Build ID: (\w+)", output_of("readelf", "-n", binary))[0])


@dataclass
class Trace:
    binary: Path
    addresses: Sequence[int]
    mappings: list[tuple[str, int, int, int]]  # path, start, size, offset
    load_address: int

    def taken_branches(self) -> list[list[bytes]]:
        """Of each unbroken stretch. Outside the binary, a short step is taken for no branch."""
        listing = output_of("objdump", "-d", "--no-show-raw-insn", self.binary)
        starts = [int(found, 16) for found in re.findall(r"^ +([0-9a-f]+):", listing, re.M)]
        following = dict(pairwise(self.load_address + start for start in starts))

        def is_taken(source: int, target: int) -> bool:
            if source in following:
                return target not in (source, following[source])
            return not 0 <= target - source <= LONGEST_INSTRUCTION

        return [
            [words(*step, 0) for step in pairwise(stretch) if is_taken(*step)]
            for traced, stretch in groupby(self.addresses, bool)
            if traced
        ]

    def recording(self, event: Event, samples: list[bytes]) -> bytes:
        mappings = [event.mapping(*mapping, time=1) for mapping in self.mappings]
        ids = build_id_entry(self.binary, build_id(self.binary))
        return as_file([event], mappings + samples, {2: ids, 15: b""})

    def branch_stacks(self, period: int, branch_filter: int = ANY_USER_BRANCH) -> bytes:
        """A recording with the latest branches at every `period`th one."""
        event = Event(config=4, fields=FIELDS | BRANCH_STACK, branch_filter=branch_filter)
        samples: list[bytes] = []
        for branches in self.taken_branches():
            for end in range(min(STACK_DEPTH, len(branches) or 1), len(branches) + 1, period):
                stack = branches[max(end - STACK_DEPTH, 0) : end][::-1]
                ip = int.from_bytes(stack[0][8:16], "little")
                tail = words(len(stack)) + b"".join(stack)
                samples.append(event.sample(ip, len(samples) + 2, tail))
        return self.recording(event, samples)

    def instruction_samples(self, period: int) -> bytes:
        event = Event(config=1, fields=FIELDS, period=period)
        chosen = enumerate(self.addresses[::period], 2)
        return self.recording(event, [event.sample(ip, time) for time, ip in chosen])


def trace(
    stepper: Path, binary: Path, *arguments: str | Path | int, pace: tuple[int, int] = (2**60, 0)
) -> Trace:
    """`binary` must be position-independent, as compilers make it by default. See the stepper
    for `pace`."""
    steps_file, maps_file = Path(f"{binary}.steps"), Path(f"{binary}.maps")
    output_of(stepper, *pace, steps_file, maps_file, binary, *arguments)
    lines = re.findall(r"^(\w+)-(\w+) (\S+) (\w+) .*? (/.*)$", maps_file.read_text(), re.M)
    code = [
        (path, int(start, 16), int(end, 16) - int(start, 16), int(offset, 16))
        for start, end, access, offset, path in lines
        if "x" in access
    ]
    load_address = min(int(line[0], 16) for line in lines if binary.samefile(line[4]))
    return Trace(binary, array("Q", steps_file.read_bytes()), code, load_address)


def overlap(profile: Path, other: Path) -> float:
    """How alike two sample profiles are, from 0 to 1, by LLVM's own measure."""
    report = output_of("llvm-profdata", "overlap", "--sample", profile, other)
    return float(re.findall(r"Whole program profile similarity: ([\d.]+)%", report)[0]) / 100
