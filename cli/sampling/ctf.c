#include "cli/sampling/ctf.h"

#include "probes/fields.h"

#include <inttypes.h>
#include <string.h>

#if G_BYTE_ORDER == G_LITTLE_ENDIAN
#define ORDER "le"
#else
#define ORDER "be"
#endif

/* A type of the metadata has the name that it has in the schema, after `wh_`. */
static const char PREAMBLE[] =
    "/* CTF 1.8 */\n"
    "typealias integer { size = 8; align = 8; signed = false; } := wh_FLAG;\n"
    "typealias integer { size = 16; align = 8; signed = false; } := wh_U16;\n"
    "typealias integer { size = 32; align = 8; signed = false; } := wh_U32;\n"
    "typealias integer { size = 32; align = 8; signed = false; base = 16; } := wh_HEX;\n"
    "typealias integer { size = 64; align = 8; signed = false; } := wh_U64;\n"
    "typealias string := wh_TEXT;\n"
    "trace {\n"
    "    major = 1; minor = 8; uuid = \"%s\"; byte_order = " ORDER ";\n"
    "    packet.header := struct {\n"
    "        wh_U32 magic; wh_FLAG uuid[16]; wh_U32 stream_id; wh_U64 stream_instance_id;\n"
    "    };\n"
    "};\n"
    "clock { name = monotonic; freq = 1000000000; absolute = true; offset = %" PRId64 "; };\n"
    "typealias integer {\n"
    "    size = 64; align = 8; signed = false; map = clock.monotonic.value;\n"
    "} := wh_TIME;\n"
    "stream {\n"
    "    id = 0;\n"
    "    event.header := struct { wh_U16 id; wh_TIME timestamp; };\n"
    "    packet.context := struct {\n"
    "        wh_TIME timestamp_begin; wh_TIME timestamp_end; wh_U64 content_size;\n"
    "        wh_U64 packet_size; wh_U64 packet_seq_num; wh_U64 events_discarded; wh_U32 cpu_id;\n"
    "    };\n"
    "};\n";

struct __attribute__((packed)) packet_start {
    uint32_t magic;
    uint8_t uuid[16];
    uint32_t stream_class;
    uint64_t stream_instance;
    uint64_t begin_ns, end_ns, content_bits, packet_bits, number, discarded;
    uint32_t cpu;
};

static void declare_enumeration(GString *text, const char *name, const char *const *labels)
{
    g_string_append(text, "typealias enum : wh_FLAG {");
    for (int value = 0; labels[value]; value++)
        g_string_append_printf(text, "%s \"%s\"", value ? "," : "", labels[value]);
    g_string_append_printf(text, " } := wh_%s;\n", name);
}

/* `fields` are types and names in turn. */
static void declare_event(GString *text, enum wh_event_type type, const char *name,
                          const char *const *fields)
{
    g_string_append_printf(text,
                           "event {\n    name = \"whoheld:%s\"; id = %d; stream_id = 0;\n"
                           "    fields := struct { wh_U32 _pid; wh_HEX _process; wh_U64 _seq;",
                           name, type);
    for (; *fields; fields += 2) {
        if (g_str_equal(fields[0], "LIST"))
            g_string_append_printf(text, " wh_U16 __%s_length; wh_U32 _%s[__%s_length];", fields[1],
                                   fields[1], fields[1]);
        else
            g_string_append_printf(text, " wh_%s _%s;", fields[0], fields[1]);
    }
    g_string_append(text, type == WH_EVENT_keyframe ? " wh_TEXT _tracer; };\n};\n" : " };\n};\n");
}

#define LABEL(constant, label, ...) #label,
#define DECLARE_ENUMERATION(name) \
    declare_enumeration(text, #name, (const char *[]){WH_ENUM_##name(LABEL) NULL});
#define TYPE_AND_NAME(type, name) #type, #name,
#define DECLARE_EVENT(name)                     \
    declare_event(text, WH_EVENT_##name, #name, \
                  (const char *[]){WH_FIELDS_##name(TYPE_AND_NAME) NULL});

char *wh_ctf_metadata(const struct wh_ctf_stream *stream)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, PREAMBLE, stream->uuid, stream->clock_offset_ns);
    WH_ENUMS(DECLARE_ENUMERATION)
    WH_EVENTS(DECLARE_EVENT)
    return g_string_free(text, false);
}

void wh_ctf_stream_init(struct wh_ctf_stream *stream, int64_t clock_offset_ns)
{
    *stream = (struct wh_ctf_stream){.uuid = g_uuid_string_random(), clock_offset_ns};
}

void wh_ctf_stream_clear(struct wh_ctf_stream *stream)
{
    g_clear_pointer(&stream->uuid, g_free);
    g_clear_pointer(&stream->packet, g_byte_array_unref);
}

#define PUT(bytes, type, value) \
    g_byte_array_append(bytes, (const guint8 *)&(type){value}, sizeof(type))

static void put_text(GByteArray *bytes, const char *text)
{
    text = text && *text ? text : WH_NO_TEXT;
    g_byte_array_append(bytes, (const guint8 *)text, (guint)strlen(text) + 1);
}

static void put_list(GByteArray *bytes, const struct wh_list *list)
{
    uint16_t length = (uint16_t)MIN(list->length, UINT16_MAX);
    PUT(bytes, uint16_t, length);
    g_byte_array_append(bytes, (const guint8 *)list->items, length * sizeof *list->items);
}

void wh_ctf_put_fields(GByteArray *bytes, const struct wh_event *event)
{
    for (const struct wh_field *field = wh_fields_of(event->type); field->type; field++) {
        const void *value = (const char *)event + field->offset;
        if (field->type == WH_FIELD_TEXT)
            put_text(bytes, *(const char *const *)value);
        else if (field->type == WH_FIELD_LIST)
            put_list(bytes, value);
        else if (field->type == WH_FIELD_FLAG)
            PUT(bytes, uint8_t, *(const bool *)value);
        else if (field->enumerators)
            PUT(bytes, uint8_t, (uint8_t) * (const uint32_t *)value);
        else
            g_byte_array_append(bytes, value, field->type == WH_FIELD_U64 ? 8 : 4);
    }
}

void wh_ctf_add(struct wh_ctf_stream *stream, const struct wh_envelope *envelope,
                const struct wh_event *event)
{
    if (!stream->packet) {
        stream->packet = g_byte_array_set_size(g_byte_array_new(), sizeof(struct packet_start));
        stream->begin_ns = envelope->emitted_ns;
    }
    stream->end_ns = envelope->emitted_ns;
    GByteArray *bytes = stream->packet;
    PUT(bytes, uint16_t, event->type);
    PUT(bytes, uint64_t, envelope->emitted_ns);
    PUT(bytes, uint32_t, envelope->origin.pid);
    PUT(bytes, uint32_t, envelope->origin.process);
    PUT(bytes, uint64_t, envelope->origin.seq);
    wh_ctf_put_fields(bytes, event);
    if (event->type == WH_EVENT_keyframe)
        put_text(bytes, envelope->tracer);
}

GBytes *wh_ctf_take_packet(struct wh_ctf_stream *stream)
{
    if (!stream->packet)
        return NULL;
    uint64_t bits = (uint64_t)stream->packet->len * 8;
    struct packet_start start = {
        0xc1fc1fc1, .begin_ns = stream->begin_ns, stream->end_ns, bits, bits, stream->packets++};
    const char *digits = stream->uuid;
    for (size_t i = 0; i < sizeof start.uuid; i++, digits += 2) {
        digits += *digits == '-';
        start.uuid[i] =
            (uint8_t)(g_ascii_xdigit_value(digits[0]) << 4 | g_ascii_xdigit_value(digits[1]));
    }
    memcpy(stream->packet->data, &start, sizeof start);
    return g_byte_array_free_to_bytes(g_steal_pointer(&stream->packet));
}
