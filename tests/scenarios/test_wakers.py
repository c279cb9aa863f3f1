"""Every wait that ends says who ended it, and from which line."""

import pytest

from support.report import matching

WAYS = "Lock RLock mutex rwlock mtx_t signal broadcast cnd_t sem_t Event SimpleQueue".split()


def functions(stack):
    return [frame["function"] for frame in stack]


@pytest.mark.pythons("3.9", "system", "3.13", "3.14t", "3.15")
def test_each_sort_of_wait_has_its_waker_and_the_line(whoheld, python):
    report = whoheld.run(python, "figures/wakers.py").report
    resources = report["locks"] + report["queues"] + report["syncs"]
    hand_offs = [row for resource in resources for row in resource["hand_offs"]]
    for way in WAYS:
        longest = max(matching(hand_offs, thread=way), key=lambda row: row["wait_ns"])
        assert (longest["waker"], longest["count"]) == (f"{way}-waker", 1)
        assert "let_go" in functions(longest["waker_stack"]), way


@pytest.mark.pythons("3.9", "system", "3.15")
def test_the_gil_is_handed_over_by_another_thread(whoheld, python):
    (gil,) = whoheld.run(python, "figures/gil_wakers.py").report["gil"]
    assert all(row["waker"] != row["thread"] for row in gil["hand_offs"])
    longest = matching(gil["hand_offs"], thread="nap")[0]
    assert longest["waker"] == "spin"
    assert "spin" in functions(longest["waker_stack"])
