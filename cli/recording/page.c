#include "cli/recording/page.h"

#include "analysis/export/export.h"
#include "analysis/output/stream.h"
#include "analysis/progress.h"
#include "cli/error.h"
#include "cli/message.h"

#include <errno.h>
#include <unistd.h>

bool wh_page_check_path(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (!*path || g_str_has_suffix(path, "/") || g_file_test(path, G_FILE_TEST_IS_DIR))
        return wh_fail(error, WH_CLI_FAILED, "--html takes the name of a file, not '%s'.", path);
    if (access(path, W_OK) == 0 || (errno == ENOENT && access(folder, W_OK | X_OK) == 0))
        return true;
    return wh_fail(error, WH_CLI_FAILED,
                   "cannot write %s: %s. Give --html a file that you can write.", path,
                   g_strerror(errno));
}

void wh_page_save(const struct wh_report *report, const char *path)
{
    wh_progress_begin();
    FILE *stream = fopen(path, "we");
    if (stream)
        wh_begin_output(stream);
    bool saved = stream &&
                 wh_html_format.write(&(struct wh_export){.report = report}, stream, NULL) &&
                 !ferror(stream);
    if (stream && fclose(stream) == 0 && saved)
        wh_say("the page is %s", path);
    else
        wh_say("cannot write %s: %s. 'whoheld export --format html' makes the page from the trace.",
               path, g_strerror(errno));
}
