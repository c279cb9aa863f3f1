/* Reads one side of a diff. */
#include "analysis/diff/diff.h"
#include "analysis/output/json.h"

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
    json_error_t fault;
    json_t *json = json_load_file(path, 0, &fault);
    if (!json && json_error_code(&fault) == json_error_cannot_open_file)
        g_set_error(
            error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NO_FOLDER,
            "cannot read %s: %s. Name a trace's folder, or a saved 'whoheld report --json'.", path,
            g_strerror(errno));
    else if (!json)
        g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NOT_A_TRACE,
                    "%s is not JSON in UTF-8 with no byte order mark (line %d: %s). Name a trace's "
                    "folder, or save a report with 'whoheld report DIR --json'.",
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

static bool is_report(json_t *report, const char *path, GError **error)
{
    int64_t format = wh_whole_number(json_object_get(report, "format"));
    if (format > WH_JSON_FORMAT) {
        g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NEWER_FORMAT,
                    "%s is in format %" G_GINT64_FORMAT
                    ", and this whoheld reads format %d. Install a later one.",
                    path, format, WH_JSON_FORMAT);
        return false;
    }
    int64_t duration_ns = wh_whole_number(json_object_get(report, "duration_ns"));
    if (format < 1 || duration_ns < 0 ||
        json_unpack(report, "{s[] s[] s[] s[]}", "threads", "locks", "queues", "findings") != 0) {
        g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_NOT_A_TRACE,
                    "%s is JSON, but not a whoheld report. Save one with 'whoheld report DIR "
                    "--json'.",
                    path);
        return false;
    }
    return true;
}

static double number_in(const json_t *object, const char *member)
{
    return json_number_value(json_object_get(object, member));
}

static double duration_of(const json_t *report)
{
    return number_in(report, "duration_ns");
}

static double sum_over_processes(const json_t *report, const char *member)
{
    const json_t *processes = json_object_get(report, "processes");
    double sum = 0;
    for (size_t i = 0; i < json_array_size(processes); i++)
        sum += number_in(json_array_get(processes, i), member);
    return sum;
}

static double cpu_of(const json_t *report)
{
    return sum_over_processes(report, "cpu_ns");
}

static double pace_of(const json_t *report)
{
    double lives_ns = sum_over_processes(report, "end_ns") - sum_over_processes(report, "start_ns");
    return 1e9 * sum_over_processes(report, "tracer_cpu_ns") / MAX(lives_ns, 1);
}

/*
 * A wait for cores is no excuse where the program itself crowded them. But the kernel may also
 * keep threads on one core while another is idle, in one run and not in the next.
 */
static double core_wait_of(const json_t *report)
{
    static const double BUSY_CORES = 0.25;
    const json_t *processes = json_object_get(report, "processes");
    double wanted_cores = (cpu_of(report) + sum_over_processes(report, "core_wait_ns")) /
                          MAX(number_in(report, "duration_ns"), 1);
    double ns = 0;
    for (size_t i = 0; i < json_array_size(processes); i++) {
        const json_t *process = json_array_get(processes, i);
        const json_t *others = json_object_get(process, "others_cores");
        double share = MAX(json_is_number(others) ? json_number_value(others) / BUSY_CORES : 1,
                           number_in(process, "cpus") - wanted_cores);
        ns += MAX(number_in(process, "core_wait_ns") * MIN(share, 1),
                  number_in(process, "throttled_ns"));
    }
    return ns;
}

static int64_t median_of(const json_t *reports, double (*figure_of)(const json_t *report))
{
    g_autoptr(GArray) figures = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t i = 0; i < json_array_size(reports); i++)
        g_array_append_vals(figures, &(double){figure_of(json_array_get(reports, i))}, 1);
    double median = wh_median(figures);
    return (int64_t)CLAMP(median, 0, 0x1p62);
}

bool wh_side_load(struct wh_side *side, const char *const *paths, GError **error)
{
    side->paths = paths;
    side->reports = json_array();
    for (; *paths; paths++) {
        json_t *report = g_file_test(*paths, G_FILE_TEST_IS_DIR) ? report_of_trace(*paths, error)
                                                                 : saved_report(*paths, error);
        json_array_append_new(side->reports, report);
        if (!report || !is_report(report, *paths, error))
            return false;
        if (!side->partial_path && json_is_true(json_object_get(report, "partial")))
            side->partial_path = *paths;
        side->estimated |= json_is_true(json_object_get(report, "estimated"));
    }
    side->duration_ns = median_of(side->reports, duration_of);
    side->cpu_ns = median_of(side->reports, cpu_of);
    /* The cost of sampling from outside follows the program, and says nothing of the machine. */
    side->pace_ns = side->estimated ? 0 : median_of(side->reports, pace_of);
    side->core_wait_ns = median_of(side->reports, core_wait_of);
    return true;
}
