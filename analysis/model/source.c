/* Source lines, from files that are still as they were when the recording ended. */
#include "analysis/model/model.h"

#include <string.h>
#include <sys/stat.h>

enum {
    LARGEST_FILE = 8 << 20,
    SLACK_SECONDS = 1,
};

static bool is_unchanged(const struct wh_recording *recording, const char *path)
{
    struct stat status;
    int64_t end = (recording->epoch_ns + (int64_t)recording->duration_ns) / 1000000000;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
           status.st_size <= LARGEST_FILE && status.st_mtime <= end + SLACK_SECONDS;
}

static GPtrArray *read_lines(const struct wh_recording *recording, const char *path)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *text = NULL;
    if (!is_unchanged(recording, path) || !g_file_get_contents(path, &text, NULL, NULL))
        return lines;
    for (char *rest = text; rest;)
        g_ptr_array_add(lines, g_strstrip(g_strdup(strsep(&rest, "\n"))));
    return lines;
}

const char *wh_stack_source(const struct wh_stack *frame)
{
    if (!frame || !frame->line)
        return NULL;
    const struct wh_function *function = frame->function;
    const struct wh_recording *recording = function->process->recording;
    g_autofree char *path =
        g_path_is_absolute(function->file)
            ? g_strdup(function->file)
            : g_build_filename(function->process->directory, function->file, NULL);
    GPtrArray *lines = g_hash_table_lookup(recording->sources, path);
    if (!lines) {
        lines = read_lines(recording, path);
        g_hash_table_insert(recording->sources, g_steal_pointer(&path), lines);
    }
    const char *line = frame->line <= lines->len ? lines->pdata[frame->line - 1] : "";
    return *line ? line : NULL;
}
