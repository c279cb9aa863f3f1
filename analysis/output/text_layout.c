/* Puts users' text on a terminal: escaped, measured, wrapped and coloured. */
#include "analysis/output/stream.h"
#include "analysis/output/text.h"

#include <string.h>

static const char ELLIPSIS[] = "…";

/* Controls, line breaks, and marks that turn the direction of what follows. Joiners are text. */
static bool is_unsafe(gunichar character)
{
    GUnicodeType type = g_unichar_type(character);
    return type == G_UNICODE_CONTROL || type == G_UNICODE_LINE_SEPARATOR ||
           type == G_UNICODE_PARAGRAPH_SEPARATOR || (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

char *wh_text_escape(const char *raw)
{
    GString *escaped = g_string_new(NULL);
    while (*raw) {
        gunichar character = g_utf8_get_char_validated(raw, -1);
        if (!g_unichar_validate(character)) {
            g_string_append_printf(escaped, "\\x%02x", (unsigned char)*raw++);
            continue;
        }
        if (character == '\n' || character == '\t')
            g_string_append(escaped, character == '\n' ? "\\n" : "\\t");
        else if (is_unsafe(character))
            g_string_append_printf(escaped, character < 0x80 ? "\\x%02x" : "\\u%04x", character);
        else
            g_string_append_unichar(escaped, character);
        raw = g_utf8_next_char(raw);
    }
    return g_string_free(escaped, FALSE);
}

int wh_text_width_at(const char *at)
{
    gunichar character = g_utf8_get_char(at);
    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

int wh_text_width(const char *escaped)
{
    int width = 0;
    for (; *escaped; escaped = g_utf8_next_char(escaped))
        width += wh_text_width_at(escaped);
    return width;
}

const char *wh_text_fitting(const char *escaped, int width)
{
    while (*escaped && (width -= wh_text_width_at(escaped)) >= 0)
        escaped = g_utf8_next_char(escaped);
    return escaped;
}

char *wh_text_fit(const char *raw, int width)
{
    g_autofree char *escaped = wh_text_escape(raw);
    int whole = wh_text_width(escaped);
    if (whole <= width)
        return g_steal_pointer(&escaped);
    int tail_width = MAX(width - 1, 0) / 2;
    const char *head_end = wh_text_fitting(escaped, width - 1 - tail_width);
    const char *tail = wh_text_fitting(escaped, whole - tail_width);
    if (wh_text_width(tail) > tail_width)
        tail = g_utf8_next_char(tail);
    return g_strdup_printf("%.*s%s%s", (int)(head_end - escaped), escaped, ELLIPSIS, tail);
}

static void put_escaped(struct wh_text *text, enum wh_style style, const char *escaped,
                        const char *end)
{
    static const char *const codes[] = {
        [WH_STYLE_BOLD] = "1",     [WH_STYLE_DIM] = "2",   [WH_STYLE_BAD] = "1;31",
        [WH_STYLE_WARNING] = "33", [WH_STYLE_GOOD] = "32",
    };
    bool coloured = text->options.colour && codes[style];
    if (coloured)
        g_string_append_printf(text->out, "\033[%sm", codes[style]);
    g_string_append_len(text->out, escaped, end - escaped);
    if (coloured)
        g_string_append(text->out, "\033[0m");
}

void wh_text_put(struct wh_text *text, enum wh_style style, const char *raw)
{
    g_autofree char *escaped = wh_text_escape(raw);
    put_escaped(text, style, escaped, strchr(escaped, 0));
}

int wh_text_pad(struct wh_text *text, int to_column)
{
    const char *line = memrchr(text->out->str, '\n', text->out->len);
    int column = 0;
    for (const char *at = line ? line + 1 : text->out->str; *at; at = g_utf8_next_char(at)) {
        if (*at == '\033')
            at = strchr(at, 'm');
        else
            column += wh_text_width_at(at);
    }
    for (; column < to_column; column++)
        g_string_append_c(text->out, ' ');
    return column;
}

void wh_text_end_line(struct wh_text *text)
{
    while (text->out->len && text->out->str[text->out->len - 1] == ' ')
        g_string_truncate(text->out, text->out->len - 1);
    g_string_append_c(text->out, '\n');
}

bool wh_text_can_break_at(const char *space, const char *start)
{
    if (*space != ' ')
        return false;
    static const char *const units[] = {"ns", "µs", "ms", "s", "min", "h", "M", "G"};
    for (size_t i = 0; i < G_N_ELEMENTS(units) && space > start && g_ascii_isdigit(space[-1]);
         i++) {
        if (g_str_has_prefix(space + 1, units[i]) && !g_ascii_isalnum(space[1 + strlen(units[i])]))
            return false;
    }
    return true;
}

void wh_text_wrap(struct wh_text *text, enum wh_style style, int indent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *escaped = wh_text_escape(raw);
    indent = MIN(indent, WH_TEXT_WIDTH / 2);
    const char *rest = escaped;
    do {
        int column = wh_text_pad(text, indent);
        const char *end =
            wh_text_fitting(rest, text->options.unwrapped ? G_MAXINT : WH_TEXT_WIDTH - column);
        const char *space = end;
        while (*end && space > rest && !wh_text_can_break_at(space, rest))
            space--;
        if (space > rest || column > indent)
            end = space;
        put_escaped(text, style, rest, end);
        wh_text_end_line(text);
        rest = end + strspn(end, " ");
    } while (*rest);
}

void wh_text_line(struct wh_text *text, enum wh_style style, int indent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *escaped = wh_text_escape(raw);
    int room = WH_TEXT_WIDTH - wh_text_pad(text, indent);
    bool fits = wh_text_width(escaped) <= room;
    put_escaped(text, style, escaped, wh_text_fitting(escaped, fits ? room : room - 1));
    if (!fits && room > 0)
        wh_text_put(text, style, ELLIPSIS);
    wh_text_end_line(text);
}

void wh_text_heading(struct wh_text *text, const char *title, const char *remark)
{
    wh_text_end_line(text);
    wh_text_put(text, WH_STYLE_BOLD, title);
    if (remark)
        wh_text_line(text, WH_STYLE_DIM, 0, "  %s", remark);
    else
        wh_text_end_line(text);
}

bool wh_text_write(const struct wh_text *text, FILE *stream, GError **error)
{
    wh_begin_output(stream);
    fwrite(text->out->str, 1, text->out->len, stream);
    return wh_flush_output(stream, error);
}
