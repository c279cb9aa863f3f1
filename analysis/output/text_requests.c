/* The text of `whoheld requests`, and the report's table of requests. */
#include "analysis/model/words.h"
#include "analysis/output/table.h"
#include "analysis/requests/digest.h"
#include "analysis/requests/telling.h"

#include <unistd.h>

enum {
    MOST_NAMES = 40,
    NAMES_IN_A_REPORT = 8,
    MOST_TAILS = 8,
    MOST_PARTS = 5,
    TRIFLE_ONE_IN = 50,
    BODY = 3,
    DETAIL = 12,
};

static struct wh_table *table_of_names(void)
{
    static const struct wh_column columns[] = {
        {NULL, "request", true}, {NULL, "count", false},   {NULL, "median", false},
        {NULL, "p99", false},    {NULL, "slowest", false}, {NULL, "in all", false},
    };
    return wh_table_new(columns, G_N_ELEMENTS(columns));
}

static void add_row(struct wh_table *table, const struct wh_request_name *name)
{
    wh_table_cell(table, WH_STYLE_PLAIN, "%s", name->name);
    wh_table_count(table, name->count);
    const uint64_t times_ns[] = {name->median_ns, name->p99_ns, name->max_ns, name->total_ns};
    for (size_t i = 0; i < G_N_ELEMENTS(times_ns); i++)
        wh_table_duration(table, WH_STYLE_PLAIN, times_ns[i]);
}

void wh_text_requests(struct wh_text *text, const struct wh_recording *recording)
{
    const GPtrArray *names = recording->requests.names;
    if (!names->len)
        return;
    wh_text_heading(text, "Requests", "'whoheld requests' tells why the slow ones were");
    struct wh_table *table = table_of_names();
    guint shown = text->options.unfold ? names->len : MIN(names->len, NAMES_IN_A_REPORT);
    for (guint i = 0; i < shown; i++)
        add_row(table, names->pdata[i]);
    wh_table_print(table, text);
    if (shown < names->len)
        wh_text_line(text, WH_STYLE_DIM, 2, "%u more: --unfold shows them.", names->len - shown);
}

static void put_part(struct wh_text *text, enum wh_style style, uint64_t time_ns, const char *words)
{
    struct wh_phrase time = wh_duration(time_ns);
    wh_text_pad(text, DETAIL - 1 - wh_text_width(time.text));
    wh_text_put(text, style == WH_STYLE_PLAIN ? WH_STYLE_WARNING : style, time.text);
    wh_text_wrap(text, style, DETAIL, "%s", words);
}

static void put_story(struct wh_text *text, const GArray *story)
{
    uint64_t all_ns = 0, rest_ns = 0;
    WH_EACH_IN (const struct wh_request_part, part, story)
        all_ns += part->time_ns;
    guint shown = 0;
    WH_EACH_IN (const struct wh_request_part, part, story) {
        if (shown == MOST_PARTS || (shown && part->time_ns < all_ns / TRIFLE_ONE_IN)) {
            rest_ns += part->time_ns;
            continue;
        }
        shown++;
        g_autofree char *words = wh_describe_part(part);
        put_part(text, WH_STYLE_PLAIN, part->time_ns, words);
    }
    if (rest_ns)
        put_part(text, WH_STYLE_DIM, rest_ns, "on other things");
}

static int widest_gap_first(const void *first, const void *second)
{
    const struct wh_digest_name *a = first, *b = second;
    return WH_COMPARE(wh_minus(b->slow_ns, b->name->median_ns),
                      wh_minus(a->slow_ns, a->name->median_ns));
}

static void put_tails(struct wh_text *text, const struct wh_digest *digest)
{
    g_autoptr(GArray) names = g_array_copy(digest->names);
    g_array_sort(names, widest_gap_first);
    guint shown = 0;
    WH_EACH_IN (const struct wh_digest_name, each, names) {
        const struct wh_request_name *name = each->name;
        if (!wh_has_tail(each) || shown == MOST_TAILS)
            continue;
        if (!shown++)
            wh_text_heading(text, "Slow against median", "what the slowest 1% spent more");
        wh_text_wrap(text, WH_STYLE_BOLD, 0, "%s: %s against %s", name->name,
                     wh_duration(each->slow_ns).text, wh_duration(name->median_ns).text);
        put_story(text, each->tail);
    }
}

static void put_requests(struct wh_text *text, const GArray *requests)
{
    WH_EACH_IN (const struct wh_digest_request, each, requests) {
        const struct wh_request *request = each->request;
        const struct wh_process *process = request->actor->thread->process;
        g_autofree char *of = process->recording->processes->len > 1
                                  ? g_strdup_printf(" of process %u", process->pid)
                                  : NULL;
        g_autofree char *title =
            g_strdup_printf("%s %s %s", request->name, request->unfinished ? "had taken" : "took",
                            wh_duration(request->duration_ns).text);
        wh_text_put(text, WH_STYLE_BOLD, title);
        wh_text_wrap(text, WH_STYLE_PLAIN, BODY,
                     ", from %s%s s, in %s%s:", request->earlier_ns ? "before " : "",
                     wh_seconds(request->start_ns).text, request->actor->thread->name, of ?: "");
        put_story(text, each->story);
    }
}

bool wh_write_requests_text(const struct wh_digest *digest, bool colour, FILE *stream,
                            GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    struct wh_text text = {out, {.colour = colour}, isatty(fileno(stream))};
    const struct wh_recording *recording = digest->recording;
    uint64_t count = 0;
    WH_EACH_IN (const struct wh_digest_name, each, digest->names)
        count += each->name->count;
    wh_text_put(&text, WH_STYLE_BOLD, "whoheld requests: ");
    wh_text_line(&text, WH_STYLE_PLAIN, 0, "%s in %s", count ? wh_count(count).text : "none ended",
                 wh_duration(recording->duration_ns).text);
    wh_text_notices(&text, recording);
    if (!count && !digest->all_unfinished)
        wh_text_wrap(&text, WH_STYLE_PLAIN, 0, "%s",
                     recording->requests.names->len
                         ? "No request's name matches the pattern."
                         : "A request is a call of a WSGI or ASGI application, a job of a "
                           "ThreadPoolExecutor's, or a whoheld.span().");
    if (count)
        wh_text_end_line(&text);
    struct wh_table *table = table_of_names();
    for (guint i = 0; i < MIN(digest->names->len, MOST_NAMES); i++)
        add_row(table, g_array_index(digest->names, struct wh_digest_name, i).name);
    wh_table_print(table, &text);
    if (digest->names->len > MOST_NAMES)
        wh_text_line(&text, WH_STYLE_DIM, 2, "%u more: --name or --json shows them.",
                     digest->names->len - MOST_NAMES);
    put_tails(&text, digest);
    if (digest->slowest->len)
        wh_text_heading(&text, "Slowest", NULL);
    put_requests(&text, digest->slowest);
    g_autofree char *remark = g_strdup_printf("%u at the end", digest->all_unfinished);
    if (digest->unfinished->len)
        wh_text_heading(&text, "Unfinished", remark);
    put_requests(&text, digest->unfinished);
    return wh_text_write(&text, stream, error);
}
