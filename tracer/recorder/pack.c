#include "tracer/recorder/pack.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's first byte is its lowest");

enum {
    ROW_HEAD_SIZE = 2,
    LONGEST_ROW = UINT8_MAX,
    EVENT_HEAD_SIZE = 22, /* LTTng's, and the origin */
};

struct row_writer {
    size_t size; /* may pass the limit; the excess is not written */
    uint8_t *bytes;
};

static void put_byte(struct row_writer *row, uint8_t byte)
{
    if (row->size < LONGEST_ROW)
        row->bytes[row->size] = byte;
    row->size++;
}

static void put_number(struct row_writer *row, uint64_t number)
{
    for (; number >= 128; number >>= 7)
        put_byte(row, (uint8_t)(number | 128));
    put_byte(row, (uint8_t)number);
}

static const void *value_of(const struct wh_event *event, const struct wh_field *field)
{
    return (const char *)event + field->offset;
}

static const char *text_of(const void *value)
{
    return *(const char *const *)value ?: "";
}

static uint64_t number_of(const void *value, enum wh_field_type type)
{
    return type == WH_FIELD_U64    ? *(const uint64_t *)value
           : type == WH_FIELD_FLAG ? *(const bool *)value
                                   : *(const uint32_t *)value;
}

static bool is_news(const struct wh_pack *pack, enum wh_field_type type, const void *value,
                    uint64_t previous)
{
    if (type == WH_FIELD_TEXT)
        return strcmp(text_of(value), previous ? (const char *)pack->words + previous : "") != 0;
    if (type == WH_FIELD_LIST)
        return ((const struct wh_list *)value)->length;
    return number_of(value, type) != previous;
}

/* Returns what the same field of the next row is compared with. */
static uint64_t put_field(const struct wh_pack *pack, struct row_writer *row,
                          enum wh_field_type type, const void *value, uint64_t previous)
{
    if (type == WH_FIELD_TEXT) {
        uint64_t place = pack->size + ROW_HEAD_SIZE + row->size;
        const char *text = text_of(value);
        do
            put_byte(row, (uint8_t)*text);
        while (*text++);
        return place;
    }
    if (type == WH_FIELD_LIST) {
        const struct wh_list *list = value;
        put_number(row, list->length);
        for (uint32_t i = 0; i < list->length; i++)
            put_number(row, list->items[i]);
        return 0;
    }
    uint64_t change = number_of(value, type) - previous;
    put_number(row, change << 1 ^ -(change >> 63));
    return number_of(value, type);
}

bool wh_pack_has_room(const struct wh_pack *pack)
{
    return pack->size + ROW_HEAD_SIZE + LONGEST_ROW <= WH_PACK_SIZE;
}

bool wh_pack_add(struct wh_pack *pack, const struct wh_event *event)
{
    const struct wh_field *fields = wh_fields_of(event->type);
    uint64_t *previous = pack->previous[event->type];
    uint32_t news = 0;
    for (unsigned i = 0; fields[i].type; i++)
        news |= (uint32_t)is_news(pack, fields[i].type, value_of(event, &fields[i]), previous[i])
                << i;

    uint8_t *head = (uint8_t *)pack->words + pack->size;
    struct row_writer row = {.bytes = head + ROW_HEAD_SIZE};
    put_number(&row, news);
    for (unsigned i = 0; fields[i].type; i++)
        if (news >> i & 1)
            previous[i] =
                put_field(pack, &row, fields[i].type, value_of(event, &fields[i]), previous[i]);
    if (row.size > LONGEST_ROW) {
        memset(row.bytes, 0, LONGEST_ROW);
        return false;
    }
    head[0] = (uint8_t)event->type;
    head[1] = (uint8_t)row.size;
    pack->size += ROW_HEAD_SIZE + row.size;
    return true;
}

struct wh_event wh_pack_event(const struct wh_pack *pack)
{
    return (struct wh_event){.type = WH_EVENT_pack, .pack = {{pack->words, (pack->size + 3) / 4}}};
}

size_t wh_event_size(const struct wh_event *event)
{
    size_t size = EVENT_HEAD_SIZE;
    for (const struct wh_field *field = wh_fields_of(event->type); field->type; field++) {
        const void *value = value_of(event, field);
        if (field->type == WH_FIELD_TEXT)
            size += strlen(text_of(value)) + 1;
        else if (field->type == WH_FIELD_LIST)
            size += sizeof(uint16_t) + ((const struct wh_list *)value)->length * sizeof(uint32_t);
        else if (field->type == WH_FIELD_FLAG || field->enumerators)
            size += sizeof(uint8_t);
        else
            size += field->type == WH_FIELD_U64 ? sizeof(uint64_t) : sizeof(uint32_t);
    }
    return size;
}
