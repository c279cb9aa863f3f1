/* Where CPython keeps what whoheld reads. generate_layouts.py writes one layout a version. */
#pragma once

#include "tracer/base/common.h"

/* Offsets in bytes; -1 where a version has no such member. */
// clang-format off
#define WH_PY_OFFSETS(X) \
    X(runtime_finalizing) X(runtime_interpreters) X(interpreter_threads) \
    X(thread_next) X(thread_id) X(thread_cframe) X(thread_frame) X(thread_status) X(thread_context) \
    X(frame_previous) X(frame_code) X(frame_instruction) X(frame_owner) X(frame_globals) \
    X(frame_locals) X(frame_copy_index) \
    X(code_file) X(code_name) X(code_qualname) X(code_first_line) X(code_lines) \
    X(code_instructions) X(code_copies) X(code_first_traceable) X(code_local_names) \
    X(code_cell_names) X(code_free_names) X(code_names) X(code_bytes) \
    X(object_type) X(object_size) X(object_mutex) X(tuple_items) X(bytes_data) \
    X(text_length) X(text_state) X(text_ascii_data) X(text_compact_data) \
    X(type_name) X(type_flags) X(type_base) X(type_methods) X(type_new) X(type_dealloc) \
    X(type_vectorcall) X(type_init) X(type_call) X(type_next) X(type_async) X(type_finalize) \
    X(type_traverse) X(type_attributes) X(function_definition) X(generator_frame) \
    /* Only the reader of other processes needs the rest. */ \
    X(runtime_gil) X(interpreter_gil) X(interpreter_next) X(interpreter_sys) \
    X(interpreter_modules) X(gil_enabled) X(gil_interval) X(gil_holder) X(gil_locked) \
    X(gil_switches) X(gil_condition) X(thread_interpreter) X(thread_tid) X(thread_tasks) \
    X(frame_top) X(frame_block_count) X(frame_blocks) X(code_parameters) X(code_stack_size) \
    X(code_handlers) X(type_size) X(type_dict) X(type_dict_offset) X(type_members) \
    X(type_shared_keys) X(dict_keys) X(dict_values) X(keys_index_bytes) X(keys_kind) \
    X(keys_count) X(keys_indices) X(values_items) X(list_items) X(set_mask) X(set_table) \
    X(cell_value) X(weak_value) X(method_function) X(method_self) X(builtin_self) \
    X(function_code) X(function_closure) X(generator_qualname) X(generator_state) \
    X(thread_section)
// clang-format on

#define WH_PY_OFFSET_MEMBER(name) int name;
struct wh_py_offsets {
    WH_PY_OFFSETS(WH_PY_OFFSET_MEMBER)
};

struct wh_py_layout {
    int minor;
    bool free_threaded;
    int first_shim_owner;           /* frames with this owner, or a later one, run no Python code */
    int with_opcode, with_distance; /* it lies so many bytes before the call of __enter__ */
    uint32_t text_kind_one;         /* bits of a string's state */
    uint32_t text_compact;
    uint32_t text_ascii;
    struct wh_py_offsets at;
    int generator_executing; /* its state while it runs; later ones have finished */
    /* Where in _Py_DebugOffsets a running interpreter gives the offset itself, or 0. */
    struct wh_py_offsets published;
};

extern struct wh_py_layout wh_py_layout;

/* Fills wh_py_layout for the interpreter with this _PyRuntime. False for an unknown version. */
bool wh_py_layout_select(int minor, const void *runtime);

#define WH_PY_AT(base, member) ((char *)(base) + wh_py_layout.at.member)
#define WH_PY_FIELD(type, base, member) (*(type *)WH_PY_AT(base, member))
#define WH_PY_HAS(member) (wh_py_layout.at.member >= 0)
