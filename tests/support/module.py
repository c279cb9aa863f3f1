"""Programs that import the Python module with no preload."""

from __future__ import annotations

from pathlib import Path

from support.processes import wait_until
from support.whoheld import Whoheld


def module_environment(whoheld: Whoheld, temporary: Path) -> dict[str, object]:
    """Has them find the build's module, and keep their temporary files in a new folder."""
    temporary.mkdir()
    return {
        "PYTHONPATH": whoheld.library.parent / "whoheld" / "python",
        "PYTHONDONTWRITEBYTECODE": 1,
        "TMPDIR": temporary,
    }


def assert_nothing_is_left(whoheld: Whoheld, temporary: Path) -> None:
    """Of processes but LTTng's daemons, and of whoheld's files in that folder."""

    def is_clear() -> bool:
        names = [name for _, name in whoheld.processes.descendants()]
        return all(it.startswith("lttng") for it in names) and not list(temporary.glob("whoheld*"))

    wait_until(is_clear, "whoheld's processes and files to go")
