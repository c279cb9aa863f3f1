/* Reads one side of a diff. */
#include "analysis/diff/diff.h"
#include "analysis/output/json.h"

#include <stdlib.h>
#include <string.h>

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

/* PowerShell's `>` writes UTF-16, and some editors put a byte order mark before UTF-8. */
static json_t *parse(const char *bytes, gsize length, json_error_t *fault)
{
    g_autofree char *converted =
        g_str_has_prefix(bytes, "\xff\xfe") || g_str_has_prefix(bytes, "\xfe\xff")
            ? g_convert(bytes, (gssize)length, "UTF-8", "UTF-16", NULL, NULL, NULL)
            : NULL;
    const char *text = converted ?: bytes;
    return json_loads(text + strspn(text, "\xef\xbb\xbf"), 0, fault);
}

static json_t *saved_report(const char *path, GError **error)
{
    g_autofree char *bytes = NULL;
    gsize length = 0;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(path, &bytes, &length, &failure)) {
        g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NO_FOLDER,
                    "%s. Name a trace's folder, or a saved 'whoheld report --json'.",
                    failure->message);
        return NULL;
    }
    json_error_t fault;
    json_t *json = parse(bytes, length, &fault);
    if (!json)
        g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NOT_A_TRACE,
                    "%s is not JSON (line %d: %s). Name a trace's folder, or save a report with "
                    "'whoheld report DIR --json'.",
                    path, fault.line, fault.text);
    return json;
}

int64_t wh_whole_number(const json_t *value)
{
    if (json_is_integer(value))
        return json_integer_value(value);
    double real = json_is_real(value) ? json_real_value(value) : -1;
    return real >= 0 && real < 9e18 ? (int64_t)real : -1;
}

bool wh_side_load(struct wh_side *side, const char *path, GError **error)
{
    side->path = path;
    side->report = g_file_test(path, G_FILE_TEST_IS_DIR) ? report_of_trace(path, error)
                                                         : saved_report(path, error);
    if (!side->report)
        return false;
    int64_t format = wh_whole_number(json_object_get(side->report, "format"));
    if (format > WH_JSON_FORMAT) {
        g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NEWER_FORMAT,
                    "%s is in format %" G_GINT64_FORMAT
                    ", and this whoheld reads format %d. Install a later one.",
                    path, format, WH_JSON_FORMAT);
        return false;
    }
    int64_t duration_ns = wh_whole_number(json_object_get(side->report, "duration_ns"));
    if (format < 1 || duration_ns < 0 ||
        json_unpack(side->report, "{s[] s[] s[] s[]}", "threads", "locks", "queues", "findings") !=
            0) {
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
