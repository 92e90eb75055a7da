# SPDX-License-Identifier: GPL-2.0-only
"""
Uncorrected CPIs that were reported for a Xeon W-2145 with a patched kernel, for a program whose
true CPI is 2.5. No single fixed cost gives all four: the rows of a cycles leader need 450 cycles
and a skid, and those of an instructions leader 625 cycles.
"""

from dataclasses import dataclass

from .scenario import Function, Group, Machine, Scenario

TRUE_CPI = 2.5
MACHINES = {
    "cycles": Machine(cost=450, cost_instructions=1, skid=200),
    "instructions": Machine(cost=625, cost_instructions=1),
}


@dataclass(frozen=True)
class Observation:
    leader: str
    window: int
    reported: str
    low: float  # bounds on the CPI seen that agree with what was reported
    high: float

    @property
    def scenario(self) -> Scenario:
        group = Group(self.leader, window=self.window, rearm=True)
        program = (Function("work", cpi=TRUE_CPI),)
        return Scenario(program, MACHINES[self.leader], group, windows=10_000)


TABLE = (
    Observation("cycles", 100, "about 450", 440, 460),
    Observation("cycles", 750, "under twice the truth", 1.5 * TRUE_CPI, 2 * TRUE_CPI),
    Observation("instructions", 100, "3.5 times the truth", 3.4 * TRUE_CPI, 3.6 * TRUE_CPI),
    Observation("instructions", 500, "1.5 times the truth", 1.45 * TRUE_CPI, 1.55 * TRUE_CPI),
)
