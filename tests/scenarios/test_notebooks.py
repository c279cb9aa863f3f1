"""`%%whoheld` in a real IPython kernel, and its output in a real browser."""

import json

import pytest

from support.module import assert_nothing_is_left, module_environment
from support.needs import need

CELLS = {
    "load": "%load_ext whoheld",
    "define": """\
import asyncio, threading, time
lock, other = threading.Lock(), threading.Lock()
def keep(taken):
    with lock:
        taken.set()
        time.sleep(0.3)  # </pre><b>slow</b>
""",
    "contend": """\
%%whoheld --as report
taken = threading.Event()
threading.Thread(target=keep, args=(taken,), name="keeper").start()
taken.wait()
with lock:
    pass
6 * 7
""",
    "kept": "report.findings[0].kind",
    "busy": """\
%%whoheld --no-page
end = time.monotonic() + 0.5
while time.monotonic() < end:
    print(end=".", flush=sum(range(20000)) % 2)
""",
    "awaits": "%%whoheld --no-page\nawait asyncio.sleep(0.05, 'woke')",
    "hangs": """\
%%whoheld --no-page
both = threading.Barrier(2)
def cross():
    with other:
        both.wait()
        with lock:
            pass
threading.Thread(target=cross, name="crosser").start()
with lock:
    both.wait()
    print("stuck", flush=True)
    with other:
        pass
""",
    "misspelt": "%%whoheld --pgae\n'ran'",
}


def run_cells(whoheld, python, names, **preload):
    need(python.has_module("ipykernel"), "IPython's kernel", "install python3-ipykernel")
    home = whoheld.new_trace()
    environment = module_environment(whoheld, home)
    environment.update(IPYTHONDIR=home, JUPYTER_DATA_DIR=home, PYDEVD_DISABLE_FILE_VALIDATION=1)
    result = whoheld.run_plain(
        *(python, "blocks/kernel.py", json.dumps(preload, default=str)),
        stdin=json.dumps({name: CELLS[name] for name in names}),
        env=environment,
        cwd=home,
    )
    assert result.status == 0, result.stderr
    assert_nothing_is_left(whoheld, home)
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def shown(module_whoheld, default_python):
    return run_cells(module_whoheld, default_python, CELLS, **module_whoheld.preload)


def assert_names_the_cells(text):
    assert "1. lock_contention" in text and "2. " not in text
    assert "Cell In[2]:6 in keep\n                time.sleep(0.3)  # </pre><b>slow</b>" in text
    assert "Cell In[3]:5 in <module>\n                with lock:" in text


def test_frames_show_each_cells_number_and_source(shown):
    assert_names_the_cells(shown["contend"]["text"])
    assert "LD_PRELOAD" not in shown["contend"]["text"]


def test_the_cell_runs_as_any_other(shown):
    assert shown["contend"]["result"] == "42"
    assert shown["kept"]["result"] == "'lock_contention'"
    assert (shown["awaits"]["result"], shown["awaits"]["error"]) == ("'woke'", None)
    assert shown["misspelt"]["result"] == "'ran'"
    assert "'--pgae' is not understood" in shown["misspelt"]["stream"]


@pytest.mark.parametrize("cell", ["busy", "awaits"])
def test_the_kernels_threads_and_loop_give_no_finding(shown, cell):
    assert "None in what was checked" in shown[cell]["text"]
    assert "IOPub: " not in shown[cell]["text"]  # as a waiter: it may wake the cell
    assert "iframe" not in shown[cell]["html"]


def test_an_interrupted_cell_tells_its_deadlock(shown):
    assert shown["hangs"]["error"] == "KeyboardInterrupt"
    assert "1. deadlock" in shown["hangs"]["text"]
    assert "MainThread holds lock" in shown["hangs"]["text"]
    assert "Take these locks in one order" in shown["hangs"]["text"]


def test_a_kernel_without_the_preload_is_seen_from_outside(whoheld, default_python):
    shown = run_cells(whoheld, default_python, ["load", "define", "contend", "busy", "hangs"])
    assert_names_the_cells(shown["contend"]["text"])
    assert shown["contend"]["text"].endswith(f"with LD_PRELOAD={whoheld.library}")
    assert "1. " not in shown["busy"]["text"]
    assert "1. deadlock" in shown["hangs"]["text"]


def test_the_page_works_inside_a_notebook_and_cannot_reach_it(shown, browser, tmp_path):
    notebook = tmp_path / "notebook.html"
    notebook.write_text(
        '<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">'
        "<style>h1 {display: none}</style>" + shown["contend"]["html"]
    )
    browser.open(notebook)
    assert "</pre><b>slow</b>" in browser.find("pre").text
    assert browser.each("b, h1, script") == []
    browser.driver.switch_to.frame(browser.find("iframe"))
    try:
        assert browser.find("h1").is_displayed()
        browser.click("nav a[href$='timeline']")
        assert "Cell In[2]:6" in browser.each("#findings")[0]
        assert "keeper" in browser.each("#labels bdi")
        reach = "try { return parent.document.title } catch (error) { return error.name }"
        assert browser.evaluate(reach) == "SecurityError"
    finally:
        browser.driver.switch_to.default_content()
    assert browser.faults() == []
