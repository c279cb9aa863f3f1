/*
 * CTF 1.8 knows the fields of a header by name, where CTF 2 gives them roles. LTTng has kept the
 * names. Each name gains the underscore that readers take off, so that none is a keyword.
 */
#include "analysis/read/ctf2.h"

#include <glib.h>
#include <jansson.h>

#define SEPARATOR "\x1e"
#define BYTE "integer { size = 8; align = 8; signed = 0; }"
#define CHARACTER "integer { size = 8; align = 8; signed = 0; encoding = UTF8; }"

struct translation {
    GString *text;
    bool failed;
};

#define put(out, ...) g_string_append_printf((out)->text, __VA_ARGS__)

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key)) ?: "";
}

static long long number_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static void put_name(struct translation *out, const char *name)
{
    g_string_append_c(out->text, '_');
    for (; *name; name++)
        g_string_append_c(out->text, g_ascii_isalnum(*name) ? *name : '_');
}

/* LTTng refers only to an earlier member of the same structure. */
static void put_reference(struct translation *out, const json_t *class, const char *key)
{
    const json_t *path = json_object_get(json_object_get(class, key), "path");
    put_name(out, json_string_value(json_array_get(path, json_array_size(path) - 1)) ?: "");
}

static void put_layout(struct translation *out, const json_t *class)
{
    put(out, "align = %lld; byte_order = %s; ", MAX(number_of(class, "alignment"), 1),
        g_str_equal(text_of(class, "byte-order"), "big-endian") ? "be" : "le");
}

static void put_integer(struct translation *out, const json_t *class, bool is_signed)
{
    json_t *mappings = json_object_get(class, "mappings");
    const char *role = json_string_value(json_array_get(json_object_get(class, "roles"), 0));
    put(out, "%sinteger { size = %lld; signed = %d; ", mappings ? "enum : " : "",
        number_of(class, "length"), is_signed);
    put_layout(out, class);
    put(out, "%s}", role && g_str_has_suffix(role, "timestamp") ? "map = clock.c.value; " : "");
    if (!mappings)
        return;
    put(out, " { ");
    const char *label = NULL;
    const json_t *ranges = NULL;
    json_object_foreach (mappings, label, ranges) {
        for (size_t i = 0; i < json_array_size(ranges); i++) {
            const json_t *range = json_array_get(ranges, i);
            put_name(out, label);
            put(out, " = %lld ... %lld, ", json_integer_value(json_array_get(range, 0)),
                json_integer_value(json_array_get(range, 1)));
        }
    }
    put(out, "}");
}

static void put_type(struct translation *out, const json_t *class);

/* What follows the name of an array, or of a string or blob with a length. */
static void put_lengths(struct translation *out, const json_t *class)
{
    for (; class; class = json_object_get(class, "element-field-class")) {
        if (g_str_has_prefix(text_of(class, "type"), "static-length-")) {
            put(out, "[%lld]", number_of(class, "length"));
        } else if (g_str_has_prefix(text_of(class, "type"), "dynamic-length-")) {
            put(out, "[");
            put_reference(out, class, "length-field-location");
            put(out, "]");
        }
    }
}

static void put_members(struct translation *out, const json_t *members)
{
    put(out, "{\n");
    for (size_t i = 0; i < json_array_size(members); i++) {
        const json_t *member = json_array_get(members, i);
        const json_t *class = json_object_get(member, "field-class");
        long long alignment = number_of(class, "minimum-alignment");
        if (alignment > 1 && g_str_has_suffix(text_of(class, "type"), "-array"))
            put(out, "struct { } align(%lld) padding_%zu;\n", alignment, i);
        put_type(out, class);
        put(out, " ");
        put_name(out, text_of(member, "name"));
        put_lengths(out, class);
        put(out, ";\n");
    }
    put(out, "}");
}

static void put_type(struct translation *out, const json_t *class)
{
    const char *type = text_of(class, "type");
    if (g_str_has_prefix(type, "fixed-length-") && g_str_has_suffix(type, "-integer")) {
        put_integer(out, class, g_str_has_suffix(type, "-signed-integer"));
    } else if (g_str_equal(type, "fixed-length-floating-point-number")) {
        bool is_single = number_of(class, "length") == 32;
        put(out, "floating_point { exp_dig = %d; mant_dig = %d; ", is_single ? 8 : 11,
            is_single ? 24 : 53);
        put_layout(out, class);
        put(out, "}");
    } else if (g_str_equal(type, "null-terminated-string")) {
        put(out, "string");
    } else if (g_str_has_suffix(type, "-length-string")) {
        put(out, CHARACTER);
    } else if (g_str_has_suffix(type, "-length-blob")) {
        put(out, BYTE);
    } else if (g_str_has_suffix(type, "-length-array")) {
        put_type(out, json_object_get(class, "element-field-class"));
    } else if (g_str_equal(type, "structure")) {
        put(out, "struct ");
        put_members(out, json_object_get(class, "member-classes"));
        put(out, " align(%lld)", MAX(number_of(class, "minimum-alignment"), 1));
    } else if (g_str_equal(type, "variant")) {
        put(out, "variant <");
        put_reference(out, class, "selector-field-location");
        put(out, "> ");
        put_members(out, json_object_get(class, "options"));
    } else {
        out->failed = true;
    }
}

static void put_scope(struct translation *out, const char *scope, const json_t *fragment,
                      const char *key)
{
    const json_t *class = json_object_get(fragment, key);
    if (!class)
        return;
    put(out, "%s := ", scope);
    put_type(out, class);
    put(out, ";\n");
}

static void put_fragment(struct translation *out, const json_t *fragment)
{
    const char *type = text_of(fragment, "type");
    if (g_str_equal(type, "preamble"))
        return;
    if (g_str_equal(type, "trace-class")) {
        put(out, "trace {\nmajor = 1;\nminor = 8;\nbyte_order = le;\n");
        put_scope(out, "packet.header", fragment, "packet-header-field-class");
    } else if (g_str_equal(type, "clock-class")) {
        const json_t *offset = json_object_get(fragment, "offset-from-origin");
        put(out, "clock {\nname = c;\nfreq = %lld;\noffset_s = %lld;\noffset = %lld;\n",
            number_of(fragment, "frequency"), number_of(offset, "seconds"),
            number_of(offset, "cycles"));
    } else if (g_str_equal(type, "data-stream-class")) {
        put(out, "stream {\nid = %lld;\n", number_of(fragment, "id"));
        put_scope(out, "packet.context", fragment, "packet-context-field-class");
        put_scope(out, "event.header", fragment, "event-record-header-field-class");
        put_scope(out, "event.context", fragment, "event-record-common-context-field-class");
    } else if (g_str_equal(type, "event-record-class")) {
        g_autofree char *name = g_strescape(text_of(fragment, "name"), NULL);
        put(out, "event {\nname = \"%s\";\nid = %lld;\nstream_id = %lld;\n", name,
            number_of(fragment, "id"), number_of(fragment, "data-stream-class-id"));
        put_scope(out, "context", fragment, "specific-context-field-class");
        put_scope(out, "fields", fragment, "payload-field-class");
    } else {
        out->failed = true;
    }
    put(out, "};\n");
}

bool wh_is_ctf2(const char *metadata)
{
    return g_str_has_prefix(metadata, SEPARATOR);
}

char *wh_ctf2_translate(const char *metadata)
{
    struct translation out = {.text = g_string_new("/* CTF 1.8 */\n")};
    g_auto(GStrv) fragments = g_strsplit(metadata, SEPARATOR, 0);
    for (char **text = fragments; *text && !out.failed; text++) {
        if (!**text)
            continue;
        json_t *fragment = json_loads(*text, 0, NULL);
        put_fragment(&out, fragment);
        json_decref(fragment);
    }
    return g_string_free(out.text, out.failed);
}
