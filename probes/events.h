/* The schema as C types: what the tracer fills in and what the reader hands out. */
#pragma once

#include "probes/schema.h"

#include <stdbool.h>
#include <stdint.h>

/* Ids start at 1 in each process; 0 is "none" or "unknown". */
enum {
    /* The caller of the outermost recorded frame of a stack that went deeper. */
    WH_STACK_CUT = 1,
};

#define WH_ENUMERATOR(constant, label, ...) constant,
#define WH_DECLARE_ENUM(name) enum wh_##name{WH_ENUM_##name(WH_ENUMERATOR)};
WH_ENUMS(WH_DECLARE_ENUM)

// NOLINTNEXTLINE(bugprone-macro-parentheses): a term of a sum
#define WH_PLUS_ONE(constant, label, ...) +1
#define WH_COUNT_OF(name) (0 WH_ENUM_##name(WH_PLUS_ONE))

struct wh_list {
    const uint32_t *items;
    uint32_t length;
};

typedef uint32_t wh_field_U32;
typedef uint64_t wh_field_U64;
typedef bool wh_field_FLAG;
typedef const char *wh_field_TEXT;
typedef struct wh_list wh_field_LIST;
#define WH_DECLARE_ENUM_FIELD(name) typedef enum wh_##name wh_field_##name;
WH_ENUMS(WH_DECLARE_ENUM_FIELD)

#define WH_MEMBER(type, name) wh_field_##type name;
#define WH_DECLARE_EVENT(name)      \
    struct wh_##name##_event {      \
        WH_FIELDS_##name(WH_MEMBER) \
    };
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is the trace's
WH_EVENTS(WH_DECLARE_EVENT)

#define WH_EVENT_TYPE(name) WH_EVENT_##name,
enum wh_event_type {
    WH_EVENTS(WH_EVENT_TYPE) WH_EVENT_TYPES
};

/* The first fields of every event. */
struct wh_origin {
    uint32_t pid;
    uint32_t process;
    uint64_t seq;
};

#define WH_EVENT_VARIANT(name) struct wh_##name##_event name;
struct wh_event {
    enum wh_event_type type;
    union {
        WH_EVENTS(WH_EVENT_VARIANT)
    };
};
