#include "tracer/state/text.h"

#include "tracer/base/table.h"

#include <string.h>

enum {
    MOST_TEXTS = 49152,
    ARENA_SIZE = 2 << 20,
};

struct text {
    struct wh_entry entry;
    const char *string;
};

static struct wh_table texts = WH_TABLE(struct text, MOST_TEXTS);
static char *arena;
static size_t arena_used;

bool wh_texts_start(void)
{
    arena = wh_reserve(ARENA_SIZE);
    return arena && wh_table_create(&texts);
}

const char *wh_text(const char *string)
{
    uint64_t key = 1;
    size_t size = 0;
    do
        key = wh_mix(key, (uint8_t)string[size]);
    while (string[size++]);

    struct text *text = wh_table_find(&texts, key);
    if (text)
        return text->string;
    size_t offset = WH_ADD(arena_used, size);
    text = offset + size <= ARENA_SIZE ? wh_pool_take(&texts.pool) : NULL;
    if (!text)
        return NULL;
    text->string = memcpy(arena + offset, string, size);
    text = wh_table_add(&texts, key, text);
    return text->string;
}

void wh_text_copy(char *to, size_t size, const char *from)
{
    size_t length = strnlen(from, size - 1);
    while (length > 0 && (from[length] & 0xc0) == 0x80)
        length--;
    memcpy(to, from, length);
    to[length] = '\0';
}
