"""Gives the carried LTTng and liburcu names of their own, so that they never meet another copy.

Two copies could meet in two ways. A traced program may load its own, of another version, which the
loader would confuse with the tracer's by soname or by symbol. And LTTng's folders are compiled in,
so a system's command and daemon would find the carried ones there, whose protocol may differ.

Each new name is as long as the old one, so nothing in a file moves.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path

from . import elf

# One or another is in the name of each symbol. Its first letter goes up by 1 and the next down by
# 33, which keeps the GNU hash of any name, so the files' hash tables stay right.
STEMS = {b"lttng_": b"mStng_", b"rcu": b"sBu", b"cds_": b"dCs_", b"compat_futex": b"dNmpat_futex"}

# As in /var/run/lttng, /etc/lttng, ~/.lttng and /dev/shm/lttng-ust-wait-8.
PLACES = re.compile(
    rb"(?<=/var/run/)lttng|(?<=/etc/)lttng|(?<=\.)lttng(?=[/\0])|lttng(?=-ust-wait)"
)

# The tracer leaves forks to this library if it is loaded, but it would not serve the carried copy.
FORK_WRAPPER = "liblttng-ust-fork.so.1"


def private_soname(soname: str) -> str:
    return soname[:-1] + "w"


def private_symbols(text: bytes) -> bytes:
    def rename(name: re.Match[bytes]) -> bytes:
        result = name[0]
        for stem, private in STEMS.items():
            result = result.replace(stem, private)
        return result

    # Not the sonames, which stand among them and have a dot.
    return re.sub(rb"(?<=\0)\w+(?=\0)", rename, text)


class Renaming:
    def __init__(self, in_traced_program: Mapping[str, Path], place: str) -> None:
        """Takes the libraries that the tracer loads, and the word for "lttng" in folders' names."""
        assert len(place) == len("lttng")
        self.place = place.encode()
        self.sonames = {name: private_soname(name) for name in (*in_traced_program, FORK_WRAPPER)}
        exports = elf.exports_of(in_traced_program.values())
        # What dlopen() and dlsym() are asked for stands among a file's other strings.
        self.strings = {old.encode(): new.encode() for old, new in self.sonames.items()}
        self.strings |= {name: private_symbols(b"\0%s\0" % name)[1:-1] for name in exports}

    def apply_to(self, file: Path) -> None:
        content = file.read_bytes()
        if not any(name.encode() in content for name in ("liblttng-", "liburcu", *self.sonames)):
            return
        names = elf.symbol_names_in(file)
        content = content[: names.start] + private_symbols(content[names]) + content[names.stop :]
        content = re.sub(
            rb"[\w.+-]{4,}(?=\0)", lambda word: self.strings.get(word[0], word[0]), content
        )
        if "lttng" in file.name:
            content = PLACES.sub(self.place, content)
            if re.search(rb"/var/r(?!un/%s)" % self.place, content):
                raise SystemExit(f"The compiler has split LTTng's folder in {file.name}.")
        file.write_bytes(content)
