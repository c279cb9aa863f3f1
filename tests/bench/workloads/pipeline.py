"""Typical: three stages joined by bounded queues, with a little work on each item."""

import json
import queue
from typing import Optional

from harness import in_threads, scaled, timed

raw: queue.Queue[Optional[str]] = queue.Queue(256)
parsed: queue.Queue[Optional[dict[str, list[str]]]] = queue.Queue(256)


def read() -> None:
    for i in range(scaled(50_000)):
        raw.put(json.dumps({"id": i, "tags": ["a", "b", "c"]}))
    raw.put(None)


def parse() -> None:
    for line in iter(raw.get, None):
        parsed.put(json.loads(line))
    parsed.put(None)


def store() -> None:
    assert sum(len(record["tags"]) for record in iter(parsed.get, None)) == 3 * scaled(50_000)


timed(lambda: in_threads(read=read, parse=parse, store=store))
