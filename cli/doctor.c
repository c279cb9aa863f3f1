#include "cli/carried.h"
#include "cli/commands.h"
#include "cli/error.h"
#include "cli/lttng/daemon.h"
#include "cli/lttng/paths.h"
#include "cli/message.h"
#include "cli/process/preload.h"
#include "cli/recording/abandoned.h"
#include "cli/recording/outcome.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum verdict {
    GOOD,
    WARNING,
    PROBLEM,
};

G_GNUC_PRINTF(3, 4)
static enum verdict tell(enum verdict verdict, const char *topic, const char *format, ...)
{
    static const char *const labels[] = {"ok", "warning", "PROBLEM"};
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = wh_printable(text);
    printf("%-8s %-12s %s\n", labels[verdict], topic, safe);
    return verdict;
}

static bool everyone_can_read(const char *file)
{
    g_autofree char *path = realpath(file, NULL);
    struct stat status;
    for (mode_t right = S_IROTH; path && *path; right = S_IXOTH) {
        if (stat(path, &status) != 0 || !(status.st_mode & right))
            return false;
        *strrchr(path, '/') = '\0';
    }
    return path != NULL;
}

static enum verdict check_library(void)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *library = wh_preload_path(WH_PRELOAD_FILE, &error);
    if (!library)
        return tell(PROBLEM, "library", "%s", error->message);
    if (getuid() == 0 && !everyone_can_read(library))
        return tell(WARNING, "library",
                    "other users cannot read %s, so programs that they start are not traced. "
                    "Install whoheld in a public place, such as /usr/local.",
                    library);
    return tell(GOOD, "library", "%s", library);
}

static enum verdict check_daemon(void)
{
    g_autoptr(GError) error = NULL;
    if (!wh_daemon_ensure(&error) || !wh_clear_abandoned(&error))
        return tell(PROBLEM, "daemon", "%s", error->message);
    if (wh_daemon_remark())
        tell(WARNING, "daemon", "%s", wh_daemon_remark());
    if (wh_paths_ignored())
        tell(WARNING, "daemon", "%s is set, but LTTng ignores it before 2.14.", wh_paths_ignored());
    if (wh_daemon_low_limit())
        tell(WARNING, "daemon", "%s", wh_daemon_low_limit());
    g_autofree char *folder = wh_daemon_folder();
    if (wh_paths_rundir())
        return tell(GOOD, "daemon", "the lttng-sessiond in %s answers", folder);
    if (wh_carried_folder())
        return tell(GOOD, "daemon", "the wheel's own lttng-sessiond answers, in %s", folder);
    if (wh_daemon_is_systems())
        return tell(GOOD, "daemon", "the system's lttng-sessiond answers");
    return tell(GOOD, "daemon", "this user's lttng-sessiond answers, with LTTNG_HOME=%s",
                g_getenv("LTTNG_HOME"));
}

static enum verdict check_shared_memory(void)
{
    g_autoptr(GError) error = NULL;
    struct wh_buffers buffers;
    if (!wh_buffers_choose(&buffers, false, 0, &error))
        return tell(PROBLEM, WH_SHM, "%s", error->message);
    g_autofree char *each = g_format_size_full(buffers.process_size, G_FORMAT_SIZE_IEC_UNITS);
    guint64 count = wh_free_space(WH_SHM) / buffers.process_size;
    return tell(buffers.cramped ? WARNING : GOOD, WH_SHM,
                "room for %" G_GUINT64_FORMAT " processes, at %s each%s", count, each,
                buffers.cramped ? ", which is so little that events may be lost. " WH_SHM_ADVICE
                                : "");
}

static enum verdict check_folder(const struct wh_folder *folder, const GError *error)
{
    if (!folder)
        return tell(PROBLEM, "traces", "%s Or set TMPDIR.", error->message);
    uint64_t room = wh_free_space(folder->path);
    g_autofree char *size = g_format_size_full(room, G_FORMAT_SIZE_IEC_UNITS);
    bool little = room < 100 * WH_MIB;
    return tell(little ? WARNING : GOOD, "traces", "%s free in %s%s", size, g_get_tmp_dir(),
                little ? ". Free some space, set TMPDIR, or use -o." : "");
}

static enum verdict judge_trial(const char *python, const struct wh_process *process)
{
    enum verdict verdict =
        process->missed[WH_LIMIT_UNKNOWN_PYTHON] || process->missed[WH_LIMIT_NO_STACKS]
            ? tell(WARNING, "interpreter",
                   "%s is a build of Python %s that whoheld does not know: it traces only the GIL "
                   "and native locks. Use another, or a newer whoheld.",
                   python, process->python)
            : tell(GOOD, "interpreter", "%s is Python %s%s, and a trial recording worked", python,
                   process->python, process->free_threaded ? " (free-threaded)" : "");
    if (process->missed[WH_LIMIT_NO_SAMPLING])
        return tell(WARNING, "permissions",
                    "process_vm_readv is denied, so stacks cannot be sampled. Allow it in the "
                    "seccomp profile, or in systemd's SystemCallFilter=.");
    if (verdict == GOOD)
        tell(GOOD, "permissions", "stacks can be sampled");
    return verdict;
}

/* Only a real recording shows that the interpreter takes the preload and the tracer knows it. */
static enum verdict check_interpreter(const char *python, const struct wh_folder *folder)
{
    g_autofree char *found = g_find_program_in_path(python);
    if (!found)
        return tell(PROBLEM, "interpreter",
                    "cannot find a program %s. Name the interpreter: whoheld doctor PYTHON",
                    python);
    const char *command[] = {"/proc/self/exe",
                             "run",
                             "--timeout=20",
                             "-o",
                             folder->ctf,
                             "--",
                             found,
                             "-c",
                             "import threading, time; time.sleep(0.15)",
                             NULL};
    g_autofree char *said = NULL;
    g_autoptr(GError) error = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
                      &said, &status, &error))
        return tell(PROBLEM, "interpreter", "cannot try %s: %s", python, error->message);

    g_autoptr(wh_report) report = wh_analyse((const char *[]){folder->ctf, NULL}, NULL, &error);
    if (status == 0 && report) {
        const GPtrArray *processes = report->recording->processes;
        return judge_trial(python, processes->pdata[processes->len - 1]);
    }
    if (status == 0 && wh_is_empty_trace(error))
        return tell(PROBLEM, "interpreter",
                    "%s ran but was not traced. Use a CPython that is linked dynamically with "
                    "glibc, is not setuid, and has no file capabilities.",
                    python);
    return tell(PROBLEM, "interpreter", "a trial recording of %s failed:\n%s", python,
                g_strchomp(said));
}

static int doctor_main(char **operands)
{
    if (g_strv_length(operands) > 1)
        return wh_usage_error("name one interpreter at a time.");
    g_autoptr(GError) error = NULL;
    g_autoptr(wh_folder) folder = wh_folder_claim(NULL, &error);

    bool fatal = check_library() == PROBLEM;
    fatal |= check_shared_memory() == PROBLEM;
    fatal |= check_daemon() == PROBLEM;
    fatal |= check_folder(folder, error) == PROBLEM;
    if (fatal || !folder)
        tell(WARNING, "interpreter", "not tried, until the problems above are fixed");
    else
        fatal = check_interpreter(operands[0] ?: "python3", folder) == PROBLEM;
    if (folder)
        wh_folder_discard(folder);
    return fatal ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct wh_command wh_command_doctor = {
    .name = "doctor",
    .brief = "Check that recording works here",
    .usage = "[PYTHON]",
    .takes = WH_TAKES_PROGRAM,
    .summary = "Checks that this user can record here, tries it on an interpreter (by default\n"
               "python3), and names the fix for each problem. It exits with 1 if one is fatal.",
    .examples = "  whoheld doctor\n"
                "  whoheld doctor .venv/bin/python\n",
    .main = doctor_main,
};
