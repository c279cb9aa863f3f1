#include "analysis/findings/roots.h"

#include "analysis/findings/parties.h"
#include "analysis/findings/phrases.h"
#include "analysis/model/words.h"

static const double LEAST_SHARE = 0.1;

struct group {
    struct wh_times *actors;
    const struct wh_part *heaviest;
};

static const struct wh_stack *last_line(const struct wh_part *part)
{
    return wh_stack_user_frame(part->links[part->length - 1].stack);
}

/* By file, since each process has functions of its own. */
static char *key_of(const struct wh_part *part)
{
    const struct wh_stack *line = last_line(part);
    return g_strdup_printf("%d %u %s", part->outcome, line ? line->line : 0,
                           line ? line->function->file : "");
}

/* A brief system call is seldom seen, and those that were say more. */
static uint64_t weight_of(const struct wh_part *part)
{
    return part->time_ns * (part->links[part->length - 1].syscall ? 8 : 1);
}

static void free_group(void *group)
{
    wh_times_free(((struct group *)group)->actors);
    g_free(group);
}

static int longest_first(const void *first, const void *second)
{
    const struct group *a = *(void *const *)first, *b = *(void *const *)second;
    return WH_COMPARE(b->actors->total_ns, a->actors->total_ns);
}

static struct wh_root root_of(const struct group *group)
{
    const struct wh_part *chain = group->heaviest;
    struct wh_root root = {group->actors->total_ns,
                           {.list = g_array_copy(group->actors->parties)},
                           g_memdup2(chain, sizeof *chain + chain->length * sizeof *chain->links)};
    wh_rank_parties(&root.actors);
    return root;
}

struct wh_roots wh_roots_of(const GPtrArray *parts, uint32_t from)
{
    struct wh_roots roots = {0};
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(free_group);
    WH_EACH (const struct wh_part, part, parts) {
        roots.time_ns += part->time_ns;
        if (part->outcome == WH_GAP_TOO_LONG && !roots.stopped_at)
            roots.stopped_at = part->links[part->length - 1].actor;
        if (wh_is_gap(part->outcome) || part->length <= from + 1) {
            *(part->outcome == WH_GAVE_UP ? &roots.gave_up_ns : &roots.unexplained_ns) +=
                part->time_ns;
            continue;
        }
        char *key = key_of(part);
        struct group *group = g_hash_table_lookup(by_key, key);
        if (!group) {
            group = g_memdup2(&(struct group){wh_times_new(), part}, sizeof *group);
            g_ptr_array_add(groups, group);
        }
        g_hash_table_insert(by_key, key, group);
        wh_times_add(group->actors, part->links[part->length - 1].actor, part->time_ns);
        if (weight_of(part) > weight_of(group->heaviest))
            group->heaviest = part;
    }
    g_ptr_array_sort(groups, longest_first);
    WH_EACH (const struct group, group, groups)
        if (roots.count < G_N_ELEMENTS(roots.list) &&
            wh_share(group->actors->total_ns, roots.time_ns) >= LEAST_SHARE)
            roots.list[roots.count++] = root_of(group);
    return roots;
}

struct wh_roots wh_roots_from(const struct wh_part *chain, const struct wh_parties *actors)
{
    struct wh_root root = {chain->time_ns, actors ? *actors : (struct wh_parties){0},
                           g_memdup2(chain, sizeof *chain + chain->length * sizeof *chain->links)};
    root.actors.list = actors ? g_array_copy(actors->list) : WH_ARRAY_OF(struct wh_party);
    struct wh_party own = {wh_root_link(&root)->actor, .time_ns = chain->time_ns};
    if (!actors)
        g_array_append_val(root.actors.list, own);
    return (struct wh_roots){.time_ns = chain->time_ns, .count = 1, .list = {root}};
}

enum wh_activity wh_root_activity(const struct wh_root *root)
{
    const struct wh_syscall *call = wh_root_link(root)->syscall;
    return root->chain->outcome == WH_RAN ? WH_DOING_COMPUTE
           : call                         ? call->activity
                                          : WH_DOING_UNKNOWN;
}

void wh_blame_root(struct wh_finding *finding, const struct wh_root *root, uint64_t all_ns)
{
    WH_EACH_IN (const struct wh_party, actor, root->actors.list) {
        struct wh_party culprit = {actor->actor, wh_scale(finding->cost_ns, actor->time_ns, all_ns),
                                   .stack = wh_root_link(root)->stack};
        g_array_append_val(finding->culprits.list, culprit);
    }
}

void wh_blame_roots(struct wh_finding *finding, struct wh_roots roots)
{
    wh_roots_clear(&finding->roots);
    finding->roots = roots;
    for (uint32_t i = 0; i < roots.count; i++)
        wh_blame_root(finding, &roots.list[i], roots.time_ns);
    wh_rank_parties(&finding->culprits);
}

const char *wh_root_doing(const struct wh_root *root)
{
    enum wh_outcome outcome = root->chain->outcome;
    if (outcome == WH_WAS_BLOCKED && wh_root_link(root)->syscall)
        return wh_root_link(root)->syscall->words;
    return outcome == WH_RAN           ? "running"
           : outcome == WH_WAS_BLOCKED ? "blocked"
           : outcome == WH_STILL_WAITS ? "still waiting"
                                       : "waiting in vain";
}

char *wh_describe_link(const struct wh_root *root, const struct wh_link *link)
{
    bool is_last = link == wh_root_link(root);
    if (!is_last && link->syscall)
        return g_strdup_printf("was %s", link->syscall->words);
    if (!is_last && wh_take_op(link->resource) == WH_OP_JOIN)
        return g_strdup_printf("waited for %s to end", link[1].actor->name);
    if (is_last && root->chain->outcome != WH_STILL_WAITS)
        return g_strdup_printf("was %s", wh_root_doing(root));
    g_autofree char *resource = wh_name_resource(link->resource);
    return g_strdup_printf("waited for %s", resource);
}

static void add_clause(char **text, uint64_t time_ns, uint64_t all_ns, const char *words)
{
    double share = wh_share(time_ns, all_ns);
    if (share >= LEAST_SHARE)
        wh_append(text, "%s%s %s", *text ? "; " : "", wh_percent(share).text, words);
}

char *wh_describe_roots(const struct wh_roots *roots)
{
    char *text = NULL;
    uint64_t rest_ns = roots->time_ns - roots->gave_up_ns - roots->unexplained_ns;
    for (const struct wh_root *root = roots->list; root < roots->list + roots->count; root++) {
        g_autofree char *names = wh_name_parties(&root->actors);
        g_autofree char *place = wh_frame_place(last_line(root->chain));
        g_autofree char *words =
            g_strdup_printf("goes back to %s, %s at %s", names, wh_root_doing(root), place);
        add_clause(&text, root->time_ns, roots->time_ns, words);
        rest_ns -= root->time_ns;
    }
    add_clause(&text, rest_ns, roots->time_ns,
               roots->count ? "is spread over other lines" : "is spread over many lines");
    add_clause(&text, roots->gave_up_ns, roots->time_ns, "ended in a timeout or an exception");
    add_clause(&text, roots->unexplained_ns, roots->time_ns, "is unexplained");
    if (text && roots->stopped_at)
        wh_append(&text, "; a chain of over %d threads was followed only as far as %s",
                  WH_LONGEST_CHAIN, roots->stopped_at->name);
    return text ?: g_strdup("all is unexplained");
}
