#include "analysis/findings/phrases.h"

#include "analysis/findings/parties.h"
#include "analysis/model/words.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_NAMED = 3
};

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool are_namesakes(const struct wh_parties *parties)
{
    WH_EACH_IN (const struct wh_party, party, parties->list)
        if (!g_str_equal(party->actor->name, wh_party_at(parties, 0)->actor->name))
            return false;
    return parties->list->len > 1 && (!parties->omitted || wh_are_tasks(parties));
}

char *wh_name_parties(const struct wh_parties *parties)
{
    guint all = parties->list->len + parties->omitted;
    if (!all)
        return g_strdup("unknown threads");
    /* An actor stands for any number of tasks in turn. */
    if (wh_are_tasks(parties) &&
        (are_namesakes(parties) ||
         (all == 1 && wh_party_at(parties, 0)->actor->role->most_alive > 1)))
        return g_strconcat("tasks named ", wh_party_at(parties, 0)->actor->name, NULL);
    if (are_namesakes(parties))
        return g_strdup_printf("%s threads named %s", wh_count(all).text,
                               wh_party_at(parties, 0)->actor->name);
    g_autoptr(GPtrArray) distinct = g_ptr_array_new();
    g_autoptr(GHashTable) roles = g_hash_table_new(NULL, NULL);
    WH_EACH_IN (const struct wh_party, party, parties->list) {
        if (!party->actor->role || g_hash_table_add(roles, party->actor->role))
            g_ptr_array_add(distinct, (void *)party->actor->name);
        else
            all--;
    }
    guint named = MIN(all > MOST_NAMED ? MOST_NAMED - 1 : all, distinct->len);
    const char **worst = (const char **)distinct->pdata;
    qsort(worst, named, sizeof *worst, by_name);

    GString *names = g_string_new(NULL);
    for (guint i = 0; i < named; i++) {
        if (i)
            g_string_append(names, i + 1 == all ? " and " : ", ");
        g_string_append(names, worst[i]);
    }
    if (named < all)
        g_string_append_printf(names, " and %s more", wh_count(all - named).text);
    return g_string_free(names, false);
}

char *wh_name_resource(const struct wh_resource *resource)
{
    const struct wh_wording *wording = wh_wording_of(resource->kind);
    if (wording->called)
        return g_strdup(wording->called);
    if (wording->by_name && *resource->name)
        return g_strdup_printf(wording->by_name, resource->name);
    if (wording->by_type && *resource->type)
        return g_strdup_printf(wording->by_type, resource->type);
    return g_strconcat(*resource->name ? "" : "the ", resource->label, NULL);
}

char *wh_name_lock(const struct wh_resource *resource)
{
    g_autofree char *name = wh_name_resource(resource);
    return g_strconcat(wh_has(resource, WH_IS_COMPOUND) ? "the lock of " : "", name, NULL);
}

char *wh_name_awaited(const struct wh_resource *resource, enum wh_op op)
{
    if (wh_is_result(resource) && !*resource->name)
        return g_strdup("the result of a task");
    g_autofree char *name = wh_name_resource(resource);
    return g_strconcat(wh_is_result(resource) ? "the result of "
                       : op == WH_OP_GET      ? "an item of "
                       : op == WH_OP_PUT      ? "room in "
                                              : "",
                       name, op == WH_OP_JOIN ? " to be worked off" : "", NULL);
}

static char *at_stack(const struct wh_stack *stack)
{
    g_autofree char *place = stack ? wh_stack_place(stack) : NULL;
    return place ? g_strconcat(" at ", place, NULL) : g_strdup("");
}

char *wh_at_place(const struct wh_parties *parties)
{
    return at_stack(parties->list->len ? wh_party_at(parties, 0)->stack : NULL);
}

static bool victims_are_the_culprits(const struct wh_finding *finding)
{
    g_autoptr(GHashTable) culprits = g_hash_table_new(NULL, NULL);
    WH_EACH_IN (const struct wh_party, culprit, finding->culprits.list)
        g_hash_table_add(culprits, (void *)culprit->actor);
    WH_EACH_IN (const struct wh_party, victim, finding->victims.list)
        if (!g_hash_table_remove(culprits, victim->actor))
            return false;
    return finding->victims.list->len > 1 && !g_hash_table_size(culprits);
}

char *wh_victims_waited(const struct wh_finding *finding)
{
    g_autofree char *names =
        victims_are_the_culprits(finding) ? g_strdup("they") : wh_name_parties(&finding->victims);
    return g_strdup_printf("%s waited %s%s", names, wh_duration(finding->cost_ns).text,
                           finding->victims.list->len > 1 ? " in all" : "");
}

static char *activity_words(const struct wh_finding *finding)
{
    switch (finding->activity) {
    case WH_DOING_COMPUTE:
        return g_strdup("computing");
    case WH_DOING_SLEEP:
        return g_strdup("sleeping");
    case WH_DOING_IO:
        return g_strdup("doing I/O");
    case WH_DOING_GC:
        return g_strdup("collecting garbage");
    case WH_DOING_WAIT: {
        if (!finding->upstream)
            return g_strdup("waiting");
        if (wh_take_op(finding->upstream) == WH_OP_JOIN)
            return g_strdup_printf("waiting for a %s to end",
                                   wh_has(finding->upstream, WH_SUSPENDS) ? "task" : "thread");
        if (wh_has(finding->upstream, WH_SUSPENDS | WH_AWAITS_WORK))
            return g_strdup("waiting for a result");
        if (finding->upstream->category == WH_CATEGORY_SYNC && !*finding->upstream->name &&
            !wh_has(finding->upstream, WH_SUSPENDS))
            return g_strdup_printf("waiting for another thread (%s)",
                                   wh_kind_name(finding->upstream->kind));
        if (finding->resource && wh_has(finding->upstream, WH_BELONGS_TO_PROCESS) &&
            finding->upstream->label == finding->resource->label)
            return g_strdup("waiting for another such lock");
        g_autofree char *name = wh_name_resource(finding->upstream);
        return g_strconcat("waiting for ", name, NULL);
    }
    default:
        return NULL;
    }
}

char *wh_while_doing(const struct wh_finding *finding)
{
    g_autofree char *doing = activity_words(finding);
    g_autofree char *at = finding->activity_stack ? at_stack(finding->activity_stack)
                                                  : wh_at_place(&finding->culprits);
    return g_strconcat(doing ? " while " : "", doing ?: "", at, NULL);
}

char *wh_if_unfinished(const struct wh_finding *finding, const char *lead)
{
    const char *period = wh_window_noun(&finding->process->recording->options.window);
    return finding->worst.unfinished ? g_strdup_printf("%s the %s ended", lead, period)
                                     : g_strdup("");
}

void wh_append(char **text, const char *format, ...)
{
    GString *longer = g_string_new(*text);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(longer, format, arguments);
    va_end(arguments);
    g_free(*text);
    *text = g_string_free(longer, false);
}
