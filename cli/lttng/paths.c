#include "cli/lttng/paths.h"

#include "cli/carried.h"
#include "cli/error.h"
#include "outside/proc.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define RUNDIR "LTTNG_RUNDIR"
#define CTL_PATH "LTTNG_UST_CTL_PATH"
#define APP_PATH "LTTNG_UST_APP_PATH"
#define LONGEST_SOCKET "/ustconsumerd64/command"

static const char *const variables[] = {RUNDIR, CTL_PATH, APP_PATH};
static bool is_following, is_anothers_choice;

char *wh_paths_usual_rundir(const char *home)
{
    g_autofree char *hidden = g_strconcat(".", wh_lttng_name(), NULL);
    return home ? g_build_filename(home, hidden, NULL)
                : g_build_filename("/var/run", wh_lttng_name(), NULL);
}

static char *folder_in(char **environment, const char *variable)
{
    const char *value = g_environ_getenv(environment, variable) ?: "";
    /* LTTng uses only the first of a list. */
    g_autofree char *first =
        g_strndup(value, strcspn(value, g_str_equal(variable, RUNDIR) ? "" : ":"));
    return *first ? g_canonicalize_filename(first, NULL) : NULL;
}

/* The names of LTTng-UST's files end in the version of its protocol. */
static GPtrArray *files_named(const char *folder, const char *prefix)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (g_str_has_prefix(name, prefix))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    }
    return paths;
}

static bool find_listener(const char *folder, const char *prefix, struct ucred *listener)
{
    g_autoptr(GPtrArray) paths = files_named(folder, prefix);
    bool found = false;
    for (guint i = 0; i < paths->len && !found; i++) {
        struct sockaddr_un address = {.sun_family = AF_UNIX};
        g_strlcpy(address.sun_path, paths->pdata[i], sizeof address.sun_path);
        int end = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        socklen_t size = sizeof *listener;
        found = connect(end, (struct sockaddr *)&address, sizeof address) == 0 &&
                getsockopt(end, SOL_SOCKET, SO_PEERCRED, listener, &size) == 0;
        close(end);
    }
    return found;
}

/* Of the daemon that processes find in this folder, if there is one that can be inspected. */
static char *rundir_behind(const char *app_path)
{
    struct ucred daemon;
    if (!find_listener(app_path, "lttng-ust-sock", &daemon))
        return NULL;
    g_auto(GStrv) environment = wh_proc_strings(daemon.pid, "environ");
    char *rundir = folder_in(environment, RUNDIR);
    if (rundir || !*environment)
        return rundir;
    return wh_paths_usual_rundir(daemon.uid == 0 ? NULL : wh_paths_home_in(environment));
}

static char *app_path_of_daemon_in(const char *rundir)
{
    struct ucred daemon;
    g_auto(GStrv) environment = find_listener(rundir, "client-lttng-sessiond", &daemon)
                                    ? wh_proc_strings(daemon.pid, "environ")
                                    : NULL;
    return folder_in(environment, CTL_PATH) ?: g_strdup(rundir);
}

void wh_paths_forget(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        g_unsetenv(variables[i]);
    is_following = false;
}

bool wh_paths_follow(char **environment)
{
    if (!WH_LTTNG_HAS_PATHS)
        return false;
    g_autofree char *rundir = folder_in(environ, RUNDIR);
    g_autofree char *ours = folder_in(environ, APP_PATH) ?: folder_in(environ, CTL_PATH);
    if (!ours && rundir)
        ours = app_path_of_daemon_in(rundir);
    g_autofree char *app_path = environment ? folder_in(environment, APP_PATH) : NULL;
    /* A process that sets its title overwrites the environment that /proc shows. */
    if (!app_path && !wh_paths_home_in(environment))
        app_path = g_strdup(ours);
    wh_paths_forget();
    if (!app_path)
        return false;

    is_following = true;
    is_anothers_choice = g_strcmp0(app_path, ours) != 0;
    g_autofree char *found = rundir_behind(app_path);
    g_setenv(RUNDIR, found ?: rundir && !is_anothers_choice ? rundir : app_path, true);
    g_setenv(CTL_PATH, app_path, true);
    g_setenv(APP_PATH, app_path, true);
    return true;
}

bool wh_paths_follow_alike(char **environment)
{
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *value = g_environ_getenv(environment, variables[i]);
        if (value)
            g_setenv(variables[i], value, true);
    }
    return wh_paths_follow(NULL);
}

const char *wh_paths_rundir(void)
{
    return is_following ? g_getenv(RUNDIR) : NULL;
}

static bool is_own(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && status.st_uid == geteuid();
}

/* Otherwise any user could have root write to any folder. Each process leaves this file there. */
static bool is_used_by_own_process(const char *app_path)
{
    g_autofree char *mark = g_strconcat(wh_lttng_name(), "-ust-wait", NULL);
    g_autoptr(GPtrArray) marks = files_named(app_path, mark);
    return marks->len && is_own(marks->pdata[0]) && is_own(app_path);
}

static bool make_folder(const char *path, GError **error)
{
    enum {
        LONGEST = sizeof((struct sockaddr_un *)NULL)->sun_path - sizeof LONGEST_SOCKET,
    };
    errno = ENAMETOOLONG;
    return (strlen(path) <= LONGEST && g_mkdir_with_parents(path, 0755) == 0 &&
            access(path, W_OK) == 0) ||
           wh_fail(error, WH_CLI_FAILED,
                   "cannot start the LTTng session daemon in %s: %s. " RUNDIR " and " APP_PATH
                   " must name writable folders whose absolute paths have at most %d bytes.",
                   path, g_strerror(errno), LONGEST);
}

bool wh_paths_prepare(GError **error)
{
    const char *app_path = g_getenv(APP_PATH);
    if (is_anothers_choice && !is_used_by_own_process(app_path))
        return wh_fail(error, WH_CLI_FAILED,
                       "the process looks for its LTTng daemon in %s, which is not this user's, or "
                       "was missing when it started. Record it as its own user, or make the folder "
                       "and restart it.",
                       app_path);
    return make_folder(g_getenv(RUNDIR), error) && make_folder(app_path, error);
}

bool wh_paths_check_listener(GError **error)
{
    struct ucred daemon;
    return find_listener(g_getenv(APP_PATH), "lttng-ust-sock", &daemon) ||
           wh_fail(error, WH_CLI_FAILED,
                   "the LTTng daemon in %s does not listen in %s, where " APP_PATH " sends "
                   "processes. Restart it with " CTL_PATH " set to that, or unset " APP_PATH ".",
                   g_getenv(RUNDIR), g_getenv(APP_PATH));
}

const char *wh_paths_ignored(void)
{
    for (size_t i = 0; !WH_LTTNG_HAS_PATHS && i < G_N_ELEMENTS(variables); i++) {
        if (g_getenv(variables[i]))
            return variables[i];
    }
    return NULL;
}

const char *wh_paths_home_in(char **environment)
{
    const char *home = g_environ_getenv(environment, "LTTNG_HOME");
    return home ? home : g_environ_getenv(environment, "HOME");
}
