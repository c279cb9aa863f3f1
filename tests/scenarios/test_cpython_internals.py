"""What the tracer knows of each interpreter's insides agrees with that interpreter."""

import re
import sys

from support.whoheld import ROOT

CPYTHON = ROOT / "tracer" / "cpython"


def layouts(text):
    """The members of each entry, by minor version and whether it is free-threaded."""

    def members(part):
        return {name: int(value) for name, value in re.findall(r"\.(\w+) = (-?\d+)", part)}

    found = {}
    for entry in re.split(r"^\{", text, flags=re.MULTILINE)[1:]:
        own, published = map(members, entry.partition(".published")[::2])
        # The tracer asks the interpreter for these, so a patch release is free to move them.
        own |= {name: f"published at {at}" for name, at in published.items()}
        found[own["minor"], own["free_threaded"]] = own
    return found


def test_offsets_are_those_of_the_headers(whoheld, python):
    result = whoheld.processes.run(sys.executable, CPYTHON / "generate_layouts.py", python)
    assert result.status == 0, result.stderr
    version = (python.version[1], python.free_threaded)
    built_in = layouts((CPYTHON / "layouts.inc").read_text())
    assert built_in[version] == layouts(result.stdout)[version]


def test_files_functions_and_lines_are_those_that_python_gives(whoheld, python):
    run = whoheld.run(python, "edges/lines.py")
    recorded = {
        lock["site"]["file"]: [
            [frame["file"], frame["function"], frame["line"]] for frame in lock["site_stack"][2:4]
        ]
        for lock in run.report["locks"]
        if lock["site"] and lock["site"]["file"].startswith("<mark")
    }
    assert len(recorded) > 50
    assert recorded == run.truth
