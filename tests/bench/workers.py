"""Lasting processes, one for each mode, that take turns while the others are stopped."""

from __future__ import annotations

import contextlib
import json
import os
import random
import re
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.modes import Job, Mode
from support.processes import Environment, Processes

START_SECONDS = 30
TURN_SECONDS = 600
CATCH_UP_SECONDS = 1
QUIET_SECONDS = 0.003


class ModeFailed(Exception):
    def __init__(self, name: str, reason: str) -> None:
        super().__init__(reason.strip())
        self.name = name


@dataclass(frozen=True)
class Program:
    build: Path
    python: Path
    path: Path
    environment: Environment = field(default_factory=dict)


def wants_a_core(pid: int) -> bool:
    return any(
        "\nState:\tR" in path.read_text() for path in Path(f"/proc/{pid}").glob("task/*/status")
    )


def random_layout() -> dict[str, str]:
    """Moves the heap and threads' stacks within their pages, which the kernel never does.

    Any change of environment shifts them, and that alone was worth 2% of a mode's time.
    """
    padding = {f"BENCH_PAD_{n}": "x" * random.randrange(600) for n in range(random.randrange(32))}
    tls_size = 512 + 64 * random.randrange(64)
    return {**padding, "GLIBC_TUNABLES": f"glibc.rtld.optional_static_tls={tls_size}"}


class Worker:
    def __init__(self, name: str, mode: Mode, job: Job, processes: Processes) -> None:
        self.name, self.mode, self.job = name, mode, job
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(f"{job.output}.socket")
        self.listener.listen()
        self.listener.settimeout(0.05)
        address = {"BENCH_SOCKET": self.listener.getsockname()}
        self.process = processes.start(*mode.command(job), env=address | random_layout())

    def failure(self, what: str) -> ModeFailed:
        return ModeFailed(self.name, f"{what}\n{self.process.stderr}")

    def connect(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        with self.listener:
            while self.process.popen.poll() is None and time.monotonic() < deadline:
                if self.mode.ready not in self.process.stdout:
                    time.sleep(0.01)
                    continue
                with contextlib.suppress(socket.timeout), self.listener.accept()[0] as connection:
                    connection.settimeout(TURN_SECONDS)
                    self.channel = connection.makefile("rwb")
                    return
        raise self.failure("it did not start")

    def signal(self, number: int) -> None:
        # A sampler may be pausing its program, whose signals are best left to it.
        send = os.kill if self.mode.samples else os.killpg
        if self.process.popen.poll() is None:
            send(self.process.pid, number)

    def let_sampler_catch_up(self) -> None:
        """It takes at once all the samples that it missed, which is no part of its usual cost."""
        cpu_clock = ~self.process.pid << 3 | 2  # As clock_getcpuclockid makes it.
        deadline = time.monotonic() + CATCH_UP_SECONDS
        while time.monotonic() < deadline:
            used = time.clock_gettime(cpu_clock)
            time.sleep(QUIET_SECONDS)
            # The clock stands still between ticks, and while a thread waits for a core.
            was_quiet = time.clock_gettime(cpu_clock) - used < QUIET_SECONDS / 10
            if was_quiet and not wants_a_core(self.process.pid):
                return

    def take_turn(self, request: object) -> Any:
        self.signal(signal.SIGCONT)
        try:
            if self.mode.samples:
                self.let_sampler_catch_up()
            self.channel.write(json.dumps(request).encode() + b"\n")
            self.channel.flush()
            answer = self.channel.readline()
        except OSError as error:
            raise self.failure(f"it did not answer: {error}") from None
        if not answer or self.process.popen.poll() is not None:
            raise self.failure("it ended early")
        self.signal(signal.SIGSTOP)
        return json.loads(answer)

    def check_end(self) -> None:
        """A tool that did not do its job would look cheap."""
        result = self.process.wait()
        if self.mode.samples:
            count = re.search(self.mode.samples, result.stdout + result.stderr)
            if not count or count[1] == "0":
                raise self.failure("it took no samples")
        elif result.status != 0 or "cannot be preloaded" in result.stderr:
            raise self.failure(f"it ended with status {result.status}")


class Generation:
    """One worker for each mode. They share a hash seed, but each has its own luck in memory."""

    def __init__(self, workers: list[Worker]) -> None:
        self.workers = workers

    def round(self, request: object) -> dict[str, Any]:
        order = random.sample(self.workers, len(self.workers))
        return {worker.name: worker.take_turn(request) for worker in order}

    def signal(self, number: int) -> None:
        for worker in self.workers:
            worker.signal(number)

    def finish(self) -> None:
        # LTTng's daemon talks to every process when a session begins or ends, so all must run.
        self.signal(signal.SIGCONT)
        for worker in self.workers:
            worker.channel.close()
        for worker in self.workers:
            worker.check_end()


@contextlib.contextmanager
def generation(program: Program, modes: Mapping[str, Mode]) -> Iterator[Generation]:
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="whoheld-bench-")))
        seed = random.randrange(1, 2**32)
        processes = Processes(
            folder, {"PYTHONHASHSEED": seed, "TMPDIR": folder, **program.environment}
        )
        workers = []
        stack.callback(processes.close, keep_lttng=True)
        for number, (name, mode) in enumerate(random.sample(list(modes.items()), len(modes))):
            build = mode.build or program.build
            job = Job(build, program.python, program.path, folder / f"{number:02}")
            try:
                stack.enter_context(mode.session(job))
            except subprocess.CalledProcessError as error:
                raise ModeFailed(name, error.stderr) from None
            workers.append(Worker(name, mode, job, processes))
        for worker in workers:
            worker.connect()
        started = Generation(workers)
        stack.callback(started.signal, signal.SIGCONT)
        started.signal(signal.SIGSTOP)
        yield started
