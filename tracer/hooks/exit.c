/* The ways out of a program that run no atexit handlers. Each sends a last keyframe first. */
#include "tracer/hooks/exit.h"

#include "tracer/base/libc.h"
#include "tracer/recorder/confinement/limits.h"
#include "tracer/recorder/confinement/seccomp.h"
#include "tracer/recorder/recorder.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

WH_EXPORT void _exit(int status)
{
    wh_recorder_finish(WH_REASON_EXIT);
    WH_REAL(_exit)(status);
    __builtin_unreachable();
}

WH_EXPORT void _Exit(int status)
{
    _exit(status);
}

void wh_before_exec(void)
{
    wh_recorder_finish(WH_REASON_EXEC);
    wh_limits_unpad(0);
}

int wh_after_exec(int result)
{
    wh_limits_pad_again();
    wh_recorder_go_on();
    return result;
}

/* What the tracer in the next program must be told, as variables. */
struct notes {
    char *variables[2];
    size_t count;
    size_t length; /* of the environment with them; 1 if there are none */
    char limits[WH_LIMITS_NOTE_SIZE];
};

static void write_notes(struct notes *notes, char *const environment[])
{
    *notes = (struct notes){.length = 1};
    if (!wh_seccomp_allows(WH_CALLS_TO_TRY))
        notes->variables[notes->count++] = WH_SEALED_NAME "=1";
    if (wh_limits_write_note(notes->limits))
        notes->variables[notes->count++] = notes->limits;
    size_t given = 0;
    bool preloads = false;
    for (; notes->count && environment && environment[given]; given++)
        preloads |= strncmp(environment[given], "LD_PRELOAD=", strlen("LD_PRELOAD=")) == 0;
    if (preloads)
        notes->length += given + notes->count;
}

static char *const *add_notes(const struct notes *notes, char *const environment[], char **copy)
{
    if (notes->length == 1)
        return environment;
    for (size_t i = 0; i < notes->length; i++)
        copy[i] = i < notes->count ? notes->variables[i] : environment[i - notes->count];
    return copy;
}

/* Declares `noted`, the environment to pass on. */
#define ADD_NOTES(environment)        \
    struct notes notes;               \
    write_notes(&notes, environment); \
    char *copy[notes.length];         \
    char *const *noted = add_notes(&notes, environment, copy)

#define EXEC(environment, call) \
    ADD_NOTES(environment);     \
    wh_before_exec();           \
    return wh_after_exec(call)

WH_EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
    EXEC(environment, WH_REAL(execve)(path, arguments, noted));
}

WH_EXPORT int execv(const char *path, char *const arguments[])
{
    EXEC(environ, noted == environ ? WH_REAL(execv)(path, arguments)
                                   : WH_REAL(execve)(path, arguments, noted));
}

WH_EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    EXEC(environment, WH_REAL(execvpe)(file, arguments, noted));
}

WH_EXPORT int execvp(const char *file, char *const arguments[])
{
    EXEC(environ, noted == environ ? WH_REAL(execvp)(file, arguments)
                                   : WH_REAL(execvpe)(file, arguments, noted));
}

WH_EXPORT int fexecve(int descriptor, char *const arguments[], char *const environment[])
{
    EXEC(environment, WH_REAL(fexecve)(descriptor, arguments, noted));
}

WH_EXPORT int execveat(int folder, const char *path, char *const arguments[],
                       char *const environment[], int flags)
{
    EXEC(environment, WH_REAL(execveat)(folder, path, arguments, noted, flags));
}

/* `call` may take more from `rest`. */
#define DEFINE_LISTING_HOOK(name, call)                              \
    WH_EXPORT int name(const char *file, const char *first, ...)     \
    {                                                                \
        va_list rest;                                                \
        va_start(rest, first);                                       \
        size_t length = 1;                                           \
        for (const char *it = first; it; it = va_arg(rest, char *))  \
            length++;                                                \
        va_end(rest);                                                \
        char *arguments[length];                                     \
        va_start(rest, first);                                       \
        for (size_t i = 0; i < length; i++)                          \
            arguments[i] = i ? va_arg(rest, char *) : (char *)first; \
        int result = call;                                           \
        va_end(rest);                                                \
        return result;                                               \
    }

DEFINE_LISTING_HOOK(execl, execv(file, arguments))
DEFINE_LISTING_HOOK(execle, execve(file, arguments, va_arg(rest, char **)))
DEFINE_LISTING_HOOK(execlp, execvp(file, arguments))

#define DEFINE_SPAWN_HOOK(name)                                                                   \
    WH_EXPORT int name(pid_t *child, const char *file, const posix_spawn_file_actions_t *actions, \
                       const posix_spawnattr_t *attributes, char *const arguments[],              \
                       char *const environment[])                                                 \
    {                                                                                             \
        ADD_NOTES(environment);                                                                   \
        pid_t unwanted;                                                                           \
        child = child ? child : &unwanted;                                                        \
        int error = WH_REAL(name)(child, file, actions, attributes, arguments, noted);            \
        if (!error && noted == environment)                                                       \
            wh_limits_unpad(*child);                                                              \
        return error;                                                                             \
    }

DEFINE_SPAWN_HOOK(posix_spawn)
DEFINE_SPAWN_HOOK(posix_spawnp)
