/* Reads one side of a diff. */
#include "analysis/diff/diff.h"

#include <errno.h>
#include <stdlib.h>

static json_t *report_of_trace(const char *folder, GError **error)
{
    g_autoptr(wh_report) report = wh_analyse((const char *[]){folder, NULL}, NULL, error);
    if (!report)
        return NULL;
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        g_error("out of memory");
    bool written = wh_write_json(report, stream, error);
    fclose(stream);
    json_t *json = written ? json_loadb(text, length, 0, NULL) : NULL;
    free(text);
    if (written && !json)
        g_error("out of memory");
    return json;
}

static json_t *saved_report(const char *path, GError **error)
{
    FILE *stream = fopen(path, "re");
    if (!stream) {
        g_set_error(
            error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NO_FOLDER,
            "cannot read %s: %s. Name a trace's folder, or a saved 'whoheld report --json'.", path,
            g_strerror(errno));
        return NULL;
    }
    /* Some editors and shells put a byte order mark first. */
    int first = getc(stream);
    while (first == 0xef || first == 0xbb || first == 0xbf)
        first = getc(stream);
    ungetc(first, stream);
    json_error_t fault;
    json_t *json = json_loadf(stream, 0, &fault);
    fclose(stream);
    if (!json)
        g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NOT_A_TRACE,
                    "%s is not JSON (line %d: %s). Save a report with 'whoheld report DIR --json'.",
                    path, fault.line, fault.text);
    return json;
}

bool wh_side_load(struct wh_side *side, const char *path, GError **error)
{
    side->path = path;
    side->report = g_file_test(path, G_FILE_TEST_IS_DIR) ? report_of_trace(path, error)
                                                         : saved_report(path, error);
    if (!side->report)
        return false;
    json_int_t format = json_integer_value(json_object_get(side->report, "format"));
    if (format > 1) {
        g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NEWER_FORMAT,
                    "%s is in format %lld, and this whoheld reads format 1. Install a later one.",
                    path, format);
        return false;
    }
    json_int_t duration_ns = 0;
    if (format != 1 ||
        json_unpack(side->report, "{sI s[] s[] s[] s[]}", "duration_ns", &duration_ns, "threads",
                    "locks", "queues", "findings") != 0 ||
        duration_ns < 0) {
        g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NOT_A_TRACE,
                    "%s is JSON, but not a whoheld report. Save one with 'whoheld report DIR "
                    "--json'.",
                    path);
        return false;
    }
    side->duration_ns = duration_ns;
    side->partial = json_is_true(json_object_get(side->report, "partial"));
    return true;
}
