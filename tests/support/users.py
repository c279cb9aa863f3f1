"""A user who is not root, with a home and an LTTng daemon of their own."""

from __future__ import annotations

import contextlib
import os
import pwd
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support.processes import Processes, wait_until
from support.whoheld import PROGRAMS, Whoheld


@contextlib.contextmanager
def as_plain_user(build: Path | None) -> Iterator[Whoheld]:
    """With no build, the user has yet to install whoheld."""
    with tempfile.TemporaryDirectory(prefix="whoheld-user-") as name:
        home = Path(name)
        for source in (build / "bin", build / "lib", PROGRAMS) if build else (PROGRAMS,):
            shutil.copytree(source, home / source.name, symlinks=True)
        identity: dict[str, Any] = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            identity = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (home, *home.rglob("*")):
                os.lchown(path, nobody.pw_uid, nobody.pw_gid)
        environment: dict[str, object] = dict.fromkeys(("HOME", "LTTNG_HOME", "TMPDIR"), home)
        environment["PATH"] = os.defpath
        environment |= {name: None for name in os.environ if name.startswith("XDG_")}
        processes = Processes(home, environment, **identity)
        try:
            yield Whoheld(home, home / PROGRAMS.name, processes)
        finally:
            processes.close(keep_lttng=False)
            wait_until(lambda: not any(processes.descendants()), "the user's daemon to end")
