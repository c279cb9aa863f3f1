/* Which code objects are timed, and by which timers. Pairings are never taken out. */
#include "tracer/cpython/profiling/profiling.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/notice.h"

enum {
    SLOT_BITS = 11,
    SLOTS = 1 << SLOT_BITS,
    RESUMABLE_FLAGS = 0x20 | 0x80 | 0x200, /* generator, coroutine, asynchronous generator */
};

static struct pairing {
    PyObject *code;
    struct wh_live_timer *timer;
    bool is_ready; /* its returns are reported */
} pairings[SLOTS];
static uint32_t pairing_count;

#define EACH_PAIRING_OF(pairing, wanted)                                                    \
    for (struct pairing * (pairing) = &pairings[wh_slot_of(wanted, SLOT_BITS)];             \
         WH_LOAD((pairing)->code); (pairing) = &pairings[((pairing)-pairings + 1) % SLOTS]) \
        if ((pairing)->code == (wanted))

static struct pairing *find_or_add(PyObject *code, struct wh_live_timer *timer)
{
    WH_GUARD(pairings);
    EACH_PAIRING_OF(pairing, code)
    if (pairing->timer == timer)
        return pairing;
    if (pairing_count == SLOTS / 2)
        return NULL;
    size_t slot = wh_slot_of(code, SLOT_BITS);
    while (pairings[slot].code)
        slot = (slot + 1) % SLOTS;
    pairing_count++;
    wh_py.Py_IncRef(code);
    pairings[slot].timer = timer;
    WH_STORE(pairings[slot].code, code);
    return &pairings[slot];
}

/* Threads that come at once each make it ready, since none can wait for another. */
bool wh_py_time_code(PyObject *code, struct wh_live_timer *timer)
{
    struct pairing *pairing = find_or_add(code, timer);
    if (!pairing) {
        wh_notice(WH_LIMIT_TIMERS);
        return false;
    }
    if (!WH_LOAD(pairing->is_ready)) {
        WH_STORE(wh_py.follows_calls, true);
        timer->definition.resumable = wh_py_integer_attribute(code, "co_flags") & RESUMABLE_FLAGS;
        WH_STORE(timer->definition.function, wh_py_function_of(code));
        WH_STORE(pairing->is_ready, !wh_py_has_monitoring() || wh_py_monitor_timed_code(code));
    }
    return WH_LOAD(pairing->is_ready);
}

struct wh_live_timer *wh_py_timer_of(const PyObject *code)
{
    EACH_PAIRING_OF(pairing, code)
    return pairing->timer;
    return NULL;
}

void wh_py_timers_enter(struct wh_live_profile *profile, const PyObject *code)
{
    EACH_PAIRING_OF(pairing, code)
    wh_timer_enter(profile, pairing->timer);
}

WH_OUT_OF_LINE void wh_py_timers_leave(struct wh_live_profile *profile, const PyObject *code)
{
    EACH_PAIRING_OF(pairing, code)
    wh_timer_leave(profile, pairing->timer);
}

void wh_py_each_timed_code(void (*visit)(PyObject *code))
{
    for (size_t slot = 0; slot < SLOTS; slot++)
        if (WH_LOAD(pairings[slot].code))
            visit(pairings[slot].code);
}
