#include "analysis/read/decode.h"

#include "analysis/model/each.h"

#include <stddef.h>

enum field_type {
    FIELD_U32,
    FIELD_U64,
    FIELD_FLAG,
    FIELD_TEXT,
    FIELD_LIST,
    FIELD_ENUM,
};

struct field {
    const char *name;
    size_t offset;
    enum field_type type;
    uint32_t enumerators;
    bool has_default; /* an unknown enumerator reads as the first, which says nothing special */
};

#define TYPE_U32 FIELD_U32, 0, false
#define TYPE_U64 FIELD_U64, 0, false
#define TYPE_FLAG FIELD_FLAG, 0, false
#define TYPE_TEXT FIELD_TEXT, 0, false
#define TYPE_LIST FIELD_LIST, 0, false
#define TYPE_state FIELD_ENUM, WH_COUNT_OF(state), false
#define TYPE_kind FIELD_ENUM, WH_COUNT_OF(kind), false
#define TYPE_op FIELD_ENUM, WH_COUNT_OF(op), false
#define TYPE_measure FIELD_ENUM, WH_COUNT_OF(measure), false
#define TYPE_limit FIELD_ENUM, WH_COUNT_OF(limit), false
#define TYPE_obstacle FIELD_ENUM, WH_COUNT_OF(obstacle), false
#define TYPE_cause FIELD_ENUM, WH_COUNT_OF(cause), true
#define TYPE_action FIELD_ENUM, WH_COUNT_OF(action), true
#define TYPE_subject FIELD_ENUM, WH_COUNT_OF(subject), true
#define TYPE_source FIELD_ENUM, WH_COUNT_OF(source), true
#define TYPE_activity FIELD_ENUM, WH_COUNT_OF(activity), true
#define TYPE_reason FIELD_ENUM, WH_COUNT_OF(reason), true

struct decoded {
    struct wh_envelope envelope;
    struct wh_event event;
};

static const struct field envelope_fields[] = {
    {"pid", offsetof(struct decoded, envelope.origin.pid), TYPE_U32},
    {"process", offsetof(struct decoded, envelope.origin.process), TYPE_U32},
    {"seq", offsetof(struct decoded, envelope.origin.seq), TYPE_U64},
    {"tracer", offsetof(struct decoded, envelope.tracer), TYPE_TEXT},
};

/* Where each field lies in the event's struct, and how to fetch it from one trace's events. */
struct step {
    struct field field;
    uint64_t index;
};

struct plan {
    bool is_ours;
    struct decoded blank; /* every field at its default */
    GArray *steps;
};

struct wh_decoder {
    GHashTable *plans; /* by event class */
    GArray *items[3];  /* room for an event's lists */
};

static void free_plan(void *plan)
{
    g_array_unref(((struct plan *)plan)->steps);
    g_free(plan);
}

struct wh_decoder *wh_decoder_new(void)
{
    struct wh_decoder *decoder = g_new(struct wh_decoder, 1);
    decoder->plans = g_hash_table_new_full(NULL, NULL, NULL, free_plan);
    for (size_t i = 0; i < G_N_ELEMENTS(decoder->items); i++)
        decoder->items[i] = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    return decoder;
}

void wh_decoder_free(struct wh_decoder *decoder)
{
    g_hash_table_unref(decoder->plans);
    for (size_t i = 0; i < G_N_ELEMENTS(decoder->items); i++)
        g_array_unref(decoder->items[i]);
    g_free(decoder);
}

static bool is_a(const bt_field_class *class, bt_field_class_type type)
{
    return bt_field_class_type_is(bt_field_class_get_type(class), type);
}

static bool can_read(const bt_field_class *class, enum field_type type)
{
    if (type == FIELD_TEXT)
        return is_a(class, BT_FIELD_CLASS_TYPE_STRING);
    if (type == FIELD_LIST)
        return is_a(class, BT_FIELD_CLASS_TYPE_ARRAY) &&
               can_read(bt_field_class_array_borrow_element_field_class_const(class), FIELD_U32);
    return is_a(class, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER);
}

/* A field that the trace lacks keeps its default. */
static void plan_field(struct plan *plan, const bt_field_class *payload, struct field field)
{
    if (field.type == FIELD_TEXT)
        *(const char **)((char *)&plan->blank + field.offset) = "";
    for (uint64_t i = 0; i < bt_field_class_structure_get_member_count(payload); i++) {
        const bt_field_class_structure_member *member =
            bt_field_class_structure_borrow_member_by_index_const(payload, i);
        if (!g_str_equal(bt_field_class_structure_member_get_name(member), field.name))
            continue;
        if (can_read(bt_field_class_structure_member_borrow_field_class_const(member), field.type))
            g_array_append_vals(plan->steps, &(struct step){field, i}, 1);
        else
            plan->blank.event.type = WH_EVENT_TYPES;
    }
}

#define PLAN_FIELD(type, name) \
    plan_field(plan, payload, (struct field){#name, start + offsetof(fields, name), TYPE_##type});
#define PLAN_EVENT(name)                                                            \
    static void plan_event_##name(struct plan *plan, const bt_field_class *payload) \
    {                                                                               \
        typedef struct wh_##name##_event fields;                                    \
        size_t start = offsetof(struct decoded, event.name);                        \
        WH_FIELDS_##name(PLAN_FIELD)                                                \
    }
WH_EVENTS(PLAN_EVENT)

#define EVENT_ROW(name) {"whoheld:" #name, plan_event_##name},
static const struct {
    const char *name;
    void (*plan)(struct plan *plan, const bt_field_class *payload);
} known_events[] = {WH_EVENTS(EVENT_ROW)};

static struct plan *make_plan(const bt_event_class *class)
{
    struct plan *plan = g_new0(struct plan, 1);
    plan->steps = g_array_new(FALSE, FALSE, sizeof(struct step));
    const char *name = bt_event_class_get_name(class);
    const bt_field_class *payload = bt_event_class_borrow_payload_field_class_const(class);
    if (g_strcmp0(name, "whoheld_verbatim:argument") == 0)
        name = "whoheld:argument";
    if (!name || !payload || !g_str_has_prefix(name, "whoheld:"))
        return plan;
    for (size_t i = 0; i < G_N_ELEMENTS(envelope_fields); i++)
        plan_field(plan, payload, envelope_fields[i]);
    plan->is_ours = plan->steps->len >= G_N_ELEMENTS(envelope_fields) - 1;

    plan->blank.event.type = WH_EVENT_TYPES;
    for (size_t type = 0; type < G_N_ELEMENTS(known_events); type++) {
        if (g_str_equal(name, known_events[type].name)) {
            plan->blank.event.type = type;
            known_events[type].plan(plan, payload);
        }
    }
    return plan;
}

static struct wh_list read_list(const bt_field *field, GArray *room)
{
    g_array_set_size(room, (guint)bt_field_array_get_length(field));
    for (guint i = 0; i < room->len; i++)
        g_array_index(room, uint32_t, i) = (uint32_t)bt_field_integer_unsigned_get_value(
            bt_field_array_borrow_element_field_by_index_const(field, i));
    return (struct wh_list){(void *)room->data, room->len};
}

bool wh_decode(struct wh_decoder *decoder, const bt_event *source, struct wh_envelope *envelope,
               struct wh_event *event)
{
    const bt_event_class *class = bt_event_borrow_class_const(source);
    struct plan *plan = g_hash_table_lookup(decoder->plans, class);
    if (!plan)
        g_hash_table_insert(decoder->plans, (void *)class, plan = make_plan(class));
    if (!plan->is_ours)
        return false;

    struct decoded decoded = plan->blank;
    const bt_field *payload = bt_event_borrow_payload_field_const(source);
    size_t lists = 0;
    WH_EACH_IN (struct step, step, plan->steps) {
        const bt_field *field =
            bt_field_structure_borrow_member_field_by_index_const(payload, step->index);
        void *to = (char *)&decoded + step->field.offset;
        if (step->field.type == FIELD_TEXT) {
            /* babeltrace2 2.0 leaves an earlier event's text behind in an empty string. */
            const char *text = bt_field_string_get_value(field);
            bool is_empty = !bt_field_string_get_length(field) || strcmp(text, WH_NO_TEXT) == 0;
            *(const char **)to = is_empty ? "" : text;
            continue;
        }
        if (step->field.type == FIELD_LIST) {
            g_assert(lists < G_N_ELEMENTS(decoder->items));
            *(struct wh_list *)to = read_list(field, decoder->items[lists++]);
            continue;
        }
        uint64_t value = bt_field_integer_unsigned_get_value(field);
        if (step->field.type == FIELD_U64)
            *(uint64_t *)to = value;
        else if (step->field.type == FIELD_FLAG)
            *(bool *)to = value;
        else if (step->field.type == FIELD_U32 || value < step->field.enumerators)
            *(uint32_t *)to = (uint32_t)value;
        else if (!step->field.has_default)
            decoded.event.type = WH_EVENT_TYPES;
    }
    envelope->origin = decoded.envelope.origin;
    envelope->tracer = decoded.envelope.tracer;
    *event = decoded.event;
    return true;
}
