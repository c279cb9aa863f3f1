/* A party's evidence is in the history: its waits or holds of the resource, or else its line. */
#include "analysis/findings/requests.h"

#include "analysis/model/services.h"

enum {
    /* Brief requests are thinned, so much of the evidence can lack a name. */
    NAMED_ONE_IN = 5,
};

enum basis {
    BY_RESOURCE,
    BY_LINE,
    BASES,
};

struct votes {
    struct wh_party *party;
    GHashTable *names[BASES]; /* the time for each */
    uint64_t all_ns[BASES];
};

static void free_votes(void *pointer)
{
    struct votes *votes = pointer;
    WH_UNREF(g_hash_table, votes->names[BY_RESOURCE], votes->names[BY_LINE]);
    g_free(votes);
}

static void vote(struct votes *votes, enum basis basis, const struct wh_example *example)
{
    uint64_t at_ns = example->start_ns + example->duration_ns / 2, until_ns = UINT64_MAX;
    uint64_t time_ns = example->caused_ns ?: example->duration_ns;
    const char *name = wh_request_at(example->actor, at_ns, &until_ns);
    votes->all_ns[basis] += time_ns;
    if (name)
        g_hash_table_insert(votes->names[basis], (void *)name,
                            (char *)g_hash_table_lookup(votes->names[basis], name) + time_ns);
}

static const char *winner(const struct votes *votes)
{
    enum basis basis = votes->all_ns[BY_RESOURCE] ? BY_RESOURCE : BY_LINE;
    const char *best = NULL;
    uint64_t best_ns = votes->all_ns[basis] / NAMED_ONE_IN;
    GHashTableIter each;
    void *name, *time;
    for (g_hash_table_iter_init(&each, votes->names[basis]);
         g_hash_table_iter_next(&each, &name, &time);) {
        if ((uintptr_t)time > best_ns ||
            ((uintptr_t)time == best_ns && g_strcmp0(name, best) < 0)) {
            best = name;
            best_ns = (uintptr_t)time;
        }
    }
    return best;
}

static bool is_at(const struct wh_example *example, const struct wh_party *party)
{
    return party->stack && example->stack && wh_same_line(example->stack, party->stack);
}

static void count_votes(GHashTable *by_actor, const struct wh_process *process,
                        const struct wh_resource *resource, bool are_victims)
{
    for (int strand = 0; strand < WH_STRANDS; strand++) {
        WH_EACH_IN (const struct wh_example, example, process->history.strands[strand]) {
            const struct wh_actor *actor = example->actor;
            struct votes *votes = g_hash_table_lookup(by_actor, actor);
            if (!votes && actor->role)
                votes = g_hash_table_lookup(by_actor, &actor->role->actor);
            if (!votes)
                continue;
            bool is_hold = example->type == WH_EXAMPLE_HOLD;
            if (resource && wh_whole_of(example->resource) == wh_whole_of(resource) &&
                (are_victims ? !is_hold : is_hold && example->caused_ns))
                vote(votes, BY_RESOURCE, example);
            else if (!is_hold && is_at(example, votes->party))
                vote(votes, BY_LINE, example);
        }
    }
}

static void name_parties(struct wh_parties *parties, const struct wh_resource *resource,
                         bool are_victims)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(free_votes);
    g_autoptr(GHashTable) by_actor = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) processes = g_ptr_array_new();
    WH_EACH_IN (struct wh_party, party, parties->list) {
        struct wh_process *process = party->actor->thread->process;
        if (!process->services->len)
            continue;
        struct votes *votes = g_new(struct votes, 1);
        *votes = (struct votes){
            party, .names = {g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)}};
        g_ptr_array_add(all, votes);
        g_hash_table_insert(by_actor, (void *)party->actor, votes);
        /* A task's samples are its thread's. */
        if (party->actor->role && !are_victims &&
            !g_hash_table_contains(by_actor, &party->actor->thread->actor))
            g_hash_table_insert(by_actor, &party->actor->thread->actor, votes);
        if (!g_ptr_array_find(processes, process, NULL))
            g_ptr_array_add(processes, process);
    }
    WH_EACH (const struct wh_process, process, processes)
        count_votes(by_actor, process, resource, are_victims);
    WH_EACH (const struct votes, votes, all)
        votes->party->request = winner(votes);
}

static const char *request_among(const struct wh_parties *parties, const struct wh_actor *actor)
{
    WH_EACH_IN (const struct wh_party, party, parties->list)
        if (party->actor == actor && party->request)
            return party->request;
    return NULL;
}

void wh_name_requests(struct wh_finding *finding)
{
    if (!finding->process->recording->requests.were_wanted)
        return;
    name_parties(&finding->culprits, finding->resource, false);
    name_parties(&finding->victims, finding->resource, true);
    for (uint32_t i = 0; i < finding->roots.count; i++)
        name_parties(&finding->roots.list[i].actors, NULL, false);
    WH_EACH_IN (struct wh_edge, edge, finding->edges)
        edge->request = request_among(&finding->culprits, edge->actor)
                            ?: request_among(&finding->victims, edge->actor);
}
