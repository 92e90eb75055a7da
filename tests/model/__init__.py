# SPDX-License-Identifier: GPL-2.0-only
"""
A simulated program on a simulated PMU, which writes perf.data files whose truth is known.
It shares no code with the program under test.
"""

from . import presets
from .recording import Counts, Recording, record
from .scenario import Function, Group, Machine, Mishaps, Phase, Sampler, Scenario

__all__ = [
    "Counts",
    "Function",
    "Group",
    "Machine",
    "Mishaps",
    "Phase",
    "Recording",
    "Sampler",
    "Scenario",
    "presets",
    "record",
]
