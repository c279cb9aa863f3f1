#include "analysis/requests/parts.h"

enum {
    MOST_CULPRITS = 8,
    MOST_CULPRITS_KEPT = 256,
};

static void clear_part(void *part)
{
    g_array_unref(((struct wh_request_part *)part)->culprits);
}

GArray *wh_story_new(void)
{
    GArray *story = WH_ARRAY_OF(struct wh_request_part);
    g_array_set_clear_func(story, clear_part);
    return story;
}

static bool are_alike(const struct wh_resource *a, const struct wh_resource *b)
{
    return a == b || (a && b && a->process != b->process && a->kind == b->kind &&
                      g_str_equal(a->label, b->label));
}

struct wh_request_part *wh_story_part(GArray *story, struct wh_request_part like)
{
    WH_EACH_IN (struct wh_request_part, part, story)
        if (part->state == like.state && part->delay == like.delay &&
            are_alike(part->resource, like.resource))
            return part;
    like.time_ns = 0;
    like.culprits = WH_ARRAY_OF(struct wh_request_culprit);
    g_array_append_val(story, like);
    return &g_array_index(story, struct wh_request_part, story->len - 1);
}

void wh_part_blame(struct wh_request_part *part, struct wh_request_culprit culprit,
                   uint64_t time_ns)
{
    const struct wh_party *party = &culprit.party;
    WH_EACH_IN (struct wh_request_culprit, known, part->culprits) {
        if (known->party.actor == party->actor && known->party.request == party->request &&
            known->through == culprit.through && wh_same_line(known->party.stack, party->stack)) {
            if (time_ns > known->party.time_ns)
                known->party.stack = party->stack;
            known->syscall = known->syscall ?: culprit.syscall;
            known->party.time_ns += time_ns;
            return;
        }
    }
    culprit.party.time_ns = time_ns;
    if (time_ns && part->culprits->len < MOST_CULPRITS_KEPT)
        g_array_append_val(part->culprits, culprit);
}

void wh_part_add_share(struct wh_request_part *part, const struct wh_request_part *from,
                       uint64_t time_ns)
{
    part->time_ns += time_ns;
    WH_EACH_IN (const struct wh_request_culprit, culprit, from->culprits)
        wh_part_blame(part, *culprit, wh_scale(time_ns, culprit->party.time_ns, from->time_ns));
}

static int longest_part_first(const void *first, const void *second)
{
    const struct wh_request_part *a = first, *b = second;
    return WH_COMPARE(b->time_ns, a->time_ns);
}

static int worst_culprit_first(const void *first, const void *second)
{
    const struct wh_request_culprit *a = first, *b = second;
    return WH_COMPARE(b->party.time_ns, a->party.time_ns) ?: WH_COMPARE(!!a->through, !!b->through);
}

void wh_story_finish(GArray *story)
{
    g_array_sort(story, longest_part_first);
    while (story->len && !g_array_index(story, struct wh_request_part, story->len - 1).time_ns)
        g_array_remove_index(story, story->len - 1);
    WH_EACH_IN (struct wh_request_part, part, story) {
        g_array_sort(part->culprits, worst_culprit_first);
        g_array_set_size(part->culprits, MIN(part->culprits->len, MOST_CULPRITS));
    }
}
