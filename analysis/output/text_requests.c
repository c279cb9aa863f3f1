/* The text of `whoheld requests`, and the report's table of requests. */
#include "analysis/findings/phrases.h"
#include "analysis/model/words.h"
#include "analysis/output/table.h"
#include "analysis/requests/digest.h"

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

static const struct wh_request_culprit *worst(const struct wh_request_part *part, bool is_behind)
{
    WH_EACH_IN (const struct wh_request_culprit, culprit, part->culprits)
        if ((culprit->through != NULL) == is_behind)
            return culprit;
    return NULL;
}

static const char *who(const struct wh_request_culprit *culprit)
{
    return culprit->party.request ?: culprit->party.actor->name;
}

static void say_place(GString *words, const struct wh_request_culprit *culprit)
{
    g_autofree char *place = wh_frame_place(wh_stack_user_frame(culprit->party.stack));
    if (culprit->party.stack)
        g_string_append_printf(words, " at %s", place);
}

/* The time of all that did the same at the same line, as the threads of a pool do. */
static uint64_t time_like(const struct wh_request_part *part, const struct wh_request_culprit *one)
{
    uint64_t time_ns = 0;
    WH_EACH_IN (const struct wh_request_culprit, other, part->culprits)
        if (other->through == one->through && who(other) == who(one) &&
            wh_line_equal(wh_stack_user_frame(other->party.stack),
                          wh_stack_user_frame(one->party.stack)))
            time_ns += other->party.time_ns;
    return time_ns;
}

static void say_share(GString *words, const struct wh_request_part *part,
                      const struct wh_request_culprit *culprit)
{
    uint64_t time_ns = time_like(part, culprit);
    if (time_ns < part->time_ns / 5 * 4)
        g_string_append_printf(words, " for %s of that", wh_duration(time_ns).text);
}

static void say_work(GString *words, const struct wh_request_part *part)
{
    const struct wh_request_culprit *own = worst(part, false);
    g_string_append(words, part->state == WH_UNKNOWN_STATE ? "that the trace cannot account for"
                           : part->state == WH_GIL_HELD    ? "running"
                           : part->state == WH_NOGIL_CPU   ? "running without the GIL"
                           : own && own->syscall           ? own->syscall->words
                                                           : "in I/O, a sleep or native code");
    if (own && own->party.stack) {
        say_place(words, own);
        say_share(words, part, own);
    }
}

static void say_wait(GString *words, const struct wh_request_part *part)
{
    static const char *const unnamed[WH_STATES] = {[WH_GIL_WAIT] = "the GIL",
                                                   [WH_LOCK_WAIT] = "other locks",
                                                   [WH_QUEUE_WAIT] = "other queues",
                                                   [WH_SYNC_WAIT] = "other threads or tasks"};
    g_autofree char *name = part->resource ? wh_name_resource(part->resource) : NULL;
    if (part->delay == WH_IN_QUEUE)
        g_string_append_printf(words, "queued in %s", name ?: "its socket");
    else
        g_string_append_printf(words, "waiting for %s",
                               name
                                   ?: part->delay ? "its event loop"
                                                  : unnamed[part->state]);
    const struct wh_request_culprit *culprit = worst(part, false), *root = worst(part, true);
    if (!culprit)
        return;
    bool is_held = part->state == WH_LOCK_WAIT || part->state == WH_GIL_WAIT || part->delay;
    g_string_append_printf(words,
                           part->delay == WH_IN_QUEUE ? ", behind %s"
                           : is_held                  ? ", which %s held"
                                                      : ", and so for %s",
                           who(culprit));
    say_place(words, culprit);
    if (culprit->syscall)
        g_string_append_printf(words, " (%s)", culprit->syscall->words);
    say_share(words, part, culprit);
    if (root && time_like(part, root) >= part->time_ns / 4) {
        g_autofree char *through = wh_name_resource(root->through);
        g_string_append_printf(words, "; a wait for %s there goes back to %s", through, who(root));
        say_place(words, root);
    }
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
        g_autoptr(GString) words = g_string_new(NULL);
        (part->state != WH_UNKNOWN_STATE && wh_is_waiting(part->state) ? say_wait : say_work)(words,
                                                                                              part);
        put_part(text, WH_STYLE_PLAIN, part->time_ns, words->str);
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
        if (!each->tail->len || each->slow_ns < name->median_ns / 4 * 5 || shown == MOST_TAILS)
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
