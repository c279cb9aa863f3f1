"""What a program or library needs and offers, as the loader and binutils tell it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from .commands import output_of

# glibc, and the library that it opens to unwind a thread. Every manylinux system has them.
BASE = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|util|anl|gcc_s))\.so\.\d+")


def libraries_of(files: Iterable[Path]) -> dict[str, Path]:
    """All that they load outside the base, by soname."""
    listing = output_of("ldd", "-r", *files)
    if faults := re.findall(r".*(?:not found|undefined symbol).*", listing):
        raise SystemExit("\n".join(["The loader cannot link the wheel's files:", *faults]))
    found = re.findall(r"^\t([^\s/]+) => (.+) \(0x\w+\)$", listing, re.MULTILINE)
    return {soname: Path(path) for soname, path in found if not BASE.fullmatch(soname)}


def needs_more_than_base(file: Path) -> bool:
    needed = re.findall(r"\(NEEDED\).*\[(.+)\]", output_of("readelf", "--dynamic", file))
    return not all(map(BASE.fullmatch, needed))


def exports_of(files: Iterable[Path]) -> set[bytes]:
    listing = output_of("nm", "--dynamic", "--defined-only", *files)
    return {name.encode() for name in re.findall(r"^\w+ \w (\w+)", listing, re.MULTILINE)}


def symbol_names_in(file: Path) -> slice:
    """Where the file keeps the names that the loader binds."""
    sections = output_of("readelf", "--wide", "--section-headers", file)
    ((offset, size),) = re.findall(r"\.dynstr +STRTAB +\w+ (\w+) (\w+)", sections)
    return slice(int(offset, 16), int(offset, 16) + int(size, 16))


def oldest_glibc_for(files: Iterable[Path]) -> int:
    """The N of 2.N."""
    versions = output_of("readelf", "--wide", "--version-info", *files)
    versions = versions.replace("GLIBC_ABI_DT_RELR", "GLIBC_2.36")
    return max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", versions)))


def set_search_path(file: Path, *folders: str) -> None:
    """As RPATH, and not RUNPATH, so that LD_LIBRARY_PATH cannot put another copy first."""
    output_of("patchelf", "--remove-rpath", file)
    path = ":".join(f"$ORIGIN{folder}" for folder in folders)
    output_of("patchelf", "--force-rpath", "--set-rpath", path, file)
