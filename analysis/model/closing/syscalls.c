/* The system calls in which threads stayed: each sort once, and their totals. */
#include "analysis/model/closing/closing.h"

// NOLINTNEXTLINE(misc-no-recursion): a general one is its own
const struct wh_syscall *wh_syscall_of(struct wh_closing *closing, struct wh_syscall_event event)
{
    struct wh_process *process = closing->process;
    event.thread = event.stack = 0;
    struct wh_syscall *syscall = g_hash_table_lookup(closing->syscalls, &event);
    if (syscall)
        return syscall;
    syscall = g_new(struct wh_syscall, 1);
    *syscall = (struct wh_syscall){
        .activity = event.activity,
        .action = event.action,
        .subject = event.subject,
        .untimed = event.untimed,
        .asked = event.asked,
        .subjects = event.subjects,
        .peer = event.peer,
        .number = event.number,
        .address = wh_intern(process->recording, event.address),
    };
    g_ptr_array_add(process->syscalls, syscall);
    g_hash_table_insert(closing->syscalls, g_memdup2(&event, sizeof event), syscall);
    g_autofree char *words = wh_syscall_in_words(syscall);
    syscall->words = wh_intern(process->recording, words);
    syscall->general = wh_syscall_of(closing, wh_syscall_in_general(event));
    return syscall;
}

const struct wh_syscall *wh_suspension_in(struct wh_closing *closing, enum wh_activity activity)
{
    if (activity == WH_DOING_UNKNOWN || activity == WH_DOING_COMPUTE)
        return NULL;
    return wh_syscall_of(closing, (struct wh_syscall_event){.activity = activity, .address = ""});
}

void wh_add_open_syscalls(struct wh_closing *closing, struct wh_moment *moment,
                          const struct wh_kept_moment *kept)
{
    WH_EACH_IN (const struct wh_syscall_event, event, kept->syscalls) {
        struct wh_open_syscall open = {
            .actor = wh_actor_by_id(closing, event->thread),
            .syscall = wh_syscall_of(closing, *event),
            .stack = wh_stack_by_id(closing, event->stack),
            .index = event->index,
            .start_ns = wh_since_start(closing, event->start_ns),
            .duration_ns = wh_minus(kept->at_ns, event->start_ns),
        };
        g_array_append_val(moment->syscalls, open);
    }
}

void wh_close_syscalls(struct wh_closing *closing)
{
    struct wh_process *process = closing->process;
    WH_EACH (const struct wh_syscall_account, account, closing->ledger->syscalls) {
        const struct wh_syscall_event *longest = &account->longest;
        struct wh_syscall_tally tally = {
            .actor = wh_actor_by_id(closing, longest->thread),
            .syscall = wh_syscall_of(closing, *longest),
            .stack = wh_stack_by_id(closing, longest->stack),
            .count = account->count,
            .time_ns = account->time_ns,
            .slow_count = account->slow_count,
            .slow_ns = account->slow_ns,
            .first_ns = wh_since_start(closing, account->first_ns),
            .longest_ns = longest->duration_ns,
            .longest_start_ns = wh_since_start(closing, longest->start_ns),
        };
        g_array_append_val(process->syscall_tallies, tally);
    }
    const struct wh_moment *last = wh_final_moment(process);
    WH_EACH_IN (const struct wh_open_syscall, open, last->syscalls) {
        uint64_t start_ns = MAX(open->start_ns, open->actor->thread->start_ns);
        uint64_t time_ns = wh_minus(last->at_ns, start_ns);
        struct wh_syscall_tally tally = {
            .actor = open->actor,
            .syscall = open->syscall->general,
            .stack = open->stack,
            .count = 1,
            .time_ns = time_ns,
            .slow_count = time_ns >= WH_SLOW_NS,
            .slow_ns = time_ns >= WH_SLOW_NS ? time_ns : 0,
            .first_ns = start_ns,
            .longest_ns = time_ns,
            .longest_start_ns = start_ns,
            .is_open = true,
        };
        if (!open->index)
            g_array_append_val(process->syscall_tallies, tally);
    }
}
