/* The rows of a dump's `actors`. */
#include "analysis/findings/situation.h"
#include "analysis/model/words.h"
#include "analysis/output/json.h"

static json_t *row_of(const struct wh_actor *actor)
{
    json_t *row = wh_json_row_of(actor->thread->process);
    WH_SET(row, "tid", wh_json_number_if(actor->thread->tid, actor->thread->tid));
    WH_SET(row, "thread", wh_json_actor_name(actor));
    WH_SET(row, "task", wh_json_task_name(actor));
    return row;
}

static json_t *with_evidence(json_t *row, bool inferred, const struct wh_stack *stack)
{
    WH_SET(row, "evidence", json_string(inferred ? "inferred" : "read"));
    WH_SET(row, "acquired_stack", wh_json_table_stack(stack));
    return row;
}

static json_t *situation_json(const struct wh_situation *situation)
{
    const struct wh_open *wait = situation->wait;
    json_t *row = row_of(situation->position->actor);
    WH_SET(row, "state", json_string(wh_state_name(situation->position->state)));
    WH_SET(row, "doing", wh_json_text(situation->words));
    WH_SET(row, "seen_ns", wh_json_number_if(situation->seen_ns, situation->seen_ns));
    WH_SET(row, "has_gil", json_boolean(situation->has_gil));
    WH_SET(row, "waits_for", wh_json_resource_name(wait ? wait->resource : NULL));
    WH_SET(row, "timed", wait ? json_boolean(wait->timed) : json_null());
    json_t *holders = json_array(), *holds = json_array();
    WH_EACH_IN (const struct wh_known_holder, holder, situation->holders)
        json_array_append_new(
            holders, with_evidence(row_of(holder->actor), holder->inferred, holder->stack));
    WH_EACH (const struct wh_open, hold, situation->holds)
        json_array_append_new(holds, with_evidence(wh_json_resource_name(hold->resource),
                                                   hold->inferred, hold->stack));
    WH_SET(row, "holders", holders);
    WH_SET(row, "holds", holds);
    WH_SET(row, "stack", wh_json_table_stack(situation->position->stack));
    return row;
}

json_t *wh_json_actors(const struct wh_process *process)
{
    json_t *rows = json_array();
    g_autoptr(GArray) situations = wh_situations_of(process);
    WH_EACH_IN (const struct wh_situation, situation, situations)
        json_array_append_new(rows, situation_json(situation));
    return rows;
}
