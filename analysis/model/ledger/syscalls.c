/* The system calls in which threads stayed. */
#include "analysis/model/ledger/take.h"

enum {
    /* Past this many accounts, new ones have no address; and past twice as many there are none. */
    MANY_ACCOUNTS = 1 << 14
};

guint wh_syscall_hash(const void *event)
{
    const struct wh_syscall_event *call = event;
    return ((call->thread * 2654435761U + call->stack) * 40503U + (guint)call->number) * 40503U +
           g_direct_hash(call->address) + call->subject;
}

gboolean wh_syscall_equal(const void *first, const void *second)
{
    const struct wh_syscall_event *a = first, *b = second;
    return a->thread == b->thread && a->stack == b->stack && a->activity == b->activity &&
           a->untimed == b->untimed && a->subjects == b->subjects && a->action == b->action &&
           a->subject == b->subject && a->number == b->number && a->peer == b->peer &&
           a->asked == b->asked && a->address == b->address;
}

struct wh_syscall_event wh_syscall_in_general(struct wh_syscall_event event)
{
    event.number = event.peer = 0;
    event.subjects = MIN(event.subjects, 2);
    return event;
}

static void add_up(struct wh_ledger *ledger, const struct wh_syscall_event *event)
{
    struct wh_syscall_event key = wh_syscall_in_general(*event);
    struct wh_syscall_account *account = g_hash_table_lookup(ledger->distinct_syscalls, &key);
    if (!account && ledger->syscalls->len >= MANY_ACCOUNTS) {
        key.address = wh_keep_text(ledger->ledgers, "");
        account = g_hash_table_lookup(ledger->distinct_syscalls, &key);
    }
    if (!account && ledger->syscalls->len >= 2 * MANY_ACCOUNTS)
        return;
    if (!account) {
        account =
            g_memdup2(&(struct wh_syscall_account){key, .first_ns = key.start_ns}, sizeof *account);
        g_hash_table_add(ledger->distinct_syscalls, account);
        g_ptr_array_add(ledger->syscalls, account);
    }
    account->count++;
    account->time_ns += event->duration_ns;
    if (event->duration_ns >= WH_SLOW_NS) {
        account->slow_count++;
        account->slow_ns += event->duration_ns;
    }
    if (event->duration_ns > account->longest.duration_ns)
        account->longest = key;
}

void wh_syscall_take(struct wh_ledger *ledger, const struct wh_syscall_event *event)
{
    const struct wh_thread_account *account = wh_by_id(ledger->threads, event->thread);
    if (!account)
        return;
    if (event->open && ledger->whole)
        g_array_append_vals(ledger->next.syscalls, event, 1);
    if (event->open || !ledger->has_baseline)
        return;
    struct wh_kept_example example = {WH_EVENT_syscall, .syscall = *event};
    uint64_t before_ns = wh_minus(account->thread.start_ns, event->start_ns);
    example.syscall.start_ns += before_ns;
    example.syscall.duration_ns = wh_minus(event->duration_ns, before_ns);
    add_up(ledger, &example.syscall);
    wh_history_take(ledger, &example);
}
