"""A source line is quoted only from the file that ran."""

import os

import pytest

PROGRAM = """import sys, threading, time
def main():
    till = threading.Lock()
    print("ready", flush=True)
    while True:
        with till:
            time.sleep(0.01)
        if "serve" not in sys.argv:
            break
main()
"""
QUOTE = "till = threading.Lock()"


def write_release(folder, text):
    folder.mkdir()
    (folder / "app.py").write_text(text)
    os.utime(folder / "app.py", (1e9, 1e9))
    return folder


@pytest.fixture
def current(tmp_path):
    """A link to the release that runs. Beside it is another, which is as old."""
    write_release(tmp_path / "other", PROGRAM.replace("till", "safe"))
    (tmp_path / "current").symlink_to(write_release(tmp_path / "running", PROGRAM))
    return tmp_path / "current"


def quote_in(report):
    return report.lock(name="till")["site"]["source"]


def replace_file(current):
    (current.parent / "other" / "app.py").replace(current / "app.py")


def replace_link(current):
    current.unlink()
    current.symlink_to("other")


def replace_folder(current):
    current.unlink()
    (current.parent / "other").rename(current)


@pytest.mark.parametrize("replace", [replace_file, replace_link, replace_folder])
def test_a_replacement_with_an_old_date_is_not_quoted(whoheld, default_python, current, replace):
    run = whoheld.run(default_python, current / "app.py")
    (current / "a new neighbour").touch()
    assert quote_in(whoheld.report(run.trace)) == QUOTE
    replace(current)
    assert quote_in(whoheld.report(run.trace)) is None


def test_bytecode_of_another_version_of_the_file(whoheld, default_python, current):
    program = current / "app.py"
    compiled = current / "app.pyc"
    compiler = "import py_compile, sys; py_compile.compile(*sys.argv[1:])"
    assert whoheld.processes.run(default_python, "-c", compiler, program, compiled).status == 0
    assert quote_in(whoheld.run(default_python, compiled).report) == QUOTE
    program.write_text("import os\n" + PROGRAM)
    assert quote_in(whoheld.run(default_python, compiled).report) is None


def test_a_file_replaced_before_the_recording_is_not_quoted(whoheld, default_python, current):
    server = whoheld.processes.start(
        default_python, current / "app.py", "serve", env=whoheld.preload
    )
    server.wait_for_line("ready")
    replace_file(current)
    trace = whoheld.new_trace()
    assert whoheld("record", "--pid", server.pid, "-o", trace, "--duration", 0.5).status == 0
    assert quote_in(whoheld.report(trace)) is None
