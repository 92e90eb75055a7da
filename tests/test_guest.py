# SPDX-License-Identifier: GPL-2.0-only
"""The main job on the real arm64 PMU driver, with an emulated PMU."""


def test_guest_is_an_unprivileged_user_with_a_pmu(guest, virtual_machine):
    machine, user, pmus = guest(
        "uname -rm; id -u; echo /sys/bus/event_source/devices/*"
    ).stdout.splitlines()
    assert machine.endswith("aarch64")
    assert "/" in virtual_machine.kernel or machine.startswith(f"{virtual_machine.kernel}.")
    assert user != "0"
    assert "armv8" in pmus
