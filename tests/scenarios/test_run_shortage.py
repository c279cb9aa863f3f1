"""Short of disk or of /dev/shm, the program runs on and the user learns what is missing."""

import json

import pytest

from support.capture import container
from support.report import notices, only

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


def test_a_flight_recorder_leaves_room_in_a_small_shm(whoheld, default_python):
    code = """if True:
        import os, shutil, time
        least = 1
        for _ in range(100):
            if os.fork() == 0:
                os._exit(0)
            os.wait()
            time.sleep(0.04)
            usage = shutil.disk_usage("/dev/shm")
            least = min(least, usage.free / usage.total)
        assert least > 0.1, least
        print("finished")
        exit(4)
    """
    trace = whoheld.new_trace()
    run_in(container("8m"), whoheld, "--flight-recorder", "-o", trace, default_python, "-c", code)
    assert notices(whoheld.report(trace)) == {"forgotten_processes"}


def test_a_tiny_shm(whoheld, default_python):
    said = run_in(container("64k"), whoheld, default_python, "-c", FINISH)
    assert "Free or enlarge /dev/shm" in said
    assert "without being recorded" in said


def test_shm_fills_up(whoheld, default_python):
    # As a recording starts, a helper has buffers for a moment.
    script = """
        until [ $(($(stat -f -c "%b - %f" /dev/shm))) -le 3 ]; do sleep 0.01; done
        cat /dev/zero >/dev/shm/filler
        "$@"
    """
    said = run_in(container("8m"), whoheld, "sh", "-c", script, "sh", default_python, "-c", FINISH)
    assert "/dev/shm filled up" in said
    assert "1 Python process is missing" in said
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


def on_a_small_disk(whoheld, python, script):
    """Runs a shell script that leaves disk/trace, and gives its output and that trace's report."""
    disk = whoheld.directory / "disk"
    disk.mkdir()
    variables = {"WHOHELD": whoheld.binary, "PYTHON": python, "TMPDIR": disk}
    variables["SERVICE"] = whoheld.programs / "capture" / "service.py"
    script += '\n"$WHOHELD" report disk/trace --json >report.json'
    prefix = container("64m", {disk: "2m"})
    result = whoheld.processes.run(*prefix, "sh", "-ec", script, env=variables)
    assert result.status == 0, result.stderr
    return result, json.loads((whoheld.directory / "report.json").read_text())


def test_a_recording_leaves_a_disk_its_last_space(whoheld, default_python):
    script = """
        "$WHOHELD" run -o disk/trace "$PYTHON" "$SERVICE" stop worker 30 2>said &
        until grep -q "ends here" said; do sleep 0.05; done
        head -c 400K /dev/zero >disk/own
        touch stop
        wait $!
    """
    result, report = on_a_small_disk(whoheld, default_python, script)
    assert "finished" in result.stdout
    assert report["partial"]
    assert notices(report) - {"no_end", "thinned"} == {"disk_full"}
    assert only(report["threads"], name="worker-a")


def test_the_daemon_leaves_it_too_if_whoheld_cannot(whoheld, default_python):
    script = """
        "$WHOHELD" run -o disk/trace "$PYTHON" "$SERVICE" stop worker 8 >out &
        until grep -q ready out; do sleep 0.05; done
        kill -STOP $!
        until lttng --mi=xml list | grep -q "<enabled>false"; do sleep 0.1; done
        head -c 100K /dev/zero >disk/own
        touch stop
        kill -CONT $!
        wait $!
    """
    _, report = on_a_small_disk(whoheld, default_python, script)
    assert "disk_full" in notices(report)
    assert only(report["threads"], name="worker-a")


def test_a_cap_that_is_too_large_for_its_disk_is_lowered(whoheld, default_python):
    script = '"$WHOHELD" run -o disk/trace --max-size 1G "$PYTHON" -c pass'
    result, report = on_a_small_disk(whoheld, default_python, script)
    assert "the newest 512.0\N{NO-BREAK SPACE}KiB are kept" in result.stderr
    assert not report["partial"]
