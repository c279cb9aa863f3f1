/* Takes the events out of a `pack`. docs/contributing/events.md gives the format. */
#include "analysis/model/ledger/take.h"

#include "probes/fields.h"

struct row_reader {
    const uint8_t *next, *end;
    bool is_damaged;
    uint32_t items[UINT8_MAX]; /* of its lists; each takes a byte at least */
    uint32_t item_count;
};

static uint64_t take_number(struct row_reader *row)
{
    uint64_t number = 0;
    for (unsigned shift = 0; row->next < row->end && shift < 64; shift += 7) {
        number |= (uint64_t)(*row->next & 127) << shift;
        if (*row->next++ < 128)
            return number;
    }
    row->is_damaged = true;
    return 0;
}

static const char *take_text(struct row_reader *row)
{
    const char *text = (const char *)row->next;
    const uint8_t *last = memchr(text, '\0', (size_t)(row->end - row->next));
    row->is_damaged |= !last;
    row->next = last ? last + 1 : row->end;
    return last ? text : "";
}

static struct wh_list take_list(struct row_reader *row)
{
    struct wh_list list = {&row->items[row->item_count], 0};
    for (uint64_t left = take_number(row); left && !row->is_damaged; left--, list.length++)
        row->items[row->item_count++] = (uint32_t)take_number(row);
    return list;
}

/* The last event of one type, from which the next differs. The masks have a bit for each field. */
struct previous {
    struct wh_event event;
    const struct wh_field *fields; /* NULL before the first */
    uint32_t known, lists, unknown_enumerators;
};

static void begin_type(struct previous *previous, enum wh_event_type type)
{
    *previous = (struct previous){.event.type = type, .fields = wh_fields_of(type)};
    for (unsigned i = 0; previous->fields[i].type; i++) {
        previous->known |= 1U << i;
        previous->lists |= (uint32_t)(previous->fields[i].type == WH_FIELD_LIST) << i;
        if (previous->fields[i].type == WH_FIELD_TEXT)
            *(const char **)((char *)&previous->event + previous->fields[i].offset) = "";
    }
}

/* Visits only the fields that changed, and the lists, which are empty unless they are given. */
static void take_fields(struct row_reader *row, struct previous *previous)
{
    uint32_t news = take_number(row) & previous->known;
    for (uint32_t left = news | previous->lists; left; left &= left - 1) {
        uint32_t bit = left & -left;
        const struct wh_field *field = &previous->fields[__builtin_ctz(left)];
        void *value = (char *)&previous->event + field->offset;
        if (field->type == WH_FIELD_TEXT) {
            *(const char **)value = take_text(row);
            continue;
        }
        if (field->type == WH_FIELD_LIST) {
            *(struct wh_list *)value = news & bit ? take_list(row) : (struct wh_list){0};
            continue;
        }
        uint64_t change = take_number(row);
        change = change >> 1 ^ -(change & 1);
        if (field->type == WH_FIELD_U64)
            *(uint64_t *)value += change;
        else if (field->type == WH_FIELD_FLAG)
            *(bool *)value ^= change & 1;
        else
            *(uint32_t *)value += (uint32_t)change;
        previous->unknown_enumerators &= ~bit;
        if (field->enumerators && *(uint32_t *)value >= field->enumerators)
            previous->unknown_enumerators |= bit;
    }
}

/* NULL if this release does not know the event, or one of its enumerators. */
static const struct wh_event *take_event(struct row_reader *row, enum wh_event_type type,
                                         struct previous *by_type)
{
    if (type == WH_EVENT_TYPES)
        return NULL;
    struct previous *previous = &by_type[type];
    if (!previous->fields)
        begin_type(previous, type);
    take_fields(row, previous);
    return previous->unknown_enumerators ? NULL : &previous->event;
}

bool wh_unpack(struct wh_ledger *ledger, const struct wh_pack_event *pack, wh_take *take)
{
    g_autofree uint32_t *words = g_new0(uint32_t, pack->words.length + 1);
    for (uint32_t i = 0; i < pack->words.length; i++)
        words[i] = GUINT32_TO_LE(pack->words.items[i]);
    const uint8_t *end = (const uint8_t *)(words + pack->words.length);

    struct previous by_type[WH_EVENT_TYPES] = {0};
    struct row_reader row = {.end = (const uint8_t *)words};
    while (end - row.end >= 2 && row.end[0]) {
        enum wh_event_type type = MIN(row.end[0], WH_EVENT_TYPES);
        size_t size = row.end[1];
        row.next = row.end + 2;
        if (size > (size_t)(end - row.next) || type == WH_EVENT_keyframe_end ||
            type == WH_EVENT_pack)
            return false;
        row.end = row.next + size;
        row.item_count = 0;
        const struct wh_event *event = take_event(&row, type, by_type);
        if (row.is_damaged)
            return false;
        take(ledger, event ?: &(struct wh_event){.type = WH_EVENT_TYPES});
    }
    return true;
}
