"""The wheel's name and notices are true of what is in it."""

import platform
import re
import subprocess
import zipfile

import pytest


@pytest.fixture(scope="module")
def unpacked(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder


@pytest.fixture(scope="module")
def binaries(unpacked):
    files = filter(lambda path: path.is_file(), unpacked.rglob("*"))
    return [file for file in files if file.read_bytes().startswith(b"\x7fELF")]


def objdump(*arguments):
    return subprocess.run(["objdump", *arguments], capture_output=True, text=True).stdout


def test_it_is_under_25_mb(wheel):
    assert wheel.stat().st_size < 25_000_000


def test_its_tag_is_the_newest_glibc_that_it_uses(wheel, binaries):
    newest = max(map(int, re.findall(r"\bGLIBC_2\.(\d+)", objdump("-T", *binaries))))
    assert wheel.name.endswith(f"-py3-none-manylinux_2_{newest}_{platform.machine()}.whl")


def test_it_needs_only_glibc_and_itself(binaries):
    needed = set(re.findall(r"NEEDED +(\S+)", objdump("-p", *binaries)))
    outside = {name.split(".")[0] for name in needed - {file.name for file in binaries}}
    assert {name for name in outside if not name.startswith("ld-")} <= {"libc", "libm", "libgcc_s"}


def test_each_carried_file_has_a_licence_and_a_source(unpacked, binaries):
    (folder,) = unpacked.glob("*.dist-info/licenses")
    notices = (folder / "CARRIED.txt").read_text()
    rows = re.findall(r"Licence: (\S+)\n +Source: +apt-get source .*\n.*\n +Files: +(.*)", notices)
    covered = {name for _, names in rows for name in names.split()}
    assert {file.name for file in binaries if "whoheld" not in file.name} <= covered
    for licence, _ in rows:
        text = (folder / licence).read_text()
        for common in re.findall(r"/usr/share/(common-licenses/L?GPL-[\d.]*\d)", text):
            assert (folder / common).exists()


def test_the_module_ships_its_types(unpacked):
    assert (unpacked / "whoheld/py.typed").exists()
