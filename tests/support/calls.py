"""What the scenarios of every call and of timers share."""

from __future__ import annotations

import json
from pathlib import Path

from support.report import STATES, Row, matching
from support.whoheld import Whoheld


def functions(whoheld: Whoheld, trace: Path) -> list[Row]:
    result = whoheld("functions", trace, "--per-thread", "--json")
    assert result.status == 0, result.stderr
    rows: list[Row] = json.loads(result.stdout)["functions"]
    return rows


def calls_by_thread(rows: list[Row], function: str) -> dict[tuple[int, str], int]:
    """Keyed by the process's index and the thread's name."""
    found = matching(rows, function=function, own=True)
    return {(row["process"], row["thread"]): row["ncalls"] for row in found}


def assert_adds_up(timer: Row) -> None:
    assert sum(timer["time_ns"][state] for state in STATES) == timer["total_ns"], timer
    if timer["calls"]:
        assert timer["min_ns"] <= timer["median_ns"] <= timer["p99_ns"] <= timer["max_ns"], timer
