# SPDX-License-Identifier: GPL-2.0-only
"""Types in the tutorial's commands, and looks for what the tutorial says they show."""

import re

from support import paths

DOCUMENTATION = paths.ROOT / "Documentation"


def test_tutorial(run, fnmetric, perf_event, tmp_path):
    (tmp_path / "Documentation").symlink_to(DOCUMENTATION)
    text = (DOCUMENTATION / "tutorial.md").read_text()
    outputs = {}
    for line in re.findall(r"^\$ (.*)", text, re.MULTILINE):
        result = run("sh", "-c", line.replace("; echo $?", ""), status=int("echo $?" in line))
        outputs[" ".join(line.split()[2:4])] = result.stdout + result.stderr

    rows = [line for line in outputs["report -i"].splitlines() if re.match(r" +[\d.]+%", line)]
    assert "darken" in rows[0]
    listing = re.findall(r"^ *([\d.]+)%.*;$", outputs["annotate -i"], re.MULTILINE)
    hottest = re.search(rf"^ *{max(listing, key=float)}%.*", outputs["annotate -i"], re.MULTILINE)
    assert "image[j][i] /= 2;" in hottest[0]
    assert re.search(r"darken +\[changed\]", outputs["diff before.data"])
    assert "of darken rose" in outputs["diff after.data"]
    first = fnmetric.json("diff", "before.data", "after.data")["rows"][0]
    assert (first["symbol"], first["amount"]["significant"]) == ("darken", True)
    assert first["amount"]["change"] < -0.5
