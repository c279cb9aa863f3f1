"""Redis and PostgreSQL for one test, each on a socket in a private folder, and not traced."""

from __future__ import annotations

import contextlib
import os
import pwd
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support.needs import need
from support.processes import Environment, Process, Processes, wait_until


@contextlib.contextmanager
def private_processes() -> Iterator[Processes]:
    """Never root's, whom PostgreSQL refuses. The folder's path is short enough for a socket."""
    with tempfile.TemporaryDirectory(prefix="whoheld-backend-") as folder:
        identity: dict[str, Any] = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            identity = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        processes = Processes(Path(folder), without_postgresql_settings(), **identity)
        try:
            yield processes
        finally:
            processes.close(keep_lttng=True)


def without_postgresql_settings() -> Environment:
    """The user's own could lead to another server."""
    return {name: None for name in os.environ if name.startswith("PG")}


def wait_until_ready(server: Process) -> None:
    def is_ready() -> bool:
        log = server.stdout + server.stderr
        assert server.popen.poll() is None, log
        return "ready to accept connections" in log.lower()

    wait_until(is_ready, f"{server.command[0]} to start")


@contextlib.contextmanager
def redis() -> Iterator[Environment]:
    # Redis is one program of several names. This one's package comes without a service.
    program = shutil.which("redis-server") or shutil.which("redis-check-rdb")
    need(program, "Redis", "install redis-tools")
    with private_processes() as processes:
        socket = processes.directory / "socket"
        options = ("--port", 0, "--unixsocket", socket, "--save", "")
        wait_until_ready(processes.start("redis-server", *options, executable=program))
        yield {"REDIS_SOCKET": socket}


@contextlib.contextmanager
def postgresql() -> Iterator[Environment]:
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    need(found, "PostgreSQL", "run ./dev test")
    initdb = found[-1]
    with private_processes() as processes:
        folder = processes.directory
        made = processes.run(initdb, "--no-sync", "--no-locale", "-EUTF8", "-Ushop", "data")
        assert made.status == 0, made.stderr
        options = ("-D", "data", "-F", "-h", "", "-k", folder)
        wait_until_ready(processes.start(initdb.with_name("postgres"), *options))
        address = {"PGHOST": folder, "PGUSER": "shop", "PGDATABASE": "postgres"}
        yield {**without_postgresql_settings(), **address}
