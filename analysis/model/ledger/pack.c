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

/* `event` comes as the last of its type. Returns false if it now has an unknown enumerator. */
static bool take_fields(struct row_reader *row, const struct wh_field *field,
                        struct wh_event *event)
{
    bool is_known = true;
    for (uint64_t news = take_number(row); field->type; field++, news >>= 1) {
        void *value = (char *)event + field->offset;
        if (field->type == WH_FIELD_TEXT) {
            *(const char **)value = news & 1 ? take_text(row) : *(const char **)value ?: "";
            continue;
        }
        if (field->type == WH_FIELD_LIST) {
            *(struct wh_list *)value = news & 1 ? take_list(row) : (struct wh_list){0};
            continue;
        }
        uint64_t change = news & 1 ? take_number(row) : 0;
        change = change >> 1 ^ -(change & 1);
        if (field->type == WH_FIELD_U64)
            *(uint64_t *)value += change;
        else if (field->type == WH_FIELD_FLAG)
            *(bool *)value ^= change & 1;
        else
            *(uint32_t *)value += (uint32_t)change;
        is_known &= !field->enumerators || *(uint32_t *)value < field->enumerators;
    }
    return is_known;
}

bool wh_unpack(struct wh_ledger *ledger, const struct wh_pack_event *pack, wh_take *take)
{
    g_autofree uint32_t *words = g_new0(uint32_t, pack->words.length + 1);
    for (uint32_t i = 0; i < pack->words.length; i++)
        words[i] = GUINT32_TO_LE(pack->words.items[i]);
    const uint8_t *end = (const uint8_t *)(words + pack->words.length);

    struct wh_event previous[WH_EVENT_TYPES] = {0};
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
        if (type == WH_EVENT_TYPES || !take_fields(&row, wh_fields_of(type), &previous[type])) {
            take(ledger, &(struct wh_event){.type = WH_EVENT_TYPES});
        } else if (!row.is_damaged) {
            previous[type].type = type;
            take(ledger, &previous[type]);
        }
        if (row.is_damaged)
            return false;
    }
    return true;
}
