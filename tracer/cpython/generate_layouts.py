"""Prints layouts.inc from the headers of the interpreters named on the command line."""

import subprocess
import sys
import tempfile
from pathlib import Path

FRAME = "_PyInterpreterFrame"
INTERPRETER = "PyInterpreterState"
GIL = "struct _gil_runtime_state"
KEYS = "PyDictKeysObject"

# For each offset of layout.h: (first minor version, type, member, its name in _Py_DebugOffsets).
# The last row that applies wins. A type of "" means that the member is gone.
Row = tuple[int, str, str, str]
OFFSETS: dict[str, list[Row]] = {
    "runtime_finalizing": [(9, "_PyRuntimeState", "_finalizing", "runtime_state.finalizing")],
    "runtime_interpreters": [
        (9, "_PyRuntimeState", "interpreters.head", "runtime_state.interpreters_head")
    ],
    "interpreter_threads": [
        (9, INTERPRETER, "tstate_head", ""),
        (11, INTERPRETER, "threads.head", "interpreter_state.threads_head"),
    ],
    "thread_next": [(9, "PyThreadState", "next", "thread_state.next")],
    "thread_id": [(9, "PyThreadState", "thread_id", "thread_state.thread_id")],
    "thread_cframe": [(11, "PyThreadState", "cframe", ""), (13, "", "", "")],
    "thread_frame": [
        (9, "PyThreadState", "frame", ""),
        (11, "_PyCFrame", "current_frame", ""),
        (13, "PyThreadState", "current_frame", "thread_state.current_frame"),
    ],
    "thread_status": [(13, "PyThreadState", "state", "")],
    "thread_context": [(9, "PyThreadState", "context", "")],
    "frame_previous": [
        (9, "PyFrameObject", "f_back", ""),
        (11, FRAME, "previous", "interpreter_frame.previous"),
    ],
    "frame_code": [
        (9, "PyFrameObject", "f_code", ""),
        (11, FRAME, "f_code", ""),
        (13, FRAME, "f_executable", "interpreter_frame.executable"),
    ],
    "frame_instruction": [
        (9, "PyFrameObject", "f_lasti", ""),
        (11, FRAME, "prev_instr", ""),
        (13, FRAME, "instr_ptr", "interpreter_frame.instr_ptr"),
    ],
    "frame_owner": [(11, FRAME, "owner", "interpreter_frame.owner")],
    "frame_globals": [(9, "PyFrameObject", "f_globals", ""), (11, FRAME, "f_globals", "")],
    "frame_locals": [
        (9, "PyFrameObject", "f_localsplus", ""),
        (11, FRAME, "localsplus", "interpreter_frame.localsplus"),
    ],
    "frame_copy_index": [(14, FRAME, "tlbc_index", "interpreter_frame.tlbc_index")],
    "code_file": [(9, "PyCodeObject", "co_filename", "code_object.filename")],
    "code_name": [(9, "PyCodeObject", "co_name", "code_object.name")],
    "code_qualname": [
        (9, "PyCodeObject", "co_name", ""),
        (11, "PyCodeObject", "co_qualname", "code_object.qualname"),
    ],
    "code_bytes": [(9, "PyCodeObject", "co_code", ""), (11, "", "", "")],
    "code_first_line": [(9, "PyCodeObject", "co_firstlineno", "code_object.firstlineno")],
    "code_lines": [
        (9, "PyCodeObject", "co_lnotab", ""),
        (10, "PyCodeObject", "co_linetable", "code_object.linetable"),
    ],
    "code_instructions": [(11, "PyCodeObject", "co_code_adaptive", "code_object.co_code_adaptive")],
    "code_copies": [(14, "PyCodeObject", "co_tlbc", "code_object.co_tlbc")],
    "code_first_traceable": [(11, "PyCodeObject", "_co_firsttraceable", "")],
    "code_local_names": [
        (9, "PyCodeObject", "co_varnames", ""),
        (11, "PyCodeObject", "co_localsplusnames", "code_object.localsplusnames"),
    ],
    "code_cell_names": [(9, "PyCodeObject", "co_cellvars", ""), (11, "", "", "")],
    "code_free_names": [(9, "PyCodeObject", "co_freevars", ""), (11, "", "", "")],
    "code_names": [(9, "PyCodeObject", "co_names", "")],
    "object_type": [(9, "PyObject", "ob_type", "pyobject.ob_type")],
    "object_size": [(9, "PyVarObject", "ob_size", "")],
    "object_mutex": [(13, "PyObject", "ob_mutex", "")],
    "tuple_items": [(9, "PyTupleObject", "ob_item", "tuple_object.ob_item")],
    "bytes_data": [(9, "PyBytesObject", "ob_sval", "bytes_object.ob_sval")],
    "text_length": [(9, "PyASCIIObject", "length", "unicode_object.length")],
    "text_state": [(9, "PyASCIIObject", "state", "unicode_object.state")],
    "text_ascii_data": [(9, "PyASCIIObject", "", "unicode_object.asciiobject_size")],
    "text_compact_data": [(9, "PyCompactUnicodeObject", "", "")],
    "type_name": [(9, "PyTypeObject", "tp_name", "type_object.tp_name")],
    "type_flags": [(9, "PyTypeObject", "tp_flags", "type_object.tp_flags")],
    "type_base": [(9, "PyTypeObject", "tp_base", "")],
    "type_methods": [(9, "PyTypeObject", "tp_methods", "")],
    "type_new": [(9, "PyTypeObject", "tp_new", "")],
    "type_dealloc": [(9, "PyTypeObject", "tp_dealloc", "")],
    "type_vectorcall": [(9, "PyTypeObject", "tp_vectorcall", "")],
    "type_init": [(9, "PyTypeObject", "tp_init", "")],
    "type_call": [(9, "PyTypeObject", "tp_call", "")],
    "type_next": [(9, "PyTypeObject", "tp_iternext", "")],
    "type_async": [(9, "PyTypeObject", "tp_as_async", "")],
    "type_finalize": [(9, "PyTypeObject", "tp_finalize", "")],
    "type_traverse": [(9, "PyTypeObject", "tp_traverse", "")],
    "type_attributes": [(9, "PyTypeObject", "tp_getset", "")],
    "function_definition": [(9, "PyCFunctionObject", "m_ml", "")],
    "generator_frame": [(9, "PyGenObject", "gi_frame", ""), (11, "PyGenObject", "gi_iframe", "")],
    "runtime_gil": [(9, "_PyRuntimeState", "ceval.gil", ""), (12, "", "", "")],
    "interpreter_gil": [(12, INTERPRETER, "ceval.gil", "interpreter_state.ceval_gil")],
    "interpreter_next": [(9, INTERPRETER, "next", "interpreter_state.next")],
    "interpreter_sys": [(9, INTERPRETER, "sysdict", "interpreter_state.sysdict")],
    "interpreter_modules": [
        (9, INTERPRETER, "modules", ""),
        (12, INTERPRETER, "imports.modules", "interpreter_state.imports_modules"),
    ],
    "gil_enabled": [(13, GIL, "enabled", "")],
    "gil_interval": [(9, GIL, "interval", "")],
    "gil_holder": [(9, GIL, "last_holder", "")],
    "gil_locked": [(9, GIL, "locked", "")],
    "gil_switches": [(9, GIL, "switch_number", "")],
    "gil_condition": [(9, GIL, "cond", "")],
    "thread_interpreter": [(9, "PyThreadState", "interp", "thread_state.interp")],
    "thread_tid": [(11, "PyThreadState", "native_thread_id", "thread_state.native_thread_id")],
    "thread_tasks": [(14, "_PyThreadStateImpl", "asyncio_tasks_head", "")],
    "thread_section": [(13, "PyThreadState", "critical_section", "")],
    "frame_top": [
        (9, "PyFrameObject", "f_stacktop", ""),
        (10, "PyFrameObject", "f_stackdepth", ""),
        (11, FRAME, "stacktop", ""),
        (14, FRAME, "stackpointer", "interpreter_frame.stackpointer"),
    ],
    "frame_block_count": [(9, "PyFrameObject", "f_iblock", ""), (11, "", "", "")],
    "frame_blocks": [(9, "PyFrameObject", "f_blockstack", ""), (11, "", "", "")],
    "code_parameters": [(9, "PyCodeObject", "co_argcount", "")],
    "code_stack_size": [(9, "PyCodeObject", "co_stacksize", "")],
    "code_handlers": [(11, "PyCodeObject", "co_exceptiontable", "")],
    "type_size": [(9, "PyTypeObject", "tp_basicsize", "")],
    "type_dict": [(9, "PyTypeObject", "tp_dict", "")],
    "type_dict_offset": [(9, "PyTypeObject", "tp_dictoffset", "")],
    "type_members": [(9, "PyTypeObject", "tp_members", "")],
    "type_shared_keys": [(11, "PyHeapTypeObject", "ht_cached_keys", "")],
    "dict_keys": [(9, "PyDictObject", "ma_keys", "dict_object.ma_keys")],
    "dict_values": [(9, "PyDictObject", "ma_values", "dict_object.ma_values")],
    "keys_index_bytes": [(11, KEYS, "dk_log2_index_bytes", "")],
    "keys_kind": [(11, KEYS, "dk_kind", "")],
    "keys_count": [(11, KEYS, "dk_nentries", "")],
    "keys_indices": [(11, KEYS, "dk_indices", "")],
    "values_items": [(11, "PyDictValues", "values", "")],
    "list_items": [(9, "PyListObject", "ob_item", "list_object.ob_item")],
    "set_mask": [(9, "PySetObject", "mask", "")],
    "set_table": [(9, "PySetObject", "table", "")],
    "cell_value": [(9, "PyCellObject", "ob_ref", "")],
    "weak_value": [(9, "PyWeakReference", "wr_object", "")],
    "method_function": [(9, "PyMethodObject", "im_func", "")],
    "method_self": [(9, "PyMethodObject", "im_self", "")],
    "builtin_self": [(9, "PyCFunctionObject", "m_self", "")],
    "function_code": [(9, "PyFunctionObject", "func_code", "")],
    "function_closure": [(9, "PyFunctionObject", "func_closure", "")],
    "generator_qualname": [(9, "PyGenObject", "gi_qualname", "")],
    "generator_state": [(11, "PyGenObject", "gi_frame_state", "")],
}
FREE_THREADED_ONLY = {
    "frame_copy_index",
    "code_copies",
    "object_mutex",
    "gil_enabled",
    "thread_section",
}

PROGRAM = r"""
#define Py_BUILD_CORE 1
#include <Python.h>
#include <stddef.h>
#include <frameobject.h>
#include <opcode.h>
#include <internal/pycore_runtime.h>
#include <internal/pycore_interp.h>
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_dict.h>
#define EXECUTING SHOW("generator_executing", FRAME_EXECUTING)
#else
#define EXECUTING
#endif
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_frame.h>
#include <internal/pycore_interpframe_structs.h>
#define SHIM FRAME_OWNED_BY_INTERPRETER
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#define SHIM (FRAME_OWNED_BY_FRAME_OBJECT + 1)
#else
#define SHIM 0
#endif
#if PY_MINOR_VERSION >= 14
#define WITH SHOW("with_opcode", LOAD_SPECIAL) SHOW("with_distance", 2)
#elif PY_MINOR_VERSION >= 11
#define WITH SHOW("with_opcode", BEFORE_WITH)
#else
#define WITH SHOW("with_opcode", SETUP_WITH)
#endif
#define STATE(bit) ({ PyASCIIObject text = {0}; text.state.bit = 1; *(unsigned *)&text.state; })
#define SHOW(name, value) printf("." name " = %d, ", (int)(value));
int main(void)
{
    SHOW("first_shim_owner", SHIM) WITH SHOW("text_kind_one", STATE(kind))
    SHOW("text_compact", STATE(compact)) SHOW("text_ascii", STATE(ascii)) EXECUTING
    printf(".at = { "); OWN printf("}, ");
    PUBLISHED
}
"""

DESCRIBE = """import sys, sysconfig
print(sys.version_info[1], int("t" in sys.abiflags), sysconfig.get_path("include"))"""


def program_for(minor: int, free_threaded: bool) -> str:
    own, published = [], []
    for name, rows in OFFSETS.items():
        applying = [row for row in rows if row[0] <= minor]
        absent = not applying or (name in FREE_THREADED_ONLY and not free_threaded)
        _, owner, member, debug_name = (0, "", "", "") if absent else applying[-1]
        value = f"offsetof({owner}, {member})" if member else f"sizeof({owner})"
        own.append(f'SHOW("{name}", {value if owner else -1})')
        if debug_name and minor >= 13:
            published.append(f'SHOW("{name}", offsetof(_Py_DebugOffsets, {debug_name}))')
    if published:
        published = ['printf(".published = { ");', *published, 'printf("}, ");']
    return PROGRAM.replace("OWN ", "\n".join(own)).replace("PUBLISHED", "\n".join(published))


def layout_for(python: str) -> str:
    description = subprocess.check_output([python, "-c", DESCRIBE], text=True)
    minor, free_threaded, include = description.rstrip("\n").split(" ", 2)
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "layout")
        subprocess.run(
            ["cc", "-w", "-xc", "-", "-I", include, "-I", f"{include}/internal", "-o", program],
            input=program_for(int(minor), free_threaded == "1"),
            text=True,
            check=True,
        )
        members = subprocess.check_output([program], text=True)

    lines = [f"{{.minor = {minor}, .free_threaded = {free_threaded},"]
    for member in f"{members}}},".split(", "):
        if len(lines[-1]) + len(member) > 96:
            lines.append("")
        lines[-1] += f" {member.rstrip(',')},"
    return "\n".join(lines)


if __name__ == "__main__":
    print("/* Written by generate_layouts.py. */")
    for interpreter in sys.argv[1:]:
        print(layout_for(interpreter))
