/* The findings of the text report. */
#include "analysis/findings/findings.h"

#include "analysis/findings/roots.h"
#include "analysis/findings/unexplained.h"
#include "analysis/model/native.h"
#include "analysis/model/words.h"
#include "analysis/output/text.h"

#include <string.h>

enum {
    MOST_FINDINGS = 5,
    MOST_UNEXPLAINED = 5,
    MOST_PLACES = 3,
    MOST_EDGES = 6,
    BODY = 3,
    DETAIL = 12,
};

static void put_stack(struct wh_text *text, const struct wh_stack *stack)
{
    if (!stack)
        return;
    g_autofree char *place = wh_stack_describe(stack);
    wh_text_line(text, WH_STYLE_PLAIN, DETAIL, "%s", place);
    const struct wh_stack *frame = wh_stack_user_frame(stack);
    const char *source = wh_text_source(text, frame);
    if (source)
        wh_text_line(text, WH_STYLE_DIM, DETAIL + 4, "%s", source);
}

static void put_native(struct wh_text *text, const struct wh_stack *stack)
{
    g_autofree char *way = stack ? wh_native_describe_way(stack) : NULL;
    if (way)
        wh_text_wrap(text, WH_STYLE_PLAIN, DETAIL, "in C: %s", way);
}

/* Threads at one Python line can be in different C functions, and then the first's name is given.
 */
static void put_native_of(struct wh_text *text, const GArray *parties)
{
    g_autofree char *way = NULL;
    const char *name = NULL;
    bool differ = false;
    WH_EACH_IN (const struct wh_party, party, parties) {
        if (!party->native_stack)
            continue;
        g_autofree char *its = wh_native_describe_way(party->native_stack);
        differ |= way && !g_str_equal(way, its);
        name = name ?: party->actor->name;
        way = way ?: g_steal_pointer(&its);
    }
    if (way)
        wh_text_wrap(text, WH_STYLE_PLAIN, DETAIL, "%s%sin C: %s", differ ? name : "",
                     differ ? " " : "", way);
}

static void put_label(struct wh_text *text, enum wh_style style, const char *label)
{
    g_autofree char *padded = g_strdup_printf("%*s%-*s", BODY, "", DETAIL - BODY, label);
    wh_text_put(text, style, padded);
}

/* By file, since each process has functions of its own. */
static bool same_line(const struct wh_stack *a, const struct wh_stack *b)
{
    a = wh_stack_user_frame(a);
    b = wh_stack_user_frame(b);
    return wh_line_equal(a, b) || (a && b && a->function->process != b->function->process &&
                                   a->line == b->line && a->function->file == b->function->file);
}

/* Moves the parties at the first one's line out of `rest`, and shows them as one. */
static void put_place(struct wh_text *text, GArray *rest, const char *label, enum wh_style style)
{
    struct wh_party first = g_array_index(rest, struct wh_party, 0);
    g_autoptr(GArray) here = g_array_new(false, false, sizeof first);
    uint64_t time_ns = 0;
    for (guint i = 0; i < rest->len;) {
        struct wh_party party = g_array_index(rest, struct wh_party, i);
        if (same_line(party.stack, first.stack) && party.request == first.request) {
            time_ns += party.time_ns;
            g_array_append_val(here, party);
            g_array_remove_index(rest, i);
        } else {
            i++;
        }
    }

    g_autofree char *names = wh_name_parties(&(struct wh_parties){.list = here});
    put_label(text, style, label);
    wh_text_wrap(text, WH_STYLE_PLAIN, DETAIL, "%s%s%s: %s", names, first.request ? ", in " : "",
                 first.request ?: "", wh_duration(time_ns).text);
    put_stack(text, first.stack);
    put_native_of(text, here);
    if (first.acquired_stack && !same_line(first.acquired_stack, first.stack)) {
        g_autofree char *place = wh_stack_describe(first.acquired_stack);
        wh_text_line(text, WH_STYLE_PLAIN, DETAIL, "acquired at %s", place);
    }
}

static void put_parties(struct wh_text *text, const struct wh_parties *parties, const char *label,
                        enum wh_style style)
{
    g_autoptr(GArray) rest = g_array_copy(parties->list);
    for (int shown = 0; rest->len && shown < MOST_PLACES; shown++)
        put_place(text, rest, label, style);
    uint64_t rest_ns = parties->omitted_ns;
    WH_EACH_IN (const struct wh_party, party, rest)
        rest_ns += party->time_ns;
    if (rest->len + parties->omitted)
        wh_text_line(text, WH_STYLE_DIM, DETAIL, "and %s more: %s",
                     wh_count(rest->len + parties->omitted).text, wh_duration(rest_ns).text);
}

static void put_edges(struct wh_text *text, const GArray *edges)
{
    for (guint i = 0; i < MIN(edges->len, MOST_EDGES); i++) {
        const struct wh_edge *edge = &g_array_index(edges, struct wh_edge, i);
        const char *work = edge->episode ?: edge->request;
        put_label(text, WH_STYLE_BAD, "culprit");
        wh_text_wrap(text, WH_STYLE_PLAIN, DETAIL, "%s%s%s%s %s", edge->actor->name,
                     work ? ", in " : "", work ?: "", work ? "," : "",
                     edge->hold_words ? edge->hold_words : edge->want_words);
        if (edge->hold_words)
            put_stack(text, edge->hold_stack);
        if (edge->hold_words && edge->want_words)
            wh_text_wrap(text, WH_STYLE_PLAIN, DETAIL, "and %s", edge->want_words);
        put_stack(text, edge->want_stack);
        put_native(text, edge->native_stack);
        if (edge->last_stack)
            wh_text_line(text, WH_STYLE_PLAIN, DETAIL, "and had got as far as");
        put_stack(text, edge->last_stack);
    }
    if (edges->len > MOST_EDGES)
        wh_text_line(text, WH_STYLE_DIM, DETAIL, "and %u more", edges->len - MOST_EDGES);
}

static void put_root(struct wh_text *text, const struct wh_root *root)
{
    g_autofree char *names = wh_name_parties(&root->actors);
    put_label(text, WH_STYLE_BAD, "root");
    wh_text_wrap(text, WH_STYLE_PLAIN, DETAIL, "%s, %s: %s", names, wh_root_doing(root),
                 wh_duration(root->time_ns).text);
    put_stack(text, wh_root_link(root)->stack);
}

static void put_chain(struct wh_text *text, const struct wh_root *root)
{
    for (const struct wh_link *link = root->chain->links; link <= wh_root_link(root); link++) {
        g_autofree char *words = wh_describe_link(root, link);
        g_autofree char *place =
            link->stack ? wh_frame_place(wh_stack_user_frame(link->stack)) : NULL;
        put_label(text, WH_STYLE_BOLD, link == root->chain->links ? "chain" : "");
        wh_text_wrap(text, WH_STYLE_PLAIN, DETAIL, "%s %s%s%s", wh_link_name(link), words,
                     !place                  ? ""
                     : strstr(words, " at ") ? ", at "
                                             : " at ",
                     place ?: "");
    }
}

/* A lone victim that is also a culprit at that line is shown once: as a victim, unless alone. */
static struct wh_parties culprits_to_show(const struct wh_finding *finding, bool *has_victim)
{
    struct wh_parties culprits = finding->culprits;
    culprits.list = g_array_copy(culprits.list);
    const GArray *victims = finding->victims.list;
    const struct wh_party *victim =
        victims->len == 1 && !finding->edges->len ? (const void *)victims->data : NULL;
    for (guint i = 0; victim && i < culprits.list->len; i++) {
        const struct wh_party *culprit = &g_array_index(culprits.list, struct wh_party, i);
        if (culprit->actor != victim->actor || culprit->stack != victim->stack)
            continue;
        *has_victim = culprits.list->len == 1;
        if (!*has_victim)
            g_array_remove_index(culprits.list, i);
        break;
    }
    return culprits;
}

void wh_text_finding(struct wh_text *text, const struct wh_finding *finding, guint number)
{
    bool has_others = finding->process->recording->processes->len > 1;
    g_autoptr(GString) title = g_string_new(NULL);
    if (number)
        g_string_printf(title, "%u. ", number);
    g_string_append(title, finding->kind);
    if (finding->cost_ns)
        g_string_append_printf(title, ": %s%s of waiting%s",
                               finding->process->from_outside ? "~" : "",
                               wh_duration(finding->cost_ns).text,
                               finding->process->recording->options.is_dump ? " seen" : "");
    if (has_others)
        g_string_append_printf(title, ", in process %u", finding->process->pid);
    if (has_others && *finding->process->name)
        g_string_append_printf(title, " (%s)", finding->process->name);
    if (number > 1)
        wh_text_end_line(text);
    wh_text_line(text, WH_STYLE_BOLD, 0, "%s", title->str);
    wh_text_wrap(text, WH_STYLE_PLAIN, BODY, "%s", finding->summary);

    if (finding->roots.count && finding->roots.list[0].chain->length > 1)
        put_chain(text, &finding->roots.list[0]);
    bool has_victim = false;
    struct wh_parties culprits = culprits_to_show(finding, &has_victim);
    if (finding->edges->len)
        put_edges(text, finding->edges);
    else
        put_parties(text, &culprits, "culprit", WH_STYLE_BAD);
    g_array_unref(culprits.list);
    /* With nothing upstream, the roots are the finding's own parties. */
    for (uint32_t i = finding->has_own_roots;
         (finding->upstream || finding->has_own_roots) && i < finding->roots.count; i++)
        put_root(text, &finding->roots.list[i]);
    if (!has_victim)
        put_parties(text, &finding->victims, "victim", WH_STYLE_WARNING);
    put_label(text, WH_STYLE_GOOD, "advice");
    wh_text_wrap(text, WH_STYLE_PLAIN, DETAIL, "%s", finding->advice);
}

static void put_unexplained(struct wh_text *text, const struct wh_unexplained *unexplained)
{
    guint all = unexplained->places->len;
    guint shown = text->options.unfold ? all : MIN(all, MOST_UNEXPLAINED);
    wh_text_heading(text, "Unexplained", all > 1 ? "longest first" : NULL);
    wh_text_wrap(text, WH_STYLE_PLAIN, 0, "%s", unexplained->summary);
    for (guint i = 0; i < shown; i++) {
        const struct wh_unexplained_place *place = unexplained->places->pdata[i];
        g_autofree char *names = wh_name_parties(&place->threads);
        put_label(text, WH_STYLE_WARNING, wh_duration(place->time_ns).text);
        wh_text_wrap(text, WH_STYLE_PLAIN, DETAIL, "%s: %s%s", names, place->words,
                     place->unfinished ? "; still waiting at the end" : "");
        put_stack(text, place->stack);
        if (place->why)
            wh_text_wrap(text, WH_STYLE_PLAIN, DETAIL, "%s", place->why);
    }
    if (shown < all)
        wh_text_line(text, WH_STYLE_DIM, BODY, "%u more: --unfold shows them.", all - shown);
}

void wh_text_finding_list(struct wh_text *text, const struct wh_report *report)
{
    guint all = report->findings->len;
    guint shown = text->options.unfold ? all : MIN(all, MOST_FINDINGS);
    wh_text_heading(text, "Findings", all > 1 ? "worst first" : NULL);
    for (guint i = 0; i < shown; i++)
        wh_text_finding(text, report->findings->pdata[i], i + 1);
    if (shown < all) {
        wh_text_end_line(text);
        wh_text_line(text, WH_STYLE_DIM, 0, "%u more: --unfold shows them.", all - shown);
    }
}

void wh_text_findings(struct wh_text *text, const struct wh_report *report)
{
    wh_text_finding_list(text, report);
    g_autoptr(wh_unexplained) unexplained = wh_unexplained_of(report->recording, report->findings);
    bool in_doubt =
        report->recording->partial || report->recording->estimated || unexplained->matters;
    if (!report->findings->len)
        wh_text_wrap(text, in_doubt ? WH_STYLE_WARNING : WH_STYLE_GOOD, 0, "%s",
                     wh_say_no_findings(report->recording));
    if (unexplained->matters || (text->options.unfold && unexplained->time_ns))
        put_unexplained(text, unexplained);
}
