/* Roles, and the actors that their tasks have. */
#include "analysis/model/ledger/take.h"

static void *account_in(GHashTable *accounts, uint32_t id, size_t size)
{
    return wh_by_id(accounts, id) ?: wh_add_by_id(accounts, id, g_malloc0(size));
}

void wh_define_role(struct wh_ledger *ledger, struct wh_role_event role)
{
    if (!role.role || !role.thread)
        return;
    struct wh_role_account *account = account_in(ledger->roles, role.role, sizeof *account);
    role.name = wh_keep_text(ledger->ledgers, role.name);
    account->definition = role;
}

void wh_role_tally_take(struct wh_ledger *ledger, const struct wh_role_tally_event *tally)
{
    struct wh_role_account *account = wh_by_id(ledger->roles, tally->role);
    if (!account)
        return;
    struct wh_role_tally_event *sum = &account->sum;
    if (!ledger->has_baseline) {
        sum->started = sum->alive = tally->alive;
        return;
    }
    if (!account->start_ns)
        account->start_ns = ledger->previous_keyframe_ns;
    account->end_ns = ledger->keyframe_ns;
    sum->started += tally->started;
    sum->alive = tally->alive;
    sum->most_alive = MAX(sum->most_alive, tally->most_alive);
    sum->life_ns += tally->life_ns;
    sum->running_ns += tally->running_ns;
}

void wh_task_take(struct wh_ledger *ledger, const struct wh_task_event *task)
{
    if (task->task && wh_by_id(ledger->roles, task->role))
        *(struct wh_task_event *)account_in(ledger->tasks, task->task, sizeof *task) = *task;
}
