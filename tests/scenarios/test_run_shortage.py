"""Short of disk or of /dev/shm, the program runs on and the user learns what is missing."""

import pytest

from support.capture import container

FINISH = "import time; time.sleep(1.5); print('finished'); exit(4)"


def run_in(prefix, whoheld, *arguments):
    result = whoheld.processes.run(*prefix, whoheld.binary, "run", *arguments)
    assert (result.status, result.stdout) == (4, "finished\n"), result.stderr
    return result.stderr


@pytest.mark.parametrize("size", ["64m", "4m"])
def test_a_small_shm_is_enough(whoheld, default_python, size):
    trace = whoheld.new_trace()
    said = run_in(container(size), whoheld, "-o", trace, default_python, "-c", FINISH)
    assert "/dev/shm" not in said
    assert whoheld.report(trace).thread("MainThread")


def test_a_tiny_shm(whoheld, default_python):
    said = run_in(container("64k"), whoheld, default_python, "-c", FINISH)
    assert "Free or enlarge /dev/shm" in said
    assert "without being recorded" in said


def test_shm_fills_up(whoheld, default_python):
    script = 'cat /dev/zero >/dev/shm/filler; "$@"'
    said = run_in(container("8m"), whoheld, "sh", "-c", script, "sh", default_python, "-c", FINISH)
    assert "/dev/shm filled up" in said
    assert "no Python was recorded" not in said


@pytest.mark.parametrize("when", ["before", "during"])
def test_a_full_disk(whoheld, default_python, when):
    disk = whoheld.directory / "disk"
    disk.mkdir()
    prefix = container("64m", {disk: "1m"})
    fill = "cat /dev/zero >disk/filler"
    command = [default_python, "-c", FINISH]
    if when == "before":
        prefix += ["sh", "-c", f'{fill}; exec "$@"', "sh"]
    else:
        command[-1] = f"import os, time; time.sleep(1.5); os.system('{fill}'); {FINISH}"
    said = run_in(prefix, whoheld, "-o", "disk/trace", *command)
    assert "the disk of disk/trace" in said
    assert ("MainThread" in said) == (when == "during")
    assert "no Python was recorded" not in said
