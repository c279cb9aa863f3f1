"""What the tests of run, record, snapshot and doctor share."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support.needs import need
from support.processes import Process, Result, wait_until
from support.whoheld import Whoheld


class Service:
    """programs/capture/service.py, started after `prefix`, once it is ready."""

    def __init__(
        self,
        whoheld: Whoheld,
        *prefix: object,
        label: str = "worker",
        crowd: int = 0,
        **options: Any,
    ) -> None:
        self.stop_file = whoheld.directory / f"stop-{label}"
        self.threads = {f"{label}-a", f"{label}-b"}
        program = whoheld.programs / "capture" / "service.py"
        self.process: Process = whoheld.processes.start(
            *prefix, program, self.stop_file, label, crowd, **options
        )
        self.pid = int(self.process.wait_for_line("ready"))

    def finish(self) -> Result:
        self.stop_file.touch()
        return self.process.wait()


def state_of(pid: int) -> str:
    """The letter that ps shows; Z once it is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def sessions(whoheld: Whoheld) -> list[str]:
    listing = whoheld.processes.run("lttng", "--mi=xml", "list").stdout
    return re.findall(r"<session><name>(.*?)</name>", listing)


def daemon_pid(user: Whoheld) -> int:
    """The daemon of the `plain_user` fixture."""
    return int((user.directory / ".lttng" / "lttng-sessiond.pid").read_text())


def wait_until_recorded(trace: Path, text: str) -> None:
    """A trace cannot be read before its recording ends, but its streams hold text as it is."""

    def is_there() -> bool:
        streams = trace.glob("**/ust/pid/*/whoheld_*")
        try:
            return any(text.encode() in stream.read_bytes() for stream in streams)
        except FileNotFoundError:  # whoheld moves and deletes folders as it records
            return False

    wait_until(is_there, f"{text} to reach the disk")


def recorded_pids(trace: Path) -> set[int]:
    """Those that have a folder, which LTTng names NAME-PID-DATE-TIME."""
    return {int(folder.name.split("-")[-3]) for folder in trace.glob("**/ust/pid/*")}


def flight_stores(recorder: int) -> list[Path]:
    return list(Path("/dev/shm").glob(f"whoheld-flight-*-{recorder}-*"))


def size_of(folder: Path) -> int:
    du = subprocess.run(["du", "-sb", folder], capture_output=True, text=True, check=False)
    return int(du.stdout.split()[0])


def unshare(*kinds: str) -> list[str]:
    command = ["unshare", *([] if os.geteuid() == 0 else ["--map-root-user"]), *kinds]
    works = subprocess.run([*command, "true"], capture_output=True, check=False).returncode == 0
    need(works, "permission to make namespaces", "allow user namespaces, or run as root")
    return command


def container(shm: str, disks: dict[Path, str] | None = None) -> list[str]:
    """A prefix that runs a command as root, with an LTTng daemon that ends when it does."""
    sizes = {Path("/run"): "1m", Path("/dev/shm"): shm, **(disks or {})}
    mounts = [
        f"mount -t tmpfs -o size={size} tmpfs {shlex.quote(str(at))}" for at, size in sizes.items()
    ]
    script = " && ".join([*mounts, 'exec "$@"'])
    return [*unshare("--pid", "--kill-child", "--mount-proc"), "sh", "-c", script, "sh"]


def output_of(whoheld: Whoheld, *command: object, **options: Any) -> str:
    """Runs any command, which must succeed."""
    result = whoheld.processes.run(*command, **options)
    assert result.status == 0, result.stderr
    return result.stdout


@contextlib.contextmanager
def session_by_hand(user: Whoheld, events: str = "whoheld:*") -> Iterator[Path]:
    """Records with LTTng's own command and defaults, and gives the trace's folder."""
    trace = user.new_trace()
    output_of(user, "lttng", "create", "--output", trace)
    output_of(user, "lttng", "enable-event", "-u", events)
    output_of(user, "lttng", "start")
    yield trace
    output_of(user, "lttng", "destroy")
