#include "tracer/state/kin.h"

struct wh_kin wh_kin;

void wh_kin_note_call(const struct wh_process_call_event *call)
{
    uint32_t number = WH_ADD(wh_kin.call_count, 1) + 1;
    struct wh_kept_process_call *kept = &wh_kin.calls[number % WH_KEPT_PROCESS_CALLS];
    WH_WITHDRAW(kept->number);
    kept->event = *call;
    WH_STORE(kept->number, number);
}

bool wh_kin_copy_call(uint32_t number, struct wh_process_call_event *copy)
{
    const struct wh_kept_process_call *kept = &wh_kin.calls[number % WH_KEPT_PROCESS_CALLS];
    if (WH_LOAD(kept->number) != number)
        return false;
    *copy = kept->event;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return WH_LOAD(kept->number) == number;
}
