#include "analysis/output/stream.h"

#include "analysis/output/output.h"
#include "analysis/progress.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

void wh_begin_output(FILE *stream)
{
    struct stat status;
    bool is_in_memory = fileno(stream) < 0;
    if (is_in_memory || (fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode)))
        wh_progress_show("writing", 0, 0);
    else
        wh_progress_end();
}

bool wh_flush_output(FILE *stream, GError **error)
{
    if (fflush(stream) == 0 && !ferror(stream))
        return true;
    g_set_error(error, WH_ANALYSIS_ERROR, WH_ANALYSIS_SYSTEM, "cannot write the report: %s",
                g_strerror(errno));
    return false;
}

bool wh_wants_colour(FILE *stream)
{
    const char *no_colour = g_getenv("NO_COLOR");
    return isatty(fileno(stream)) && !(no_colour && *no_colour) &&
           g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}
