/* The ways out of a program that run no atexit handlers. Each sends a last keyframe first. */
#include "tracer/hooks/exit.h"

#include "tracer/base/libc.h"
#include "tracer/recorder/confinement/limits.h"
#include "tracer/recorder/confinement/seccomp.h"
#include "tracer/recorder/recorder.h"

#include <stdarg.h>
#include <stdlib.h>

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

void wh_before_exec(bool is_likely)
{
    wh_recorder_finish(WH_REASON_EXEC);
    wh_limits_unpad(0, is_likely);
}

int wh_after_exec(int result)
{
    wh_limits_pad_again();
    wh_recorder_go_on();
    return result;
}

/* Programs search the PATH by trying each folder. */
static bool may_exist(const char *path)
{
    WH_KEEP_ERRNO;
    return !wh_limits_are_set() || access(path, X_OK) == 0;
}

/* How long an environment must be to carry the seal as well; 1 where none is needed. */
static size_t sealed_length(char *const environment[])
{
    if (wh_seccomp_allows(WH_CALLS_TO_TRY))
        return 1;
    size_t length = 2;
    while (environment && environment[length - 2])
        length++;
    return length;
}

static char *const *seal(char *const environment[], char **copy, size_t length)
{
    if (length == 1)
        return environment;
    copy[0] = WH_SEALED_NAME "=1";
    for (size_t i = 1; i < length - 1; i++)
        copy[i] = environment[i - 1];
    copy[length - 1] = NULL;
    return copy;
}

/* `call` passes on `sealed` in place of `environment`. */
#define EXEC(is_likely, call)                                       \
    char *copy[sealed_length(environment)];                         \
    char *const *sealed = seal(environment, copy, WH_LENGTH(copy)); \
    wh_before_exec(is_likely);                                      \
    return wh_after_exec(call)

WH_EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
    EXEC(may_exist(path), WH_REAL(execve)(path, arguments, sealed));
}

WH_EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    EXEC(true, WH_REAL(execvpe)(file, arguments, sealed));
}

WH_EXPORT int fexecve(int descriptor, char *const arguments[], char *const environment[])
{
    EXEC(true, WH_REAL(fexecve)(descriptor, arguments, sealed));
}

WH_EXPORT int execveat(int folder, const char *path, char *const arguments[],
                       char *const environment[], int flags)
{
    EXEC(true, WH_REAL(execveat)(folder, path, arguments, sealed, flags));
}

/* Inside libc, the rest would reach the kernel without passing those above. */

WH_EXPORT int execv(const char *path, char *const arguments[])
{
    return execve(path, arguments, environ);
}

WH_EXPORT int execvp(const char *file, char *const arguments[])
{
    return execvpe(file, arguments, environ);
}

#define DEFINE_LISTING_HOOK(name, exec, environment)                 \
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
        char *const *variables = environment;                        \
        va_end(rest);                                                \
        return exec(file, arguments, variables);                     \
    }

DEFINE_LISTING_HOOK(execl, execve, environ)
DEFINE_LISTING_HOOK(execle, execve, va_arg(rest, char **))
DEFINE_LISTING_HOOK(execlp, execvpe, environ)

#define DEFINE_SPAWN_HOOK(name)                                                                   \
    WH_EXPORT int name(pid_t *child, const char *file, const posix_spawn_file_actions_t *actions, \
                       const posix_spawnattr_t *attributes, char *const arguments[],              \
                       char *const environment[])                                                 \
    {                                                                                             \
        char *copy[sealed_length(environment)];                                                   \
        pid_t unwanted;                                                                           \
        child = child ? child : &unwanted;                                                        \
        int error = WH_REAL(name)(child, file, actions, attributes, arguments,                    \
                                  seal(environment, copy, WH_LENGTH(copy)));                      \
        if (!error)                                                                               \
            wh_limits_unpad(*child, true);                                                        \
        return error;                                                                             \
    }

DEFINE_SPAWN_HOOK(posix_spawn)
DEFINE_SPAWN_HOOK(posix_spawnp)
