#include "analysis/requests/digest.h"

#include "analysis/pattern.h"

enum {
    MOST_COMPARED = 16,
    TRIFLE_ONE_IN = 100,
};

static GArray *mean_story(const struct wh_request *requests, guint count)
{
    GArray *mean = wh_story_new();
    for (const struct wh_request *request = requests; request < requests + count; request++) {
        g_autoptr(GArray) story = wh_story_of(request);
        WH_EACH_IN (const struct wh_request_part, part, story)
            wh_part_add_share(wh_story_part(mean, *part), part, part->time_ns / count);
    }
    return mean;
}

/* The index of the first of the `count` examples that are nearest to the median. */
static guint nearest_to_median(const struct wh_request_name *name, guint count)
{
    const struct wh_request *examples = (const void *)name->examples->data;
    guint first = 0;
    while (first + count < name->examples->len &&
           examples[first].duration_ns + examples[first + count].duration_ns >= 2 * name->median_ns)
        first++;
    return first;
}

/* The slow ones are those from the 99th percentile on. */
static struct wh_digest_name compare_tail(const struct wh_request_name *name)
{
    struct wh_digest_name result = {name, wh_story_new(), 0};
    GArray *tail = result.tail;
    const struct wh_request *examples = (const void *)name->examples->data;
    guint most = MIN(name->examples->len / 2, MOST_COMPARED);
    guint slow_count = MIN(name->count / 100 + 1, most),
          usual_count = MIN(name->count / 10 + 1, most);
    if (!most)
        return result;
    /* More examples may be slow than are compared, so those are picked evenly among them. */
    guint slow_kept = MIN(name->count / 100 + 1, name->examples->len / 2);
    g_autofree struct wh_request *chosen = g_new(struct wh_request, slow_count);
    while (slow_kept > slow_count && examples[slow_kept - 1].duration_ns < name->p99_ns)
        slow_kept--;
    for (guint i = 0; i < slow_count; i++)
        chosen[i] = examples[i * slow_kept / slow_count];
    g_autoptr(GArray) slow = mean_story(chosen, slow_count);
    g_autoptr(GArray) usual =
        mean_story(examples + nearest_to_median(name, usual_count), usual_count);
    WH_EACH_IN (const struct wh_request_part, part, slow) {
        result.slow_ns += part->time_ns;
        uint64_t more_ns = wh_minus(part->time_ns, wh_story_part(usual, *part)->time_ns);
        if (more_ns > name->p99_ns / TRIFLE_ONE_IN)
            wh_part_add_share(wh_story_part(tail, *part), part, more_ns);
    }
    wh_story_finish(tail);
    return result;
}

static int longest_first(const void *a, const void *b)
{
    return wh_request_compare(((const struct wh_digest_request *)a)->request,
                              ((const struct wh_digest_request *)b)->request);
}

static void offer(GArray *list, const struct wh_request *request)
{
    g_array_append_vals(list, &(struct wh_digest_request){.request = request}, 1);
}

static void tell_slowest(GArray *list, guint most)
{
    g_array_sort(list, longest_first);
    g_array_set_size(list, MIN(list->len, most));
    WH_EACH_IN (struct wh_digest_request, each, list)
        each->story = wh_story_of(each->request);
}

/* A name can have a `*` of its own, and a pattern can be a shell's. */
static bool is_chosen(const struct wh_digest_options *options, const GRegex *pattern,
                      const char *name)
{
    return !options->name || wh_pattern_matches(pattern, name) ||
           g_pattern_match_simple(options->name, name);
}

struct wh_digest *wh_digest_new(const struct wh_recording *recording,
                                const struct wh_digest_options *options)
{
    struct wh_digest digest = {recording, WH_ARRAY_OF(struct wh_digest_name),
                               WH_ARRAY_OF(struct wh_digest_request),
                               WH_ARRAY_OF(struct wh_digest_request), 0};
    g_autoptr(GRegex) pattern = options->name ? wh_pattern_new(options->name) : NULL;
    WH_EACH (const struct wh_request_name, name, recording->requests.names) {
        if (!is_chosen(options, pattern, name->name))
            continue;
        struct wh_digest_name compared = compare_tail(name);
        g_array_append_vals(digest.names, &compared, 1);
        WH_EACH_IN (const struct wh_request, request, name->examples)
            offer(digest.slowest, request);
    }
    WH_EACH_IN (const struct wh_request, request, recording->requests.unfinished)
        if (is_chosen(options, pattern, request->name))
            offer(digest.unfinished, request);
    digest.all_unfinished = digest.unfinished->len;
    tell_slowest(digest.slowest, (guint)options->slowest);
    tell_slowest(digest.unfinished, (guint)options->slowest);
    return g_memdup2(&digest, sizeof digest);
}

void wh_digest_free(struct wh_digest *digest)
{
    WH_EACH_IN (struct wh_digest_name, name, digest->names)
        g_array_unref(name->tail);
    WH_EACH_IN (struct wh_digest_request, each, digest->slowest)
        g_array_unref(each->story);
    WH_EACH_IN (struct wh_digest_request, each, digest->unfinished)
        g_array_unref(each->story);
    WH_UNREF(g_array, digest->names, digest->slowest, digest->unfinished);
    g_free(digest);
}
