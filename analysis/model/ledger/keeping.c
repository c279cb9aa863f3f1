/* Makes what an event points at outlast the reader's buffers. */
#include "analysis/model/ledger/ledger.h"

#include "probes/fields.h"

/* Most events have neither texts nor lists, and their fields are not gone through. */
#define IS_TEXT(type, name) || __builtin_types_compatible_p(wh_field_##type, const char *)
#define IS_LIST(type, name) || __builtin_types_compatible_p(wh_field_##type, struct wh_list)
#define ROW(name) {false WH_FIELDS_##name(IS_TEXT), false WH_FIELDS_##name(IS_LIST)},
static const struct {
    bool texts, lists;
} has[WH_EVENT_TYPES + 1] = {WH_EVENTS(ROW)};

const char *wh_keep_text(struct wh_ledgers *ledgers, const char *text)
{
    return g_string_chunk_insert_const(ledgers->strings, text ? text : "");
}

void wh_keep_texts(struct wh_ledgers *ledgers, struct wh_event *event)
{
    if (!has[event->type].texts)
        return;
    for (const struct wh_field *field = wh_fields_of(event->type); field->type; field++) {
        const char **text = (void *)((char *)event + field->offset);
        if (field->type == WH_FIELD_TEXT)
            *text = wh_keep_text(ledgers, *text);
    }
}

static void copy_list(struct wh_list *list)
{
    list->items = g_memdup2(list->items, list->length * sizeof *list->items);
}

static void free_list(struct wh_list *list)
{
    g_free((void *)list->items);
}

static void for_lists(struct wh_event *event, void (*act)(struct wh_list *))
{
    if (!has[event->type].lists)
        return;
    for (const struct wh_field *field = wh_fields_of(event->type); field->type; field++)
        if (field->type == WH_FIELD_LIST)
            act((struct wh_list *)((char *)event + field->offset));
}

void wh_copy_lists(struct wh_event *event)
{
    for_lists(event, copy_list);
}

void wh_free_lists(void *event)
{
    for_lists(event, free_list);
}
