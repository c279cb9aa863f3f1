#include "analysis/model/words.h"

#include <glib.h>
#include <inttypes.h>

static struct wh_phrase three_digits(double value, const char *unit)
{
    struct wh_phrase phrase;
    int decimals = (value < 9.995) + (value < 99.95);
    g_snprintf(phrase.text, sizeof phrase.text, "%.*f %s", decimals, value, unit);
    return phrase;
}

struct wh_phrase wh_duration(uint64_t ns)
{
    static const struct {
        double ns;
        const char *name;
    } units[] = {{1e3, "µs"}, {1e6, "ms"}, {1e9, "s"}, {60e9, "min"}, {3600e9, "h"}};

    if (ns < 1000) {
        struct wh_phrase phrase;
        g_snprintf(phrase.text, sizeof phrase.text, ns ? "%u ns" : "%u s", (unsigned)ns);
        return phrase;
    }
    size_t unit = 0;
    while (unit + 1 < G_N_ELEMENTS(units) && (double)ns / units[unit].ns >= 999.5)
        unit++;
    return three_digits((double)ns / units[unit].ns, units[unit].name);
}

struct wh_phrase wh_count(uint64_t count)
{
    if (count >= 999500000)
        return three_digits((double)count / 1e9, "G");
    if (count >= 1000000)
        return three_digits((double)count / 1e6, "M");
    struct wh_phrase phrase;
    if (count >= 1000)
        g_snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 ",%03" PRIu64, count / 1000,
                   count % 1000);
    else
        g_snprintf(phrase.text, sizeof phrase.text, "%" PRIu64, count);
    return phrase;
}

struct wh_phrase wh_percent(double share)
{
    struct wh_phrase phrase = {"<1%"};
    if (share <= 0 || share > 0.005)
        g_snprintf(phrase.text, sizeof phrase.text, "%.0f%%", share * 100);
    return phrase;
}

const char *wh_plural(uint64_t count, const char *ending)
{
    return count == 1 ? "" : ending;
}

#define LABEL(constant, label, ...) #label,
#define DEFINE_NAMER(name)                                               \
    const char *wh_##name##_name(enum wh_##name value)                   \
    {                                                                    \
        static const char *const labels[] = {WH_ENUM_##name(LABEL)};     \
        return value < G_N_ELEMENTS(labels) ? labels[value] : "unknown"; \
    }
WH_ENUMS(DEFINE_NAMER)
