# SPDX-License-Identifier: GPL-2.0-only
"""What this machine lets a user count, as stock perf finds it."""

from pathlib import Path

import pytest


def counts(perf, event):
    result = perf("stat", "-x,", "-e", event, "true", status=None)
    return result.returncode == 0 and result.stderr[:1].isdigit()


def skip_if_closed(perf):
    if not counts(perf, "page-faults:u"):
        setting = Path("/proc/sys/kernel/perf_event_paranoid")
        level = setting.read_text().strip() if setting.exists() else "absent"
        pytest.skip(
            f"perf_event is closed to this user (kernel.perf_event_paranoid is {level}); "
            "open it with: sudo sysctl kernel.perf_event_paranoid=2"
        )
