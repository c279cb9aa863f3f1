"""Checks of findings against the lines that a program in programs/findings tags with a comment."""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence
from typing import Any

import pytest

from support.report import Row
from support.whoheld import PROGRAMS

FOLDER = PROGRAMS / "findings"
OTHERS = ("corpus", "loops", "native", "outside", "sampled", "tasks", "trees")
TAGGED = (FOLDER, *(PROGRAMS / name for name in OTHERS))


def on(pythons: Sequence[str], title: str, *values: object) -> list[Any]:
    """Parameters for one scenario: two interpreters chosen by its title, the rest if --slow."""
    turn = zlib.crc32(title.encode())
    quick = {pythons[(turn + step) % len(pythons)] for step in (0, len(pythons) // 2)}
    return [
        pytest.param(
            name, *values, id=f"{title}-{name}", marks=() if name in quick else pytest.mark.slow
        )
        for name in pythons
    ]


def tags(stack: list[Row]) -> set[str]:
    """The tags of the innermost frame that is in one of the programs."""
    for frame in stack:
        path = FOLDER / frame["file"]
        if path.parent in TAGGED and path.suffix == ".py" and path.exists():
            line = path.read_text().splitlines()[frame["line"] - 1]
            return set(re.findall(r"# ([A-Z_]+)\b", line))
    return set()


def names(parties: list[Row]) -> set[str]:
    return {party["thread"] for party in parties}


def first_finding(report: Row, kind: str) -> Row:
    seen = [finding["summary"] for finding in report["findings"]]
    assert seen, "there is no finding"
    finding: Row = report["findings"][0]
    assert finding["kind"] == kind, seen
    return finding
