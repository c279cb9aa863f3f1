"""What the tests of top, its metrics and the trigger share."""

from __future__ import annotations

import re
import shutil
from pathlib import Path
from typing import Any

from support.interpreters import CACHE
from support.needs import need
from support.processes import Result, wait_until
from support.whoheld import PROGRAMS, Whoheld

SHOP = PROGRAMS / "live" / "shop.py"


def line_of(comment: str) -> str:
    """The place of the shop's line that ends in this comment."""
    lines = SHOP.read_text().splitlines()
    (number,) = [i for i, line in enumerate(lines, 1) if line.endswith(f"# {comment}")]
    return f"shop.py:{number}"


class Shop:
    """programs/live/shop.py, once it is ready. `command` ends with the interpreter."""

    def __init__(
        self, whoheld: Whoheld, *command: object, busy: bool = False, **options: Any
    ) -> None:
        self.folder = whoheld.directory / f"shop-{next(whoheld.numbers)}"
        self.folder.mkdir()
        self.process = whoheld.processes.start(
            *command, SHOP, *["busy"] * busy, cwd=self.folder, **options
        )
        self.process.wait_for_line("ready")
        self.pid = self.process.pid

    def order(self, name: str) -> None:
        (self.folder / name).touch()
        wait_until(lambda: not (self.folder / name).exists(), f"the shop to do {name}")

    def finish(self) -> Result:
        (self.folder / "end").touch()
        return self.process.wait()


def prometheus_program(name: str) -> str:
    path = shutil.which(name) or shutil.which(name, path=CACHE / "prometheus/usr/bin")
    need(path, name, "install Debian's prometheus, or run ./dev test")
    assert path
    return path


def parse_metrics(text: str) -> dict[str, float]:
    """By the name and labels as they are written, less the common prefix."""
    samples = [line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#")]
    return {series.removeprefix("whoheld_"): float(value) for series, value in samples}


def metric(metrics: dict[str, float], name: str, first_label: str = "") -> float | None:
    pattern = re.escape(name) + (rf'{{\w+="{re.escape(first_label)}' if first_label else "$")
    return next((value for key, value in metrics.items() if re.match(pattern, key)), None)


def stores_of_top(pid: int) -> list[Path]:
    return list(Path("/dev/shm").glob(f"whoheld-top-{pid}-*"))


class Terminal:
    """A shell in tmux, on a socket of its own."""

    def __init__(self, whoheld: Whoheld, columns: int, rows: int) -> None:
        need(shutil.which("tmux") and shutil.which("dash"), "tmux or dash", "install them")
        self.whoheld = whoheld
        self.socket = whoheld.directory / f"tmux-{next(whoheld.numbers)}"
        # Unlike bash, it does not mend the modes that a job leaves.
        shell = "PS1='ready> ' exec dash -i"
        self.tmux("-f", "/dev/null", "new-session", "-d", "-x", columns, "-y", rows, shell)
        self.wait_for("ready>")

    def tmux(self, *arguments: object) -> str:
        environment = {"LC_ALL": "C.UTF-8", "SHELL": "/bin/sh", "TMUX": None}
        command = ["tmux", "-S", self.socket, *arguments]
        result = self.whoheld.processes.run(*command, env=environment)
        assert result.status == 0, result.stderr
        return result.stdout

    def press(self, *keys: str) -> None:
        self.tmux("send-keys", *keys)

    def resize(self, columns: int, rows: int) -> None:
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def state(self, name: str) -> str:
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p")

    def wait_for(self, pattern: str) -> re.Match[str]:
        """The match's `string` is the whole screen."""
        try:
            found = wait_until(lambda: re.search(pattern, self.screen(), re.MULTILINE), pattern)
        except AssertionError as error:
            raise AssertionError(f"{error}, on:\n{self.screen()}") from None
        assert found
        return found
