/* The critical path in the text report. */
#include "analysis/findings/phrases.h"
#include "analysis/model/words.h"
#include "analysis/output/text.h"
#include "analysis/replay/critical_path.h"

enum {
    MOST_LINES = 5,
    MOST_BYSTANDERS = 3,
    DETAIL = 18,
};

static const double LEAST_SHARE = 0.02;

static void put_row(struct wh_text *text, uint64_t time_ns, const char *share, const char *who,
                    const char *doing, const struct wh_stack *stack)
{
    g_autofree char *label = g_strdup_printf("  %9s %4s  ", wh_duration(time_ns).text, share);
    g_autofree char *place = stack ? wh_frame_describe(wh_stack_user_frame(stack)) : NULL;
    wh_text_put(text, WH_STYLE_PLAIN, label);
    wh_text_wrap(text, WH_STYLE_PLAIN, DETAIL, "%s%s%s%s%s", who, *who ? ", " : "", doing,
                 place ? " at " : "", place ?: "");
}

static void put_line(struct wh_text *text, const struct wh_path_line *line, double share)
{
    g_autofree char *names = line->actors.list->len ? wh_name_parties(&line->actors) : g_strdup("");
    g_autofree char *doing = wh_describe_path_line(line);
    put_row(text, line->time_ns, wh_percent(share).text, names, doing, line->stack);
}

/* Those at one line share a row. */
static void put_bystanders(struct wh_text *text, const struct wh_parties *bystanders)
{
    g_autoptr(GArray) rest = g_array_copy(bystanders->list);
    if (rest->len)
        wh_text_line(text, WH_STYLE_PLAIN, 2,
                     "Busy, but off the path: speeding these up would gain nothing");
    for (guint rows = 0; rest->len && (rows < MOST_BYSTANDERS || text->options.unfold); rows++) {
        const struct wh_stack *stack = g_array_index(rest, struct wh_party, 0).stack;
        g_autoptr(GArray) here = WH_ARRAY_OF(struct wh_party);
        uint64_t time_ns = 0;
        guint kept = 0;
        WH_EACH_IN (const struct wh_party, party, rest) {
            if (wh_line_equal(wh_stack_user_frame(party->stack), wh_stack_user_frame(stack))) {
                time_ns += party->time_ns;
                g_array_append_vals(here, party, 1);
            } else {
                g_array_index(rest, struct wh_party, kept++) = *party;
            }
        }
        g_array_set_size(rest, kept);
        g_autofree char *names = wh_name_parties(&(struct wh_parties){.list = here});
        put_row(text, time_ns, "", names, stack ? "mostly" : "unsampled", stack);
    }
    if (rest->len + bystanders->omitted)
        wh_text_line(text, WH_STYLE_DIM, DETAIL, "and %s more",
                     wh_count(rest->len + bystanders->omitted).text);
}

/* That of a single thread is only its profile. */
void wh_text_critical_path(struct wh_text *text, const struct wh_critical_path *path)
{
    if (!path || (path->process->threads->len < 2 && !text->options.unfold))
        return;
    g_autofree char *remark =
        g_strdup_printf("what set the run's length of %s", wh_duration(path->time_ns).text);
    wh_text_heading(text, "Critical path", remark);
    uint64_t left_ns = path->time_ns;
    for (guint i = 0; i < path->lines->len; i++) {
        const struct wh_path_line *line = &g_array_index(path->lines, struct wh_path_line, i);
        double share = wh_share(line->time_ns, path->time_ns);
        if (!line->time_ns || (!text->options.unfold && (i == MOST_LINES || share < LEAST_SHARE)))
            break;
        put_line(text, line, share);
        left_ns -= line->time_ns;
    }
    if (wh_share(left_ns, path->time_ns) >= LEAST_SHARE)
        put_row(text, left_ns, wh_percent(wh_share(left_ns, path->time_ns)).text, "",
                "elsewhere: --unfold shows it", NULL);
    put_bystanders(text, &path->bystanders);
}
