#include "analysis/model/freshness.h"

#include <string.h>
#include <sys/stat.h>

/* Since 1970. A forked child runs what its ancestors loaded. */
static int64_t beginning_of(const struct wh_process *process)
{
    while (process->forked_from && process->forked_from->index < process->index)
        process = process->forked_from;
    int64_t recorded_ns = process->recording->epoch_ns + (int64_t)process->start_ns;
    return process->launched_ns ? MIN(process->launched_ns, recorded_ns) : recorded_ns;
}

static bool is_after(struct timespec time, int64_t ns)
{
    return (__int128)time.tv_sec * 1000000000 + time.tv_nsec > ns;
}

/*
 * cp -p, tar and rsync keep a file's date, but nothing keeps the time of its last change. A folder
 * has both renewed by any new entry, and only the second by being moved.
 */
static bool has_changed(const struct stat *status, int64_t since_ns)
{
    return is_after(status->st_ctim, since_ns) &&
           !(S_ISDIR(status->st_mode) && is_after(status->st_mtim, since_ns));
}

bool wh_predates_process(const char *path, const struct wh_process *process)
{
    int64_t since_ns = beginning_of(process);
    struct stat status;
    if (stat(path, &status) != 0 || has_changed(&status, since_ns))
        return false;
    /* A release is often put in place by moving its folder, or a link to it. */
    g_autofree char *part = g_strdup(path);
    for (char *slash; strlen(part) > strlen(process->root) && (slash = strrchr(part, '/'));
         *slash = '\0') {
        /* Under another root, a link would lead to this one's files. */
        if (lstat(part, &status) != 0 || has_changed(&status, since_ns) ||
            (*process->root && S_ISLNK(status.st_mode)))
            return false;
    }
    return true;
}

static bool skip_keyword(const char **text, const char *keyword)
{
    size_t length = strlen(keyword);
    if (strncmp(*text, keyword, length) != 0 || !g_ascii_isspace((*text)[length]))
        return false;
    *text += length + strspn(*text + length, " \t");
    return true;
}

bool wh_defines(const GPtrArray *lines, const struct wh_function *function)
{
    /* Modules and lambdas have no name to look for, and Python normalises other scripts. */
    if (function->name[0] == '<' || !g_str_is_ascii(function->name) || !function->first_line)
        return true;
    size_t length = strlen(function->name);
    for (guint number = function->first_line; number <= lines->len; number++) {
        const char *text = lines->pdata[number - 1];
        skip_keyword(&text, "async");
        if (skip_keyword(&text, "def") || skip_keyword(&text, "class"))
            return strncmp(text, function->name, length) == 0 && text[length] != '_' &&
                   !g_ascii_isalnum(text[length]);
        if (number == function->first_line && text[0] != '@')
            return false;
    }
    return false;
}
