#include "tracer/state/text.h"

#include "tracer/state/aging.h"

#include <string.h>

struct text {
    struct wh_aged aged;
    char string[];
};

#define TEXTS(size, count) WH_AGING(char[sizeof(struct text) + (size)], count)
/* By size: mostly names, then paths. */
static struct wh_aging maps[] = {TEXTS(40, 32768), TEXTS(160, 16384), TEXTS(1024, 1024)};

bool wh_texts_start(void)
{
    for (struct wh_aging *texts = maps; texts < maps + WH_LENGTH(maps); texts++)
        if (!wh_aging_create(texts))
            return false;
    return true;
}

static const struct text *find_or_add(struct wh_aging *texts, uint64_t key, const char *string,
                                      size_t size)
{
    struct text *text = wh_aged_find(texts, key);
    if (text || !(text = wh_aged_take(texts)))
        return text;
    memcpy(text->string, string, size);
    return wh_aged_add(texts, key, text);
}

const char *wh_text(const char *string)
{
    uint64_t key = 1;
    size_t size = 0;
    do
        key = wh_mix(key, (uint8_t)string[size]);
    while (string[size++]);

    for (struct wh_aging *texts = maps; texts < maps + WH_LENGTH(maps); texts++) {
        if (sizeof(struct text) + size <= texts->map.slab.record_size) {
            const struct text *text = find_or_add(texts, key, string, size);
            return text ? text->string : NULL;
        }
    }
    return NULL;
}

void wh_text_keep(const char *string)
{
    for (struct wh_aging *texts = maps; texts < maps + WH_LENGTH(maps); texts++)
        if (wh_slab_has(&texts->map.slab, string))
            wh_aged_keep((char *)string - offsetof(struct text, string));
}

uint32_t wh_texts_sweep(void)
{
    uint32_t freed = 0;
    for (struct wh_aging *texts = maps; texts < maps + WH_LENGTH(maps); texts++)
        for (uint32_t number = WH_LOAD(texts->map.slab.used); number; number--)
            freed += wh_aged_expire(texts, wh_slab_record(&texts->map.slab, number));
    return freed;
}

/* Inlined with a short literal, its bound draws a false warning from gcc. */
WH_OUT_OF_LINE void wh_text_copy(char *to, size_t size, const char *from)
{
    size_t length = strnlen(from, size - 1);
    while (length > 0 && (from[length] & 0xc0) == 0x80)
        length--;
    memcpy(to, from, length);
    to[length] = '\0';
}
