/* The schema as tables, for code that treats all events alike. */
#pragma once

#include "probes/events.h"

#include <stddef.h>

enum wh_field_type {
    WH_FIELD_END,
    WH_FIELD_U32, /* an enumeration too */
    WH_FIELD_U64,
    WH_FIELD_FLAG,
    WH_FIELD_TEXT,
    WH_FIELD_LIST,
};

struct wh_field {
    enum wh_field_type type;
    uint16_t offset;      /* in struct wh_event */
    uint16_t enumerators; /* 0 if it is no enumeration */
};

#define WH_DECLARE_ENUMERATORS(name) WH_ENUMERATORS_##name = WH_COUNT_OF(name),
enum {
    WH_MOST_FIELDS = 32,
    WH_ENUMERATORS_U32 = 0,
    WH_ENUMERATORS_U64 = 0,
    WH_ENUMERATORS_FLAG = 0,
    WH_ENUMERATORS_TEXT = 0,
    WH_ENUMERATORS_LIST = 0,
    WH_ENUMS(WH_DECLARE_ENUMERATORS)
};

// clang-format off
#define WH_FIELD_ROW(type, name) \
    {_Generic((wh_field_##type){0}, uint64_t: WH_FIELD_U64, bool: WH_FIELD_FLAG, \
              const char *: WH_FIELD_TEXT, struct wh_list: WH_FIELD_LIST, default: WH_FIELD_U32), \
     offsetof(struct wh_event, keyframe) + offsetof(fields, name), WH_ENUMERATORS_##type},
#define WH_FIELDS_CASE(name) \
    case WH_EVENT_##name: { \
        typedef struct wh_##name##_event fields; \
        static const struct wh_field rows[] = {WH_FIELDS_##name(WH_FIELD_ROW) {0}}; \
        _Static_assert(sizeof rows / sizeof *rows <= WH_MOST_FIELDS, "too many fields"); \
        return rows; \
    }
// clang-format on

/* They end with one of type WH_FIELD_END. NULL for an unknown event. */
static inline const struct wh_field *wh_fields_of(enum wh_event_type type)
{
    switch (type) {
        WH_EVENTS(WH_FIELDS_CASE)
    default:
        return NULL;
    }
}
