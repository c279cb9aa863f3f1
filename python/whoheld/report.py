"""A report as typed objects. The fields are those of ``whoheld report --json``.

Times are nanoseconds, and None is unknown. A stack has its innermost frame first.
"""

# Annotations are read as the objects are built, so they must be real types on Python 3.9 too.
import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Optional, Union, get_args, get_origin

from ._text import printable


@dataclass(frozen=True)
class Frame:
    file: str
    line: int
    function: str
    qualname: str
    source: Optional[str]
    library: Optional[str]
    own: bool

    def __str__(self) -> str:
        return printable(f"{self.file}:{self.line} in {self.function}")


@dataclass(frozen=True)
class _Placed:
    stack: tuple[Frame, ...] = field(repr=False)

    @property
    def frame(self) -> Optional[Frame]:
        """The innermost frame of your own code, or else the innermost of all."""
        return next((it for it in self.stack if it.own), self.stack[0] if self.stack else None)


@dataclass(frozen=True)
class Resource:
    """What is waited for."""

    kind: str
    name: str


@dataclass(frozen=True)
class Party(_Placed):
    """A culprit or a victim."""

    pid: int
    tid: int
    thread: str
    task: Optional[str]
    time_ns: int
    acquired_stack: tuple[Frame, ...] = field(repr=False)


@dataclass(frozen=True)
class Edge:
    """A link of a deadlock or of a lock order."""

    pid: int
    thread: str
    task: Optional[str]
    episode: Optional[str]
    holds: Optional[Resource]
    hold_stack: tuple[Frame, ...] = field(repr=False)
    wants: Optional[Resource]
    want_stack: tuple[Frame, ...] = field(repr=False)


@dataclass(frozen=True)
class Incident:
    start_ns: int
    duration_ns: int
    holder: Optional[str]
    waiter: Optional[str]


@dataclass(frozen=True)
class Link(_Placed):
    thread: Optional[str]
    task: Optional[str]
    waits_for: Optional[Resource]


@dataclass(frozen=True)
class Root(_Placed):
    """What a wait goes back to, and the chain of waits that leads there."""

    time_ns: int
    state: str
    doing: str
    threads: tuple[Party, ...]
    chain: tuple[Link, ...]


@dataclass(frozen=True)
class Explanation:
    time_ns: int
    gave_up_ns: int
    unexplained_ns: int
    roots: tuple[Root, ...]


@dataclass(frozen=True)
class Prediction:
    change: str
    recorded_ns: int
    predicted_ns: int
    low_ns: int
    high_ns: int


@dataclass(frozen=True, repr=False)
class Finding:
    """`str()` gives it as the text report does."""

    kind: str
    pid: int
    cost_ns: int
    summary: str
    advice: str
    resource: Optional[Resource]
    activity: str
    culprits: tuple[Party, ...]
    victims: tuple[Party, ...]
    edges: tuple[Edge, ...]
    worst: Optional[Incident]
    explanation: Optional[Explanation]
    prediction: Optional[Prediction]
    text: str

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return printable(f"<{self.kind}: {self.summary}>")


@dataclass(frozen=True)
class Notice:
    kind: str
    count: int
    message: str


@dataclass(frozen=True)
class Place(_Placed):
    """A line at which threads waited, and no finding says why."""

    time_ns: int
    what: str
    why: Optional[str]
    resource: Optional[Resource]
    unfinished: bool
    threads: tuple[Party, ...]


@dataclass(frozen=True)
class Unexplained:
    time_ns: int
    share: float
    places: tuple[Place, ...]


@dataclass(frozen=True)
class OpenWait(_Placed):
    """A wait that had not ended when the block did."""

    pid: int
    tid: int
    thread: str
    task: Optional[str]
    resource: Resource
    op: str
    duration_ns: int
    timed: bool
    holder: Optional[str]
    holder_tid: Optional[int]


@dataclass(frozen=True)
class States:
    """How time was spent. The seven add up to the whole."""

    gil_held: int
    gil_wait: int
    lock_wait: int
    queue_wait: int
    sync_wait: int
    nogil_cpu: int
    blocked: int


@dataclass(frozen=True)
class Process:
    pid: int
    name: Optional[str]
    python: str
    cpu_ns: int
    time_ns: States


@dataclass(frozen=True)
class Thread:
    pid: int
    tid: int
    name: str
    daemon: bool
    ended: bool
    start_ns: int
    end_ns: int
    cpu_ns: int
    time_ns: States


@dataclass(frozen=True)
class Task:
    """The tasks of one name on one thread."""

    pid: int
    name: str
    thread: str
    count: int
    life_ns: int
    running_ns: int
    lock_wait_ns: int
    queue_wait_ns: int
    sync_wait_ns: int


@dataclass(frozen=True)
class Spread:
    count: Optional[int]
    median_ns: Optional[int]
    p99_ns: Optional[int]
    longest_ns: Optional[int]


@dataclass(frozen=True)
class Usage:
    """One thread's or task's waits for one resource."""

    tid: int
    thread: str
    task: Optional[str]
    contentions: Optional[int]
    wait_ns: int


@dataclass(frozen=True)
class _Used(Resource):
    pid: int
    site: Optional[Frame]
    instances: int
    threads: tuple[Usage, ...] = field(repr=False)


@dataclass(frozen=True)
class Sync(_Used):
    """The GIL, an Event, a Future or the like."""

    contentions: Optional[int]
    wait_ns: int
    waits: Spread


@dataclass(frozen=True)
class Lock(Sync):
    acquisitions: Optional[int]
    held_ns: Optional[int]
    holds: Spread


@dataclass(frozen=True)
class Queue(_Used):
    gets: Optional[int]
    puts: Optional[int]
    get_wait_ns: int
    put_wait_ns: int
    capacity: Optional[int]
    depth: Optional[int]
    max_depth: Optional[int]
    mean_stay_ns: Optional[int]


@dataclass(frozen=True)
class Loop:
    """An event loop. The three last times are of the turns in which it could not listen."""

    pid: int
    tid: int
    thread: str
    turns: int
    busy_share: float
    summary: Optional[str]
    unfinished_ns: int
    median_ns: Optional[int]
    p99_ns: Optional[int]
    longest_ns: Optional[int]


@dataclass(frozen=True)
class Blockage(Resource):
    """The wait that one thread caused another, on one lock or the GIL."""

    pid: int
    holder: str
    waiter: Optional[str]
    time_ns: int
    acquired_at: Optional[Frame]


@dataclass(frozen=True)
class Timer:
    """A span or a timed function."""

    name: str
    calls: int
    total_ns: int
    median_ns: Optional[int]
    p99_ns: Optional[int]
    max_ns: Optional[int]
    time_ns: States


@dataclass(frozen=True, repr=False)
class Report:
    """`str()` gives its `text`, and `json` has the fields that are not among these."""

    duration_ns: int
    epoch_ns: int
    partial: bool
    notices: tuple[Notice, ...]
    findings: tuple[Finding, ...]
    unexplained: Unexplained
    open_waits: tuple[OpenWait, ...]
    processes: tuple[Process, ...]
    threads: tuple[Thread, ...]
    tasks: tuple[Task, ...]
    gil: tuple[Sync, ...]
    locks: tuple[Lock, ...]
    queues: tuple[Queue, ...]
    syncs: tuple[Sync, ...]
    loops: tuple[Loop, ...]
    blocked_by: tuple[Blockage, ...]
    spans: tuple[Timer, ...]
    timed: tuple[Timer, ...]
    text: str
    outline: str
    page: Optional[str]
    json: Mapping[str, Any]

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Report of {self.duration_ns / 1e9:.3g} s: {list(self.findings)}>"


def _build(kind: Any, value: Any) -> Any:
    if get_origin(kind) is tuple:
        return tuple(_build(get_args(kind)[0], item) for item in value or ())
    if get_origin(kind) is Union:
        kind = get_args(kind)[0]
    if value is None or not hasattr(kind, "__dataclass_fields__"):
        return value
    return kind(*(_build(it.type, value.get(it.name)) for it in dataclasses.fields(kind)))
