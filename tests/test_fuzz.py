# SPDX-License-Identifier: GPL-2.0-only
"""A brief, seeded run of each fuzzer. FUZZ_SECONDS makes it a long one with a fresh seed."""

import os

import pytest

from support import paths

SOURCES = paths.ROOT / "tests" / "fuzz"
TOPICS = sorted(source.stem.removeprefix("fuzz_") for source in SOURCES.glob("fuzz_*.c"))


@pytest.mark.once
@pytest.mark.parametrize("topic", TOPICS)
def test_fuzz(run, tmp_path, topic):
    seconds = int(os.environ.get("FUZZ_SECONDS", "0"))
    options = [f"-max_total_time={seconds or 4}", f"-seed={0 if seconds else 1}", "-timeout=25"]
    if (dictionary := SOURCES / f"{topic}.dict").exists():
        options.append(f"-dict={dictionary}")
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    seeds = SOURCES.glob(f"seeds/{topic}")
    fuzzer = paths.PLAIN_BUILD / "fuzz" / f"fuzz_{topic}"
    result = run(fuzzer, *options, f"-artifact_prefix={fuzzer}-", corpus, *seeds, timeout=None)
    assert "DONE" in result.stderr
