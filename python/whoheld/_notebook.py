"""IPython's `%%whoheld`.

The cell is not run by the magic but by the shell, as any other is, between two of its events. So it
keeps its number, its lines, its result and its top-level `await`.
"""

from __future__ import annotations

import contextlib
import html
import importlib
import linecache
import os
import re
import shlex
import sys
import threading
from typing import Any

from ._companion import RecordingError
from ._installation import NotInstalledError, library
from ._recording import Harness, recording
from .report import Report

MAGIC_LINE = re.compile(r"\s*%%whoheld(?![\w.])(.*)")
# Where the code of the shell's own threads comes from.
SHELL_PACKAGES = ("IPython", "ipykernel", "jupyter_client", "zmq", "debugpy", "_pydevd_bundle")
USAGE = "%%whoheld [--no-page] [--verbatim] [-o DIR] [--as NAME]"


def _hide_magic(lines: list[str]) -> list[str]:
    if not lines or not MAGIC_LINE.match(lines[0]):
        return lines
    # Another cell magic works only on the first line.
    return lines[1:] if "".join(lines[1:2]).startswith("%%") else ["# " + lines[0], *lines[1:]]


def _parse(line: str) -> dict[str, Any]:
    options: dict[str, Any] = {}
    words = shlex.split(line, comments=True)
    while words:
        word = words.pop(0)
        if word == "--no-page":
            options["page"] = False
        elif word == "--verbatim":
            options["verbatim"] = True
        elif word in ("-o", "--as") and words:
            options["output" if word == "-o" else "name"] = words.pop(0)
        else:
            raise ValueError(f"'{word}' is not understood. Use: {USAGE}.")
    return options


def _is_shells(thread: threading.Thread) -> bool:
    code = (type(thread), getattr(thread, "_target", None))
    modules = (str(getattr(each, "__module__", "")).partition(".")[0] for each in code)
    return thread is not threading.current_thread() and any(it in SHELL_PACKAGES for it in modules)


def _shell_threads() -> list[int]:
    threads = [it for it in threading.enumerate() if _is_shells(it)]
    if threading.current_thread() is not threading.main_thread():  # a subshell runs the cell
        threads.append(threading.main_thread())
    return [it.native_id for it in threads if it.native_id] + _threads_named("ZMQbg/")


def _threads_named(prefix: str) -> list[int]:
    found = []
    for tid in os.listdir("/proc/self/task"):
        with contextlib.suppress(OSError), open(f"/proc/self/task/{tid}/comm", "rb") as name:
            if name.read().startswith(prefix.encode()):
                found.append(int(tid))
    return found


def _cells(shell: Any) -> dict[str, tuple[str, str]]:
    numbers: dict[str, int] = getattr(shell.compile, "_filename_map", {})
    return {
        file: (f"Cell In[{number}]", "".join(linecache.getlines(file)).replace("\0", ""))
        for file, number in list(numbers.items())
    }


def _advice() -> str:
    try:
        preload = shlex.quote(library())
    except NotInstalledError:
        preload = '"$(whoheld path)"'
    return f"For exact figures, start Jupyter or IPython with LD_PRELOAD={preload}"


def _as_html(text: str, page: str | None) -> str:
    markup = f'<pre class="whoheld-findings">{html.escape(text)}</pre>'
    if page is None:
        return markup
    # Without a base of its own, the page's links to its sections would load the notebook.
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    return (
        f'{markup}<iframe title="whoheld report" sandbox="allow-scripts" '
        f'style="width: 100%; height: 640px; border: 1px solid #8886; resize: vertical" '
        f'srcdoc="{html.escape(page)}"></iframe>'
    )


def _show(report: Report, is_exact: bool) -> None:
    text = report.outline.strip() + ("" if is_exact else f"\n\n{_advice()}")
    bundle = {"text/plain": text, "text/html": _as_html(text, report.page)}
    importlib.import_module("IPython.display").display(bundle, raw=True)


class Extension:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._recording: recording | None = None
        self._name: str | None = None
        self._is_open = False
        self._depth = 0  # of cells that this one runs

    def load(self) -> None:
        self._shell.input_transformers_cleanup.append(_hide_magic)
        self._shell.events.register("pre_run_cell", self._before_cell)
        self._shell.events.register("post_run_cell", self._after_cell)

        def whoheld(line: str, cell: str) -> None:
            """Runs the cell, and shows who waited in it, for what, and who held it.

            %%whoheld [--no-page] [--verbatim] [-o DIR] [--as NAME]

            --no-page   Show only the findings.
            --verbatim  Quote lines of other files with their strings and comments.
            -o DIR      Keep the trace there.
            --as NAME   Put the whoheld.Report in this variable.
            """
            self._shell.run_cell(f"%%whoheld {line}\n{cell}").raise_error()

        self._shell.register_magic_function(whoheld, "cell")

    def unload(self) -> None:
        self._end(None)
        self._shell.input_transformers_cleanup.remove(_hide_magic)
        self._shell.events.unregister("pre_run_cell", self._before_cell)
        self._shell.events.unregister("post_run_cell", self._after_cell)
        self._shell.magics_manager.magics["cell"].pop("whoheld", None)

    def _before_cell(self, info: Any) -> None:
        if self._recording:
            self._depth += 1
            return
        magic = MAGIC_LINE.match(info.raw_cell)
        if not magic:
            return
        try:
            options = _parse(magic[1])
            self._name = options.pop("name", None)
            block = recording(**options)
            loop_tid = self._blocked_loop(info.raw_cell)
            block._harness = lambda: Harness(_shell_threads(), loop_tid, _cells(self._shell))
            self._recording = block.__enter__()
        except (ValueError, RecordingError) as error:
            print(f"whoheld: {error} The cell runs without being recorded.", file=sys.stderr)
            return
        self._is_open = True
        self._hear_of_errors()

    def _blocked_loop(self, cell: str) -> int:
        """A kernel runs a cell as one callback of its loop, unless the cell awaits."""
        asyncio = sys.modules.get("asyncio")
        if not asyncio or not asyncio._get_running_loop():
            return 0
        code = self._shell.transform_cell(cell)
        awaits = self._shell.should_run_async(cell, transformed_cell=code)
        return 0 if awaits else threading.get_native_id()

    def _hear_of_errors(self) -> None:
        """The block ends before the shell draws a traceback, which is slow."""
        self._replaced = vars(self._shell).get("showtraceback")
        original = self._shell.showtraceback

        def showtraceback(*arguments: Any, **keywords: Any) -> Any:
            if keywords.get("running_compiled_code") and not self._depth:
                self._end(sys.exc_info()[1])
            return original(*arguments, **keywords)

        self._shell.showtraceback = showtraceback

    def _end(self, error: BaseException | None) -> None:
        if not self._recording or not self._is_open:
            return
        self._is_open = False
        del self._shell.showtraceback
        if self._replaced:
            self._shell.showtraceback = self._replaced
        self._recording.__exit__(type(error) if error else None, error, None)

    def _after_cell(self, result: Any) -> None:
        if self._depth:
            self._depth -= 1
            return
        block = self._recording
        if not block:
            return
        try:
            # A kernel cancels a cell that awaits, and then has no result for it.
            self._end(result.error_in_exec if result else KeyboardInterrupt())
        finally:
            self._recording = None
        try:
            _show(block.report, block.exact)
        except RecordingError as error:
            print(f"whoheld: {error}", file=sys.stderr)
            return
        if self._name:
            self._shell.user_ns[self._name] = block.report


_extensions: dict[int, Extension] = {}


def load_ipython_extension(shell: Any) -> None:
    _extensions[id(shell)] = Extension(shell)
    _extensions[id(shell)].load()


def unload_ipython_extension(shell: Any) -> None:
    _extensions.pop(id(shell)).unload()
