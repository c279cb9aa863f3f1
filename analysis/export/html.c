/* One HTML file: page/index.html, with the styles, the script and the data in it. */
#include "analysis/export/export.h"

#include "analysis/export/page/data.h"
#include "analysis/progress.h"

/* The files of page/, which the build embeds. */
extern const char wh_page_html[], wh_page_style[], wh_page_script[];

/* With no "<" in it, nothing can end the data's element. In JSON one can only be in a string. */
static int write_escaped(const char *text, size_t size, void *stream)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<')
            fputs("\\u003c", stream);
        else
            putc_unlocked(text[i], stream);
    }
    return 0;
}

/* The page's policy lets only this script run. */
static char *script_hash(void)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)wh_page_script, -1);
    guint8 digest[32];
    gsize size = sizeof digest;
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

static bool write_html(const struct wh_export *export, FILE *stream, G_GNUC_UNUSED GError **error)
{
    wh_progress_show("making the page", 0, 0);
    json_auto_t *data = wh_page_data(export->report);
    g_autofree char *hash = script_hash();
    /* Every second piece is the name of what goes there. */
    g_auto(GStrv) pieces = g_strsplit(wh_page_html, "@@", 0);
    for (size_t i = 0; pieces[i]; i++) {
        if (i % 2 == 0)
            fputs(pieces[i], stream);
        else if (g_str_equal(pieces[i], "hash"))
            fputs(hash, stream);
        else if (g_str_equal(pieces[i], "style"))
            fputs(wh_page_style, stream);
        else if (g_str_equal(pieces[i], "script"))
            fputs(wh_page_script, stream);
        else
            json_dump_callback(data, write_escaped, stream, JSON_COMPACT | JSON_REAL_PRECISION(6));
    }
    return true;
}

const struct wh_format wh_html_format = {
    .name = "html",
    .summary = "The report as one page with a timeline, which works offline",
    .write = write_html,
    .needs_timeline = true,
};
