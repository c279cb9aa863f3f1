"""Commands that have a time limit and leave nothing behind."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypeVar

TIME_LIMIT = 60.0
MARK = "STARTED_BY_TEST"

Environment = Mapping[str, object]
T = TypeVar("T")


def wait_until(condition: Callable[[], T], what: str, limit: float = 30.0) -> T:
    deadline = time.monotonic() + limit
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {limit} s for {what}"
        time.sleep(0.01)
    return result


def contents(file: IO[bytes]) -> str:
    """Reads without moving the offset, which the process shares."""
    size = os.fstat(file.fileno()).st_size
    return os.pread(file.fileno(), size, 0).decode(errors="surrogateescape")


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str


class Process:
    """Its output goes to files: a descendant that outlives it would keep a pipe open."""

    def __init__(self, command: Sequence[object], stdin: str, **options: Any) -> None:
        self.command = [str(word) for word in command]
        self.files = [tempfile.TemporaryFile() for _ in range(3)]
        given, out, err = self.files
        os.pwrite(given.fileno(), stdin.encode(), 0)
        self.popen = subprocess.Popen(
            self.command, stdin=given, stdout=out, stderr=err, start_new_session=True, **options
        )
        self.pid = self.popen.pid

    @property
    def stdout(self) -> str:
        return contents(self.files[1])

    @property
    def stderr(self) -> str:
        return contents(self.files[2])

    def wait_for_line(self, start: str) -> str:
        """Returns the rest of the first whole line of stdout that starts so."""

        def lines() -> list[str]:
            running = self.popen.poll() is None
            found = [line for line in self.stdout.split("\n")[:-1] if line.startswith(start)]
            assert found or running, f"ended without printing {start!r}:\n{self.stderr}"
            return found

        return wait_until(lines, f"the line {start!r}")[0][len(start) :].strip()

    def wait(self, limit: float = TIME_LIMIT) -> Result:
        try:
            return Result(self.popen.wait(limit), self.stdout, self.stderr)
        except subprocess.TimeoutExpired:
            self.stop()
            raise AssertionError(
                f"{self.command} ran for over {limit} s:\n{self.stdout}\n{self.stderr}"
            ) from None

    def stop(self) -> None:
        """Asks first, so that whoheld can remove its session."""
        for number in (signal.SIGTERM, signal.SIGKILL):
            if self.popen.poll() is None:
                os.killpg(self.pid, number)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self.popen.wait(10)


class Processes:
    """Starts commands, and at `close` ends them and all their descendants.

    A descendant is known by a mark in its environment, which even a daemon keeps.
    """

    def __init__(self, directory: Path, environment: Environment, **options: Any) -> None:
        self.directory = directory
        self.mark = uuid.uuid4().hex
        self.environment = dict[str, object](os.environ, **environment)
        self.environment[MARK] = self.mark
        self.options = options
        self.started: list[Process] = []

    def start(
        self, *command: object, env: Environment | None = None, stdin: str = "", **options: Any
    ) -> Process:
        """A variable that `env` sets to None is removed. Other options are Popen's."""
        merged = dict(self.environment, **(env or {}))
        variables = {name: str(value) for name, value in merged.items() if value is not None}
        options = {"cwd": self.directory, **self.options, **options}
        self.started.append(Process(command, stdin, env=variables, **options))
        return self.started[-1]

    def run(self, *command: object, limit: float = TIME_LIMIT, **options: Any) -> Result:
        return self.start(*command, **options).wait(limit)

    def descendants(self) -> Iterator[tuple[int, str]]:
        """The pid and OS name of each one that is still running."""
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if f"{MARK}={self.mark}".encode() in (entry / "environ").read_bytes():
                    yield int(entry.name), (entry / "comm").read_text(errors="replace").strip()

    def close(self, *, keep_lttng: bool) -> None:
        for process in self.started:
            process.stop()
            for file in process.files:
                file.close()
        for pid, name in list(self.descendants()):
            is_lttng = name.startswith("lttng")
            if not (is_lttng and keep_lttng):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGTERM if is_lttng else signal.SIGKILL)
