#include "analysis/read/reader.h"

#include "analysis/error.h"
#include "analysis/model/each.h"
#include "analysis/read/seek.h"
#include "analysis/read/trace.h"

#include <dlfcn.h>
#include <string.h>

typedef const bt_plugin plugin;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(plugin, bt_plugin_put_ref)

/* The one beside the library is of its version, and is there even if both were moved, as in a
 * wheel. */
static plugin *find_ctf_plugin(void)
{
    Dl_info library;
    dladdr(dlsym(RTLD_NEXT, "bt_plugin_find"), &library);
    g_autofree char *folder = g_path_get_dirname(library.dli_fname);
    g_autofree char *file =
        g_build_filename(folder, "babeltrace2/plugins/babeltrace-plugin-ctf.so", NULL);
    const bt_plugin_set *beside = NULL;
    plugin *ctf = NULL;
    if (bt_plugin_find_all_from_file(file, BT_FALSE, &beside) == 0) {
        ctf = bt_plugin_set_borrow_plugin_by_index_const(beside, 0);
        bt_plugin_get_ref(ctf);
        bt_plugin_set_put_ref(beside);
        return ctf;
    }
    bt_current_thread_clear_error();
    if (bt_plugin_find("ctf", BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &ctf) != 0)
        bt_current_thread_clear_error();
    return ctf;
}

static int oldest_chunk_first(const void *a, const void *b)
{
    const struct wh_chunk *first = *(struct wh_chunk *const *)a;
    const struct wh_chunk *second = *(struct wh_chunk *const *)b;
    if (first->begin_ns != second->begin_ns)
        return first->begin_ns < second->begin_ns ? -1 : 1;
    return strcmp(first->path, second->path);
}

/* Only traces of one host can hold the same process, so that host's clock is the one to sort by. */
static int oldest_trace_first(const void *a, const void *b)
{
    return oldest_chunk_first((*(struct wh_trace *const *)a)->chunks->pdata,
                              (*(struct wh_trace *const *)b)->chunks->pdata);
}

static bool read_whole(struct wh_pass *pass, const GPtrArray *traces, GError **error)
{
    pass->period = pass->window = WH_ALL_TIME;
    WH_EACH (struct wh_trace, trace, traces)
        pass->packets += wh_trace_count_packets(trace, WH_ALL_TIME);
    WH_EACH (struct wh_trace, trace, traces) {
        wh_trace_open(pass, trace);
        if (!wh_trace_feed(pass, trace, error))
            return false;
        wh_trace_close(pass, trace);
    }
    return true;
}

bool wh_read_traces(const char *const *folders, const struct wh_window *window,
                    struct wh_builder *builder, GError **error)
{
    g_autoptr(GPtrArray) traces = wh_discover_traces(folders, window->given, builder, error);
    if (!traces || !traces->len)
        return traces != NULL;
    WH_EACH (struct wh_trace, trace, traces)
        g_ptr_array_sort(trace->chunks, oldest_chunk_first);
    g_ptr_array_sort(traces, oldest_trace_first);

    bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
    g_autoptr(plugin) ctf = find_ctf_plugin();
    if (!ctf) {
        g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_SYSTEM,
                    "babeltrace2's 'ctf' plugin is missing. Install the libbabeltrace2-0 package, "
                    "or set BABELTRACE_PLUGIN_PATH.");
        return false;
    }
    struct wh_pass pass = {
        .ctf = bt_plugin_borrow_source_component_class_by_name_const(ctf, "fs"),
        .builder = builder,
    };
    if (!(window->given ? wh_read_window(&pass, traces, window, error)
                        : read_whole(&pass, traces, error)))
        return false;
    bool unfinished = false;
    WH_EACH (struct wh_trace, trace, traces) {
        WH_EACH (struct wh_chunk, chunk, trace->chunks)
            unfinished |= chunk->uses_spare;
    }
    if (unfinished)
        wh_builder_damage(builder, "unfinished",
                          "LTTng had not finished writing this trace, so its end is missing.");
    return true;
}
