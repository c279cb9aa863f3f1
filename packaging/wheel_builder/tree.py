"""Lays out what the wheel installs: whoheld as CMake installs it, and all that it loads or runs."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from . import elf
from .commands import output_of
from .renaming import Renaming

# cli/carried.h and python/whoheld/_installation.py know it too. Not lib, where a conda environment
# has libraries of the same names, and which `pip install --target` leaves out.
PRIVATE = "libexec/whoheld"
PLUGINS = "babeltrace2/plugins"


def _only_one(pattern: str, *folders: Path) -> Path:
    for folder in folders:
        for found in sorted(folder.glob(pattern)):
            return found
    raise SystemExit(f"There is no {pattern} in {' or '.join(map(str, folders))}.")


def _lttng_folder(variable: str) -> Path:
    return Path(output_of("pkg-config", f"--variable={variable}", "lttng-ctl").strip())


def unlinked_parts() -> dict[str, Path]:
    """What is run or opened, and so is not found by its links. The keys are paths under PRIVATE."""
    prefix = _lttng_folder("prefix")
    programs = [
        _only_one("bin/lttng-sessiond", prefix),
        _only_one("bin/lttng-relayd", prefix),
        _only_one("lttng/libexec/lttng-consumerd", _lttng_folder("libdir")),
    ]
    babeltrace = Path(output_of("pkg-config", "--variable=libdir", "babeltrace2").strip())
    parts = {program.name: program for program in programs}
    return parts | {f"{PLUGINS}/{file.name}": file for file in (babeltrace / PLUGINS).glob("*.so")}


def _place_name() -> str:
    """Each series of LTTng has a protocol of its own, so 2.13 meets in folders named wh213."""
    series = output_of("pkg-config", "--modversion", "lttng-ctl").split(".")[:2]
    return "wh" + "".join(series)


class Tree:
    def __init__(self, build: Path, prefix: Path) -> None:
        self.prefix = prefix
        self.private = prefix / PRIVATE
        self.command = prefix / "bin/whoheld"
        self.module = self.private / "whoheld/python/whoheld"
        self.origins: dict[Path, Path] = {}  # of each file that is not whoheld's own

        output_of("cmake", "--install", build, "--strip", "--prefix", prefix)
        self.private.parent.mkdir()
        (prefix / "lib").rename(self.private)
        own_libraries = sorted(self.private.glob("*.so"))
        renaming = Renaming(elf.libraries_of(own_libraries), _place_name())

        parts = unlinked_parts()
        libraries = elf.libraries_of([self.command, *own_libraries, *parts.values()])
        for name, origin in (parts | libraries).items():
            self._carry(origin, renaming.sonames.get(name, name))
        self.binaries = [self.command, *own_libraries, *self.origins]
        for file in self.binaries:
            renaming.apply_to(file)
            self._make_relocatable(file)
        self._check_links([self.command, *own_libraries, *(self.private / name for name in parts)])

        (self.private / "lttng-name").write_bytes(renaming.place)
        # The daemon does not start without it.
        schema = _only_one("share/xml/lttng/session.xsd", _lttng_folder("prefix"))
        self._carry(schema, schema.name)

    def _carry(self, origin: Path, name: str) -> None:
        copy = self.private / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(origin, copy)
        copy.chmod(origin.stat().st_mode & 0o755 | 0o200)
        self.origins[copy] = origin

    def _make_relocatable(self, file: Path) -> None:
        if file == self.command:
            # The second is for an installer that links to the unpacked wheel, as uv can.
            elf.set_search_path(file, f"/../{PRIVATE}", f"/../data/{PRIVATE}")
        elif elf.needs_more_than_base(file):
            way = os.path.relpath(self.private, file.parent)
            elf.set_search_path(file, "" if way == "." else f"/{way}")

    def _check_links(self, files: list[Path]) -> None:
        for soname, path in elf.libraries_of(files).items():
            if path.resolve().parent != self.private.resolve():
                raise SystemExit(f"The wheel would load {soname} from outside itself: {path}")
