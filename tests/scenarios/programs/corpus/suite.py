"""Tests for pytest-xdist to share out, and a plug-in that has it wait for the word to begin."""

import fcntl
import time

import pytest
import work


def pytest_xdist_node_collection_finished(node, ids, collected=[]):  # noqa: B006
    collected.append(node)
    if len(collected) == node.config.option.numprocesses:
        print("collected", flush=True)
        with open("orders") as orders:
            orders.read()


@pytest.mark.parametrize("number", range(60))
def test_answer(number, tmp_path):
    if work.FAULT == "shared_fixture" and number % 6 == 0:
        with open("fixture.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            time.sleep(0.2)  # FIXTURE
    (tmp_path / "answer").write_text(work.answer(number))
    assert (tmp_path / "answer").read_text() == work.cache[number]
    assert work.crunch(number)
