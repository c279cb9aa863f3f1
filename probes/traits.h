/* Reads the table of kinds, and holds the rules that the tracer and the analysis both apply. */
#pragma once

#include "probes/events.h"

struct wh_kind_row {
    enum wh_category category;
    enum wh_op take;
    unsigned traits;
};

#define WH_KIND_ROW(constant, label, category, take, traits) \
    {WH_CATEGORY_##category, WH_OP_##take, traits},

static inline struct wh_kind_row wh_kind_row(enum wh_kind kind)
{
    static const struct wh_kind_row rows[] = {WH_ENUM_kind(WH_KIND_ROW)};
    return rows[kind];
}

/* Whether it has all of these. */
static inline bool wh_kind_has(enum wh_kind kind, unsigned traits)
{
    return (wh_kind_row(kind).traits & traits) == traits;
}

/* The histogram that a wait goes into. False for none, as for Condition.wait() on a Lock. */
static inline bool wh_measure_of(enum wh_kind kind, enum wh_op op, enum wh_measure *measure)
{
    *measure = op == WH_OP_PUT ? WH_MEASURE_PUT_WAIT : WH_MEASURE_WAIT;
    return op == wh_kind_row(kind).take || op == WH_OP_PUT || op == WH_OP_START;
}

/* A consumer that puts something back now and then is no borrower. */
static inline bool wh_is_lending(uint64_t taken, uint64_t returned)
{
    return returned && 2 * returned >= taken;
}

/* A socket or a pipe, which is known by its inode. */
static inline bool wh_is_channel(enum wh_subject subject)
{
    return subject >= WH_ON_SOCKET && subject <= WH_ON_PIPE;
}
