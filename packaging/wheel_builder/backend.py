"""The hooks of PEP 517."""

from __future__ import annotations

import io
import os
import platform
import shutil
import tarfile
import tempfile
from pathlib import Path

from . import elf
from .archive import INFO, NAME, metadata, write_wheel
from .commands import SOURCE, output_of
from .licences import licences_of
from .tree import Tree, unlinked_parts


def _files_in(folder: Path, under: str) -> dict[str, Path | bytes]:
    files = filter(Path.is_file, sorted(folder.rglob("*")))
    return {f"{under}/{file.relative_to(folder)}": file for file in files}


def pack(build: Path, destination: Path) -> Path:
    """The command is installed as it is, so that no Python stands between it and its caller."""
    with tempfile.TemporaryDirectory(prefix="whoheld-wheel-") as staging:
        tree = Tree(build, Path(staging))
        data = _files_in(tree.prefix, f"{NAME}.data/data")
        # The copy of the module beside the tracer is for programs in other environments.
        files = _files_in(tree.module, "whoheld")
        files[f"{NAME}.data/scripts/whoheld"] = data.pop(f"{NAME}.data/data/bin/whoheld")
        files |= data
        for name, text in sorted(licences_of(tree.origins).items()):
            files[f"{INFO}/licenses/{name}"] = text
        glibc = elf.oldest_glibc_for(tree.binaries)
        return write_wheel(destination, f"manylinux_2_{glibc}_{platform.machine()}", files)


def _advice() -> str:
    """Where there is no dpkg to ask, it names all the packages."""
    script = 'source "$0" && missing_packages "${WHEEL_PACKAGES[@]}"'
    missing = output_of("bash", "-c", script, SOURCE / "scripts/dependencies.sh").split()
    if not missing:
        return ""
    if shutil.which("apt-get"):
        return f"Building whoheld needs more packages:\n  sudo apt install {' '.join(missing)}"
    return f"Building whoheld needs the equivalents of Debian's packages: {' '.join(missing)}"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    with tempfile.TemporaryDirectory(prefix="whoheld-build-") as build:
        try:
            # What only the packing needs is looked for before the minutes of compiling.
            output_of("patchelf", "--version")
            unlinked_parts()
            output_of(
                "cmake", "-S", SOURCE, "-B", build, "-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O2 -DNDEBUG"
            )
            output_of("cmake", "--build", build, "--parallel", str(len(os.sched_getaffinity(0))))
            return pack(Path(build), Path(wheel_directory)).name
        except (FileNotFoundError, SystemExit) as failure:
            raise SystemExit(f"{failure}\n\n{_advice()}") from None


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    path = Path(sdist_directory, f"{NAME}.tar.gz")
    with tarfile.open(path, "w:gz") as sdist:
        for name in output_of("git", "-C", SOURCE, "ls-files", "-z").split("\0")[:-1]:
            sdist.add(SOURCE / name, f"{NAME}/{name}")
        about = tarfile.TarInfo(f"{NAME}/PKG-INFO")
        about.size = len(metadata())
        sdist.addfile(about, io.BytesIO(metadata()))
    return path.name
