"""Real programs, and how to take each through a life: idle, under light load, and idle again."""

from __future__ import annotations

import contextlib
import importlib.util
import json
import os
import re
import shlex
import signal
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from support import backends
from support.needs import need
from support.processes import Environment, Process, wait_until
from support.whoheld import PROGRAMS, Whoheld

FOLDER = PROGRAMS / "corpus"
PYTHON = "/usr/bin/python3"
HANG_SECONDS = 4
ALARMING = re.compile(r"Traceback|\w*(?:Error|Warning|Exception)\b|ERROR|CRITICAL")


@dataclass(frozen=True)
class Member:
    """A server, which client.py loads and SIGTERM ends; or a job, which reads `orders` from a
    named pipe, carries them out and ends."""

    command: str
    modules: str
    protocol: str = "http"
    # Matches its output once it has started. Its group is the port, if it has one.
    ready: str = r"127\.0\.0\.1:([1-9]\d*)\D"
    backend: Callable[[], contextlib.AbstractContextManager[Environment]] | None = None
    clients: int = 2
    requests: int = 20
    orders: str | None = None
    outcome: str = ""
    files: dict[str, str] = field(default_factory=dict)


GUNICORN = "python -m gunicorn --bind 127.0.0.1:0 --workers 2"
WAITRESS = "waitress-serve --listen 127.0.0.1:0 --threads 4"
CELERY = "python -m celery --app celery_app worker --concurrency 2 --loglevel info --without-mingle"
UWSGI = (
    "uwsgi --plugin python3 --http-socket 127.0.0.1:0 --master --die-on-term --processes 2"
    " --add-header Connection:close --thunder-lock --module flask_app"
)


def celery(pool: str) -> Member:
    command = f"{CELERY} --pool {pool}"
    return Member(command, "celery redis", "celery", r" ready\.", backends.redis, clients=1)


def process_pool(name: str, module: str) -> Member:
    return Member(f"python process_pools.py {name}", module, "desk", clients=1, requests=10)


MEMBERS = {
    "gunicorn_sync": Member(f"{GUNICORN} flask_app", "gunicorn flask"),
    "gunicorn_gthread": Member(f"{GUNICORN} --threads 4 flask_app", "gunicorn flask"),
    "gunicorn_gevent": Member(f"{GUNICORN} --worker-class gevent flask_app", "gunicorn gevent"),
    "uwsgi_threads": Member(f"{UWSGI} --threads 2", "flask"),
    "uwsgi_processes": Member(UWSGI, "flask"),
    "waitress": Member(f"{WAITRESS} flask_app:application", "waitress flask"),
    "cheroot": Member("python cheroot_server.py", "cheroot flask"),
    "uvicorn": Member("python -m uvicorn --port 0 --lifespan off asgi_app:application", "uvicorn"),
    "aiohttp": Member("python aiohttp_server.py", "aiohttp"),
    "django": Member(
        f"{GUNICORN} --threads 2 --preload django_app",
        "gunicorn django psycopg2",
        backend=backends.postgresql,
    ),
    "sqlalchemy": Member(
        f"{WAITRESS} sqlalchemy_app:application",
        "waitress sqlalchemy psycopg2",
        backend=backends.postgresql,
    ),
    "celery_prefork": celery("prefork"),
    "celery_threads": celery("threads"),
    "grpc": Member("python grpc_server.py", "grpc", "grpc"),
    "zmq": Member("python zmq_server.py", "zmq", "zmq"),
    "multiprocessing": process_pool("multiprocessing", "multiprocessing"),
    "process_executor": process_pool("executor", "concurrent"),
    "joblib": process_pool("joblib", "joblib"),
    "apscheduler": Member("python scheduler.py", "apscheduler", "desk", clients=1),
    "pip": Member(
        "python -m pip --isolated install --verbose --no-index --no-build-isolation --no-cache-dir"
        " --disable-pip-version-check --target installed --requirement orders",
        "pip setuptools wheel",
        ready="Using pip",
        orders="./shop\n",
        outcome="Successfully installed shop-1.0",
        files={
            "shop/pyproject.toml": "project = {name = 'shop', version = '1.0'}",
            "shop/a.py": "",
        },
    ),
    "xdist": Member(
        "python -m pytest -c /dev/null --rootdir . --noconftest --basetemp temporary"
        " -p no:cacheprovider -p xdist.plugin -p suite --numprocesses 2 --pyargs suite",
        "xdist",
        ready="collected\n",
        orders="",
        outcome="60 passed",
    ),
}


@dataclass
class Behaviour:
    """What must be the same with and without the tracer."""

    answers: list[object]
    status: int
    alarms: set[str]


class Life:
    """One run of a member. `periods` has the start and end of each part of it, in epoch ns."""

    def __init__(
        self, whoheld: Whoheld, member: Member, environment: Environment, trace: Path | None
    ) -> None:
        self.processes, self.member = whoheld.processes, member
        self.folder = Path(tempfile.mkdtemp(dir=whoheld.directory))
        self.environment = {
            "PYTHONPATH": FOLDER,
            "PYTHONUNBUFFERED": 1,
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1,
            **environment,
        }
        self.periods: dict[str, tuple[int, int]] = {}
        self.answers: list[object] = []
        for name, text in member.files.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text(text)
        os.mkfifo(self.folder / "orders")
        tracer = (whoheld.binary, "run", "-o", trace, "--") if trace else ()
        # All its output goes to stdout, so that stderr is whoheld's alone.
        self.process = self.start(*tracer, "sh", "-c", 'exec "$@" 2>&1', "sh", *self.command())
        self.port = wait_until(self.find_port, f"{member.command} to start", 60)[0]

    def command(self) -> Sequence[object]:
        words = shlex.split(self.member.command)
        return [
            PYTHON if word == "python" else FOLDER / word if word.endswith(".py") else word
            for word in words
        ]

    def start(self, *command: object) -> Process:
        return self.processes.start(*command, env=self.environment, cwd=self.folder)

    def find_port(self) -> list[str]:
        assert self.process.popen.poll() is None, self.process.stdout + self.process.stderr
        return re.findall(self.member.ready, self.process.stdout)

    @contextlib.contextmanager
    def period(self, name: str) -> Iterator[None]:
        start = time.time_ns()
        yield
        self.periods[name] = (start, time.time_ns())

    def start_load(self) -> Process:
        """Returns the process whose end is the load's."""
        member = self.member
        if member.orders is not None:
            (self.folder / "orders").write_text(member.orders)
            return self.process
        load = (member.protocol, self.port, member.clients, member.requests)
        return self.start(PYTHON, FOLDER / "client.py", *load)

    def load(self) -> None:
        result = self.start_load().wait()
        assert result.status == 0, result.stdout + result.stderr + self.process.stdout
        if self.member.orders is None:
            self.answers = json.loads(result.stdout)
        else:
            self.answers = re.findall(self.member.outcome, result.stdout)

    def kill(self) -> None:
        """Asked to end, a program that hangs would only begin to wait for something else."""
        for pid, name in list(self.processes.descendants()):
            if not name.startswith(("whoheld", "lttng")):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)

    def end(self) -> Behaviour:
        self.process.popen.terminate()
        result = self.process.wait()
        # whoheld tells of a death by a signal as a shell does.
        status = 128 + signal.SIGTERM if result.status == -signal.SIGTERM else result.status
        return Behaviour(self.answers, status, set(ALARMING.findall(result.stdout)))


@contextlib.contextmanager
def surroundings(member: Member) -> Iterator[Environment]:
    """Gives the variables that lead to the member's backend."""
    for module in member.modules.split():
        need(importlib.util.find_spec(module), f"The module {module}", "run ./dev test")
    with member.backend() if member.backend else contextlib.nullcontext({}) as environment:
        yield environment


@dataclass
class Recording:
    trace: Path
    periods: dict[str, tuple[int, int]]
    traced: Behaviour
    untraced: Behaviour


def record(whoheld: Whoheld, member: Member, idle: float) -> Recording:
    with surroundings(member) as environment:
        plain = Life(whoheld, member, environment, None)
        plain.load()
        untraced = plain.end()

        trace = whoheld.new_trace()
        life = Life(whoheld, member, environment, trace)
        with life.period("unused"):
            time.sleep(idle)
        with life.period("loaded"):
            life.load()
        if member.orders is None:
            with life.period("idle"):
                time.sleep(idle)
        return Recording(trace, life.periods, life.end(), untraced)


def record_fault(whoheld: Whoheld, member: Member, fault: str, hangs: bool) -> Path:
    with surroundings(member) as environment:
        trace = whoheld.new_trace()
        life = Life(whoheld, member, {**environment, "FAULT": fault}, trace)
        if hangs:
            life.start_load()
            wait_until(lambda: "about to hang" in life.process.stdout, "the hang")
            time.sleep(HANG_SECONDS)
            life.kill()
        else:
            life.load()
        life.end()
        return trace
