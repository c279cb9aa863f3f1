#include "outside/runtime.h"

#include "outside/python/interpreter.h"
#include "outside/python/objects.h"
#include "outside/symbols.h"
#include "tracer/recorder/kernel.h"

enum {
    OLDEST_MINOR = 9,
    NEWEST_MINOR = 15,
    PUBLISHED_SIZE = 4096, /* more than any _Py_DebugOffsets */
};

#define fail(error, code, ...) (g_set_error(error, WH_OUTSIDE_ERROR, code, __VA_ARGS__), NULL)

/* 0 if its exports do not tell. Each of these came with that version. */
static int minor_by_exports(const GArray *mappings)
{
    const char *version = wh_far_symbol(mappings, "Py_Version");
    return version                                       ? WH_FAR(uint8_t, version + 2)
           : wh_far_symbol(mappings, "Py_NewRef")        ? 10
           : wh_far_symbol(mappings, "PyCMethod_New")    ? 9
           : wh_far_symbol(mappings, "PyConfig_Read")    ? 8
           : wh_far_symbol(mappings, "PyContextVar_New") ? 7
                                                         : 0;
}

static bool select_layout(int minor, const void *runtime)
{
    uint64_t published[PUBLISHED_SIZE / sizeof(uint64_t)] = {0};
    for (size_t i = 0; i < WH_LENGTH(published); i++)
        published[i] = WH_FAR(uint64_t, (const uint64_t *)runtime + i);
    return wh_py_layout_select(minor, published);
}

/* The start of sys.version, if that can be read and agrees with the layout. */
static bool read_version(const void *runtime, char *text, size_t size)
{
    g_autofree char *start = g_strdup_printf("3.%d.", wh_py_layout.minor);
    wh_py_read_text(wh_far_window, wh_far_sys_member(runtime, "version"), text, size);
    text[strspn(text, "0123456789.abcr+")] = '\0';
    return g_str_has_prefix(text, start);
}

static int minor_by_trial(const void *runtime)
{
    char version[32];
    for (int minor = OLDEST_MINOR; minor <= NEWEST_MINOR; minor++)
        if (select_layout(minor, runtime) && read_version(runtime, version, sizeof version))
            return minor;
    return 0;
}

static const void *refuse_version(pid_t pid, int minor, GError **error)
{
    g_autofree char *version = minor ? g_strdup_printf("Python 3.%d", minor) : g_strdup("a Python");
    return fail(
        error, WH_OUTSIDE_UNKNOWN_PYTHON,
        "process %d runs %s%s that whoheld cannot read from outside: it knows 3.%d to 3.%d, "
        "and the free-threaded 3.14. Use one of those, or start the program with "
        "`whoheld run`, which traces the GIL and native locks of any version.",
        pid, version,
        wh_py_layout.free_threaded ? "t, a version"
        : minor                    ? ", a version"
                                   : "",
        OLDEST_MINOR, NEWEST_MINOR);
}

const void *wh_find_runtime(struct wh_outside_facts *facts, const GArray *mappings, GError **error)
{
    pid_t pid = facts->pid;
    wh_py_layout.free_threaded = false;
    const void *runtime = wh_far_symbol(mappings, "_PyRuntime")
                              ?: wh_far_private_symbol(pid, mappings, "_PyRuntime", ".PyRuntime");
    if (!runtime && wh_far_symbol(mappings, "Py_GetVersion"))
        return refuse_version(pid, 0, error);
    if (!runtime) {
        char name[16];
        wh_kernel_process_name((uint32_t)pid, name);
        g_autofree char *shown = g_strescape(name, NULL);
        return fail(error, WH_OUTSIDE_NOT_PYTHON,
                    "process %d (%s) is not CPython: it has no interpreter loaded. "
                    "Find the Python process with `pgrep -a python`.",
                    pid, shown);
    }
    int minor = minor_by_exports(mappings) ?: minor_by_trial(runtime);
    if (!select_layout(minor, runtime))
        return refuse_version(pid, minor, error);

    facts->free_threaded = wh_py_layout.free_threaded;
    if (read_version(runtime, facts->python, sizeof facts->python))
        return runtime;
    /* The last of an exit is run without sys, and can hang too. */
    g_snprintf(facts->python, sizeof facts->python, "3.%d", minor);
    if (wh_far_main_interpreter(runtime) && WH_FAR_FIELD(void *, runtime, runtime_finalizing))
        return runtime;
    return fail(error, WH_OUTSIDE_NOT_READY,
                "process %d has Python 3.%d loaded, but no interpreter that can be read. If it is "
                "starting, try again in a moment. If it is a debug build or a patched one, start "
                "it with `whoheld run`.",
                pid, minor);
}
