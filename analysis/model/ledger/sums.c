#include "analysis/model/ledger/sums.h"

#include <string.h>

enum {
    FIRST_SLOTS = 16,
    DELAY = 8, /* additions between fetching a slot and using it */
};

struct wh_sums {
    struct wh_sum *slots; /* a free one has type 0 */
    size_t size, used;    /* the size is a power of two */
    struct wh_sum delayed[DELAY];
    size_t additions;
};

struct wh_sums *wh_sums_new(void)
{
    struct wh_sums *sums = g_new0(struct wh_sums, 1);
    sums->size = FIRST_SLOTS;
    sums->slots = g_new0(struct wh_sum, sums->size);
    return sums;
}

void wh_sums_free(struct wh_sums *sums)
{
    g_free(sums->slots);
    g_free(sums);
}

static size_t home_of(const struct wh_sums *sums, const struct wh_sum_key *key)
{
    uint64_t words[sizeof *key / sizeof(uint64_t)];
    memcpy(words, key, sizeof words);
    uint64_t hash = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        hash = (hash ^ words[i]) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    return hash & (sums->size - 1);
}

static void add_now(struct wh_sums *sums, const struct wh_sum *more)
{
    if (!more->key.type)
        return;
    size_t at = home_of(sums, &more->key);
    while (sums->slots[at].key.type &&
           memcmp(&sums->slots[at].key, &more->key, sizeof more->key) != 0)
        at = (at + 1) & (sums->size - 1);
    struct wh_sum *sum = &sums->slots[at];
    sums->used += !sum->key.type;
    *sum = (struct wh_sum){more->key, sum->count + more->count, sum->time_ns + more->time_ns};
}

static void make_room(struct wh_sums *sums)
{
    size_t old_size = sums->size;
    if (sums->used < old_size / 4 * 3)
        return;
    g_autofree struct wh_sum *old = sums->slots;
    sums->size *= 2;
    sums->used = 0;
    sums->slots = g_new0(struct wh_sum, sums->size);
    for (size_t i = 0; i < old_size; i++)
        add_now(sums, &old[i]);
}

void wh_sums_add(struct wh_sums *sums, const struct wh_sum *more)
{
    struct wh_sum *oldest = &sums->delayed[sums->additions++ % DELAY];
    make_room(sums);
    add_now(sums, oldest);
    *oldest = *more;
    const struct wh_sum *home = &sums->slots[home_of(sums, &more->key)];
    __builtin_prefetch(home);
    __builtin_prefetch(home + 1);
}

size_t wh_sums_count(const struct wh_sums *sums)
{
    return sums->used;
}

const struct wh_sum *wh_sums_next(const struct wh_sums *sums, size_t *at)
{
    while (*at < sums->size + DELAY) {
        size_t i = (*at)++;
        const struct wh_sum *sum = i < DELAY ? &sums->delayed[i] : &sums->slots[i - DELAY];
        if (sum->key.type)
            return sum;
    }
    return NULL;
}
