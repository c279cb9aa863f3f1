"""Prints opcodes.inc from the interpreters named on the command line."""

from __future__ import annotations

import dis
import opcode
import re
import subprocess
import sys

# The letters are those of instructions.h. The first pattern that matches a whole name applies.
ROLES = {
    "LINE|INSTRUCTION|ENTER_EXECUTOR": "h",
    "EXTENDED_ARG": "x",
    "NOP|PRECALL|PUSH_NULL|TO_BOOL|NOT_TAKEN|COPY": "-",
    "LOAD_CONST|LOAD_COMMON_CONSTANT|DUP_TOP": "K",
    "LOAD_FAST(_CHECK|_BORROW)?": "L",
    "LOAD_FAST(_BORROW)?_LOAD_FAST(_BORROW)?": "P",
    "LOAD_DEREF": "C",
    "LOAD_GLOBAL": "G",
    "LOAD_NAME": "N",
    "LOAD_(ATTR|METHOD)": "A",
    "STORE_FAST": "l",
    "STORE_FAST_STORE_FAST": "p",
    "STORE_FAST_LOAD_FAST": "b",
    "STORE_DEREF": "c",
    "STORE_(NAME|GLOBAL|ATTR)": "n",
    "CALL(_KW|_METHOD|_FUNCTION|_FUNCTION_KW|_FUNCTION_EX)?": "(",
    "BEFORE_WITH|SETUP_WITH": "w",
    "LOAD_SPECIAL": "s",
    "GET_AWAITABLE": "a",
    "POP_TOP": "d",
    "POP_JUMP(_FORWARD|_BACKWARD)?_IF_TRUE": "t",
    "POP_JUMP(_FORWARD|_BACKWARD)?_IF_FALSE": "f",
    "RETURN_(VALUE|CONST)|RAISE_VARARGS|RERAISE|JUMP_(FORWARD|ABSOLUTE|BACKWARD.*)": "!",
    ".*": ".",
}


def describe(name: str) -> tuple[str, str, str]:
    """The role, the number of inline caches and the sort of jump."""
    name = getattr(dis, "deoptmap", {}).get(name, name).replace("INSTRUMENTED_", "")
    code = dis.opmap.get(name, 0)
    role = next(role for pattern, role in ROLES.items() if re.fullmatch(pattern, name))
    caches = getattr(opcode, "_inline_cache_entries", {})
    count = caches[code] if isinstance(caches, list) else caches.get(name, 0)
    jump = "=" if code in dis.hasjabs else "."
    if code in dis.hasjrel and name != "END_ASYNC_FOR":
        jump = "<" if "BACKWARD" in name else ">"
    return role, chr(ord("0") + count), jump


def own_table() -> str:
    names = getattr(dis, "_all_opname", dis.opname)[:256]
    columns = ["".join(column) for column in zip(*map(describe, names))]
    texts = [
        "\n".join(f' "{column[at : at + 64]}"' for at in range(0, 256, 64)) for column in columns
    ]
    return f"{{{sys.version_info[1]},\n" + ",\n".join(texts) + "},"


if __name__ == "__main__":
    if sys.argv[1:]:
        print("/* Written by generate_opcodes.py. */", flush=True)
        for interpreter in sys.argv[1:]:
            subprocess.run([interpreter, __file__], check=True)
    else:
        print(own_table())
