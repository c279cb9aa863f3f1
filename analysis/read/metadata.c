#include "analysis/read/metadata.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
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

/* Returns false if a packet is cut short: babeltrace2 2.0 would read it for ever. */
static bool unpack(const char *bytes, size_t length, GString *text)
{
    if (g_str_has_prefix(bytes, "/* CTF") || bytes[0] == 0x1e) {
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

enum wh_metadata wh_metadata_check(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return WH_METADATA_DAMAGED;
    g_autofree char *bytes = NULL;
    gsize length = 0;
    if (!g_file_get_contents(path, &bytes, &length, NULL))
        return WH_METADATA_UNREADABLE;
    g_autoptr(GString) text = g_string_new(NULL);
    if (!unpack(bytes, length, text) || strlen(text->str) != text->len ||
        !(strstr(text->str, "event {") || strstr(text->str, "event-record-class")))
        return WH_METADATA_DAMAGED;
    return strstr(text->str, "\"whoheld:") ? WH_METADATA_OURS : WH_METADATA_FOREIGN;
}
