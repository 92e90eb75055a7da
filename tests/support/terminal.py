# SPDX-License-Identifier: GPL-2.0-only
"""A shell in a tmux of its own, to type into and to read the screen of."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

PROMPT = "ready>"


class Terminal:
    def __init__(self, home: Path, columns: int = 80, rows: int = 24) -> None:
        self._directory = tempfile.TemporaryDirectory(prefix="fnmetric-tmux-")
        self._env = {**os.environ, "HOME": str(home), "LC_ALL": "C.UTF-8", "SHELL": "/bin/sh"}
        self._env.pop("TMUX", None)
        shell = f"PS1='{PROMPT} ' HISTFILE= exec bash --norc --noprofile"
        self.tmux("new-session", "-d", "-x", str(columns), "-y", str(rows), "-c", str(home), shell)
        self.wait_for(PROMPT)

    def tmux(self, *words: str) -> str:
        socket = f"{self._directory.name}/socket"
        command = ["tmux", "-S", socket, "-f", "/dev/null", "-u", *words]
        return subprocess.run(
            command, env=self._env, capture_output=True, encoding="utf-8", check=True
        ).stdout

    def close(self) -> None:
        self.tmux("kill-server")
        self._directory.cleanup()

    def press(self, *keys: str) -> None:
        """Keys by tmux's names for them: "Down", "C-c", "q"."""
        self.tmux("send-keys", "--", *keys)

    def type(self, text: str) -> None:
        self.tmux("send-keys", "-l", "--", text)

    def enter(self, line: str) -> None:
        self.type(line)
        self.press("Enter")

    def resize(self, columns: int, rows: int) -> None:
        self.tmux("resize-window", "-x", str(columns), "-y", str(rows))

    def state(self, name: str) -> str:
        """One of tmux's variables, such as alternate_on."""
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def screen(self, *, styled: bool = False) -> str:
        return self.tmux("capture-pane", "-p", *(["-e"] if styled else []))

    def wait_until(self, holds: Callable[[str], object], *, styled: bool = False) -> str:
        """Returns the first screen of which that holds, and which is not still being drawn."""
        deadline, earlier = time.monotonic() + 60, None
        while not (holds(screen := self.screen(styled=styled)) and screen == earlier):
            assert time.monotonic() < deadline, f"the screen stayed like this:\n{screen}"
            earlier = screen
            time.sleep(0.01)
        return screen

    def wait_for(self, text: str) -> str:
        return self.wait_until(lambda screen: text in screen)
