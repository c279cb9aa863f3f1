/* The values that rows are made of. */
#include "analysis/model/source.h"
#include "analysis/model/words.h"
#include "analysis/output/json.h"

json_t *wh_json_text(const char *raw)
{
    if (!raw)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(raw, -1);
    return json_string(valid);
}

json_t *wh_json_known_text(const char *raw)
{
    return wh_json_text(*raw ? raw : NULL);
}

json_t *wh_json_number(uint64_t value)
{
    return json_integer((json_int_t)MIN(value, (uint64_t)INT64_MAX));
}

json_t *wh_json_number_if(bool known, uint64_t value)
{
    return known ? wh_json_number(value) : json_null();
}

json_t *wh_json_count(const struct wh_process *process, uint64_t value)
{
    return wh_json_number_if(!process->from_outside, value);
}

json_t *wh_json_actor_name(const struct wh_actor *actor)
{
    return wh_json_text(actor ? actor->thread->name : NULL);
}

json_t *wh_json_task_name(const struct wh_actor *actor)
{
    return wh_json_text(wh_is_task(actor) ? actor->name : NULL);
}

json_t *wh_json_states(const uint64_t time_ns[WH_STATES])
{
    json_t *object = json_object();
    for (int state = 0; state < WH_STATES; state++)
        WH_SET(object, wh_state_name(state), wh_json_number(time_ns[state]));
    return object;
}

static json_t *frame_json(const struct wh_stack *frame, bool quoted)
{
    if (!frame)
        return json_null();
    const struct wh_function *function = frame->function;
    json_t *object = json_object();
    WH_SET(object, "file", wh_json_text(function->file));
    WH_SET(object, "line", wh_json_number(frame->line));
    WH_SET(object, "function", wh_json_text(function->name));
    WH_SET(object, "qualname", wh_json_text(function->qualname));
    WH_SET(object, "source", wh_json_text(quoted ? wh_stack_quote(frame) : NULL));
    WH_SET(object, "library", wh_json_known_text(function->library));
    WH_SET(object, "own", json_boolean(function->provenance == WH_CODE_USER));
    return object;
}

json_t *wh_json_frame(const struct wh_stack *frame)
{
    return frame_json(frame, true);
}

json_t *wh_json_table_stack(const struct wh_stack *stack)
{
    json_t *frames = json_array();
    const struct wh_stack *shown = wh_stack_user_frame(stack);
    for (const struct wh_stack *frame = stack; frame; frame = frame->caller) {
        bool quoted = frame == stack || frame == shown || wh_stack_is_verbatim(frame);
        json_array_append_new(frames, frame_json(frame, quoted));
    }
    return frames;
}

json_t *wh_json_stack(const struct wh_stack *stack)
{
    json_t *frames = json_array();
    for (; stack; stack = stack->caller)
        json_array_append_new(frames, wh_json_frame(stack));
    return frames;
}

json_t *wh_json_row_of(const struct wh_process *process)
{
    json_t *object = json_object();
    WH_SET(object, "pid", wh_json_number_if(process, process ? process->pid : 0));
    WH_SET(object, "process",
           wh_json_number_if(process && !process->is_stand_in, process ? process->index : 0));
    return object;
}

json_t *wh_json_window(const struct wh_recording *recording)
{
    const struct wh_window *asked = &recording->options.window;
    if (!asked->given)
        return json_null();
    return json_pack("{so so so so}", "from_ns", wh_json_number(asked->from_ns), "to_ns",
                     asked->to_ns == WH_TO_THE_END ? json_null() : wh_json_number(asked->to_ns),
                     "start_ns", wh_json_number(recording->skipped_ns), "end_ns",
                     wh_json_number(recording->skipped_ns + recording->duration_ns));
}
