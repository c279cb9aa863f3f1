#include "analysis/requests/telling.h"

#include "analysis/findings/phrases.h"
#include "analysis/model/words.h"

const struct wh_request_culprit *wh_worst_culprit(const struct wh_request_part *part,
                                                  bool is_behind)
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
    g_autofree char *place = wh_stack_place(culprit->party.stack);
    if (culprit->party.stack)
        g_string_append_printf(words, " at %s", place);
}

/* The time of all that did the same at the same line, as the threads of a pool do. */
static uint64_t time_like(const struct wh_request_part *part, const struct wh_request_culprit *one)
{
    uint64_t time_ns = 0;
    WH_EACH_IN (const struct wh_request_culprit, other, part->culprits)
        if (other->through == one->through && who(other) == who(one) &&
            wh_same_line(other->party.stack, one->party.stack))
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
    const struct wh_request_culprit *own = wh_worst_culprit(part, false);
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
    const struct wh_request_culprit *culprit = wh_worst_culprit(part, false),
                                    *root = wh_worst_culprit(part, true);
    if (!culprit)
        return;
    bool is_held = part->state == WH_LOCK_WAIT || part->state == WH_GIL_WAIT || part->delay;
    /* The thread that it queued for is the one that went on to serve it. */
    const char *behind = culprit->party.request ? ", behind %s" : ", behind other work in %s";
    g_string_append_printf(words,
                           part->delay == WH_IN_QUEUE ? behind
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

char *wh_describe_part(const struct wh_request_part *part)
{
    GString *words = g_string_new(NULL);
    if (part->state != WH_UNKNOWN_STATE && wh_is_waiting(part->state))
        say_wait(words, part);
    else
        say_work(words, part);
    return g_string_free(words, FALSE);
}
