"""`whoheld report --json`, with look-ups and the checks that hold for every report."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

Row = dict[str, Any]

MS = 1_000_000
STATES = ("gil_held", "gil_wait", "lock_wait", "queue_wait", "sync_wait", "nogil_cpu", "blocked")


def assert_close(reported_ns: float, measured_ns: float) -> None:
    """Within 5% or 5 ms of what the program measured itself."""
    assert abs(reported_ns - measured_ns) <= max(0.05 * measured_ns, 5 * MS), (
        f"reported {reported_ns / MS:.1f} ms, but the program measured {measured_ns / MS:.1f} ms"
    )


def assert_within(reported_ns: float, measured_ns: Sequence[int]) -> None:
    """As `assert_close`, for a measurement that gives the least and the most it can be."""
    least, most = measured_ns
    assert_close(reported_ns, min(max(reported_ns, least), most))


def matching(rows: list[Row], **fields: object) -> list[Row]:
    return [row for row in rows if all(row.get(key) == value for key, value in fields.items())]


def only(rows: list[Row], **fields: object) -> Row:
    found = matching(rows, **fields)
    seen = [{key: row.get(key) for key in fields} for row in rows[:50]]
    assert len(found) == 1, f"{len(found)} rows have {fields}, among {seen}"
    return found[0]


def share(lock: Row, thread: str) -> Row:
    return only(lock["threads"], thread=thread)


def notices(report: Row) -> set[str]:
    return {notice["kind"] for notice in report["notices"]}


def assert_waited(thread: Row, state: str, measured_ns: Sequence[int]) -> None:
    """A timed wait is spent in that state, but for the wait for the GIL that ends it."""
    times, (least, most) = thread["time_ns"], measured_ns
    assert_within(times[state], (least - times["gil_wait"], most))


class Report(Row):
    def thread(self, name: str, **fields: object) -> Row:
        return only(self["threads"], name=name, **fields)

    def lock(self, **fields: object) -> Row:
        return only(self["locks"], **fields)

    def queue(self, **fields: object) -> Row:
        return only(self["queues"], **fields)

    def findings(self, kind: str) -> list[Row]:
        return matching(self["findings"], kind=kind)

    def locks_used_by(self, thread: str, **fields: object) -> list[Row]:
        locks = matching(self["locks"], **fields)
        return [lock for lock in locks if matching(lock["threads"], thread=thread)]

    def made_in(self, function: str, table: str = "locks", **fields: object) -> Row:
        """The row whose object was made by that function of the traced program."""

        def maker(row: Row) -> object:
            own = (frame for frame in row["site_stack"] if "/programs/" in frame["file"])
            return next((frame["function"] for frame in own), None)

        return only([{**row, "maker": maker(row)} for row in self[table]], maker=function, **fields)

    def thread_names(self, **fields: object) -> set[str]:
        return {thread["name"] for thread in matching(self["threads"], **fields)}

    def check(self) -> None:
        assert self["format"] == 1
        assert self["duration_ns"] > 0
        pids = {process["pid"] for process in self["processes"]}
        for row in self["threads"] + self["locks"] + self["queues"]:
            assert row["pid"] in pids, row
        for thread in self["threads"]:
            times = [thread["time_ns"][state] for state in STATES]
            assert all(isinstance(time, int) and time >= 0 for time in times), thread
            assert sum(times) == thread["end_ns"] - thread["start_ns"], thread
            assert 0 <= (thread["lock_held_ns"] or 0) <= sum(times), thread
            assert thread["cpu_ns"] >= 0, thread
        for lock in self["locks"]:
            assert min(lock["acquisitions"] or 0, lock["contentions"]) >= 0, lock
            for key in ("wait_ns", "held_ns"):
                shares = [share[key] or 0 for share in lock["threads"]]
                assert min(shares, default=0) >= 0, lock
                assert sum(shares) == (lock[key] or 0), lock
        for queue in self["queues"]:
            assert min(queue["get_wait_ns"], queue["put_wait_ns"]) >= 0, queue
        for finding in self["findings"]:
            assert finding["summary"], finding
            assert finding["advice"], finding
            assert finding["cost_ns"] >= 0, finding
