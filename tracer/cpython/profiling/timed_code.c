/* Which code objects are timed, and by which timers. Entries are never taken out. */
#include "tracer/cpython/profiling/profiling.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/notice.h"

enum {
    SLOT_BITS = 11,
    SLOTS = 1 << SLOT_BITS,
    RESUMABLE_FLAGS = 0x20 | 0x80 | 0x200, /* generator, coroutine, asynchronous generator */
};

static struct entry {
    PyObject *code;
    struct wh_live_timer *timer;
    bool is_ready; /* its returns are reported */
} entries[SLOTS];
static uint32_t entry_count;

#define EACH_ENTRY_OF(entry, wanted)                                                               \
    for (struct entry * (entry) = &entries[wh_slot_of(wanted, SLOT_BITS)]; WH_LOAD((entry)->code); \
         (entry) = &entries[((entry)-entries + 1) % SLOTS])                                        \
        if ((entry)->code == (wanted))

static struct entry *find_or_add(PyObject *code, struct wh_live_timer *timer)
{
    WH_GUARD(entries);
    EACH_ENTRY_OF (entry, code)
        if (entry->timer == timer)
            return entry;
    if (entry_count == SLOTS / 2)
        return NULL;
    size_t slot = wh_slot_of(code, SLOT_BITS);
    while (entries[slot].code)
        slot = (slot + 1) % SLOTS;
    entry_count++;
    wh_py.Py_IncRef(code);
    entries[slot].timer = timer;
    WH_STORE(entries[slot].code, code);
    return &entries[slot];
}

/* Threads that come at once each make it ready, since none can wait for another. */
bool wh_py_time_code(PyObject *code, struct wh_live_timer *timer)
{
    struct entry *entry = find_or_add(code, timer);
    if (!entry) {
        wh_notice(WH_LIMIT_TIMERS);
        return false;
    }
    if (!WH_LOAD(entry->is_ready)) {
        WH_STORE(wh_py.follows_calls, true);
        timer->definition.resumable = wh_py_integer_attribute(code, "co_flags") & RESUMABLE_FLAGS;
        WH_STORE(timer->definition.function, wh_py_function_of(code));
        WH_STORE(entry->is_ready, !wh_py_has_monitoring() || wh_py_monitor_timed_code(code));
    }
    return WH_LOAD(entry->is_ready);
}

struct wh_live_timer *wh_py_timer_of(const PyObject *code)
{
    EACH_ENTRY_OF (entry, code)
        return entry->timer;
    return NULL;
}

void wh_py_timers_enter(struct wh_live_profile *profile, const PyObject *code)
{
    EACH_ENTRY_OF (entry, code)
        wh_timer_enter(profile, entry->timer);
}

WH_OUT_OF_LINE void wh_py_timers_leave(struct wh_live_profile *profile, const PyObject *code)
{
    EACH_ENTRY_OF (entry, code)
        wh_timer_leave(profile, entry->timer);
}

void wh_py_each_timed_code(void (*visit)(PyObject *code))
{
    for (size_t slot = 0; slot < SLOTS; slot++)
        if (WH_LOAD(entries[slot].code))
            visit(entries[slot].code);
}
