"""`whoheld requests --json`, with look-ups and the checks that always hold."""

from __future__ import annotations

import json

from support.report import Row, matching, only
from support.whoheld import Whoheld


class Requests(Row):
    def __init__(self, whoheld: Whoheld, *arguments: object) -> None:
        result = whoheld("requests", "--json", "--slowest=1000", *arguments)
        assert result.status == 0, result.stderr
        super().__init__(json.loads(result.stdout))
        for request in self["requests"] + self["unfinished"]:
            times = [part["time_ns"] for part in request["parts"]]
            assert sum(times) == request["duration_ns"], request
            assert times == sorted(times, reverse=True), request
        for name in self["names"]:
            assert name["median_ns"] <= name["p99_ns"] <= name["max_ns"], name

    def counts(self) -> dict[str, int]:
        return {row["name"]: row["count"] for row in self["names"]}

    def named(self, name: str) -> Row:
        return only(self["names"], name=name)

    def slowest(self, name: str) -> Row:
        return matching(self["requests"], name=name)[0]
