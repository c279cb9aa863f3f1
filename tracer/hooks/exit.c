/* The ways out of a program that run no atexit handlers. Each sends a last keyframe first. */
#include "tracer/base/libc.h"
#include "tracer/recorder/recorder.h"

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

/* An exec returns only if it failed. */
#define EXEC(name, ...)                      \
    wh_recorder_finish(WH_REASON_EXEC);      \
    int status = WH_REAL(name)(__VA_ARGS__); \
    wh_recorder_go_on();                     \
    return status

WH_EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
    EXEC(execve, path, arguments, environment);
}

WH_EXPORT int execv(const char *path, char *const arguments[])
{
    EXEC(execv, path, arguments);
}

WH_EXPORT int execvp(const char *file, char *const arguments[])
{
    EXEC(execvp, file, arguments);
}

WH_EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    EXEC(execvpe, file, arguments, environment);
}

WH_EXPORT int fexecve(int descriptor, char *const arguments[], char *const environment[])
{
    EXEC(fexecve, descriptor, arguments, environment);
}
