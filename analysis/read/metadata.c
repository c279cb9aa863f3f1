#include "analysis/read/metadata.h"

#include "analysis/read/ctf2.h"

#include <babeltrace2/babeltrace.h>
#include <stdlib.h>
#include <string.h>

/* CTF 1.8, section 7.1 */
struct __attribute__((packed)) header {
    uint32_t magic;
    uint8_t uuid[16];
    uint32_t checksum;
    uint32_t content_bits, packet_bits;
    uint8_t schemes_and_version[5];
};

static const uint32_t MAGIC = 0x75d11d57;

enum {
    /* archives/CHUNK/ust/pid/PROCESS */
    DEEPEST_FOLDER = 5,
};

/* Returns false if a packet is cut short: babeltrace2 2.0 would read it for ever. */
static bool unpack(const char *bytes, size_t length, GString *text)
{
    if (g_str_has_prefix(bytes, "/* CTF") || wh_is_ctf2(bytes)) {
        g_string_append_len(text, bytes, (gssize)length);
        return true;
    }
    for (size_t offset = 0; offset < length;) {
        struct header header;
        if (length - offset < sizeof header)
            return false;
        memcpy(&header, bytes + offset, sizeof header);
        size_t content = header.content_bits / 8;
        if (header.magic != MAGIC || content < sizeof header || content > length - offset ||
            header.content_bits > header.packet_bits || header.content_bits % 8 ||
            header.packet_bits % 8)
            return false;
        g_string_append_len(text, bytes + offset + sizeof header,
                            (gssize)(content - sizeof header));
        offset += header.packet_bits / 8;
    }
    return true;
}

static enum wh_metadata read_text(const char *path, GString *text)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return WH_METADATA_DAMAGED;
    g_autofree char *bytes = NULL;
    gsize length = 0;
    if (!g_file_get_contents(path, &bytes, &length, NULL))
        return WH_METADATA_UNREADABLE;
    if (!unpack(bytes, length, text) || strlen(text->str) != text->len ||
        !strstr(text->str, wh_is_ctf2(text->str) ? "\"event-record-class\"" : "event {"))
        return WH_METADATA_DAMAGED;
    return strstr(text->str, "\"whoheld:") ? WH_METADATA_OURS : WH_METADATA_FOREIGN;
}

enum wh_metadata wh_metadata_check(const char *path)
{
    g_autoptr(GString) text = g_string_new(NULL);
    enum wh_metadata metadata = read_text(path, text);
    bool reads_ctf2 = bt_version_get_minor() >= 1;
    return metadata == WH_METADATA_OURS && wh_is_ctf2(text->str) && !reads_ctf2
               ? WH_METADATA_TOO_NEW
               : metadata;
}

char *wh_metadata_find_spare(const char *folder)
{
    g_autofree char *place = realpath(folder, NULL);
    for (int level = 0; place && *place && level <= DEEPEST_FOLDER; level++) {
        g_autofree char *path = g_build_filename(place, WH_SPARE_METADATA_FILE, NULL);
        g_autoptr(GString) text = g_string_new(NULL);
        if (read_text(path, text) == WH_METADATA_OURS)
            return g_steal_pointer(&path);
        *strrchr(place, '/') = '\0';
    }
    return NULL;
}

/* NULL if the file is damaged. */
static char *read_as_ctf_1(const char *path)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (read_text(path, text) != WH_METADATA_OURS)
        return NULL;
    return wh_is_ctf2(text->str) ? wh_ctf2_translate(text->str) : g_strdup(text->str);
}

static int64_t clock_attribute(const char *text, const char *name)
{
    g_autofree char *pattern = g_strdup_printf("\\bclock\\s*\\{[^}]*?\\s%s\\s*=\\s*(-?\\d+)", name);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *number =
        g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    return number ? g_ascii_strtoll(number, NULL, 10) : 0;
}

int64_t wh_metadata_clock_offset(const char *path)
{
    g_autofree char *text = read_as_ctf_1(path) ?: g_strdup("");
    __int128 offset_ns =
        (__int128)clock_attribute(text, "offset_s") * 1000000000 + clock_attribute(text, "offset");
    return (int64_t)CLAMP(offset_ns, INT64_MIN / 4, INT64_MAX / 4);
}

static GString *spell_uuid(const uint8_t *uuid)
{
    GString *text = g_string_new("uuid = \"");
    for (int i = 0; i < WH_UUID_BYTES; i++)
        g_string_append_printf(text, "%s%02x", i % 2 == 0 && i >= 4 && i <= 10 ? "-" : "", uuid[i]);
    return g_string_append(text, "\";");
}

char *wh_metadata_rewrite(const char *path, const uint8_t uuid[WH_UUID_BYTES])
{
    g_autofree char *old = read_as_ctf_1(path);
    g_autoptr(GRegex) place =
        g_regex_new("(?<=\\sminor = 8;)(\\s*uuid = \"[^\"]*\";)?", G_REGEX_RAW, 0, NULL);
    g_autoptr(GString) line = spell_uuid(uuid);
    return g_regex_replace_literal(place, old ?: "", -1, 0, line->str, 0, NULL);
}
