/* fcntl and lockf, which lock a range of a file's bytes. */
#include "tracer/hooks/file_lock.h"

#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>

static off_t base_of(int descriptor, int whence)
{
    struct stat status;
    if (whence == SEEK_END)
        return fstat(descriptor, &status) == 0 ? status.st_size : 0;
    off_t position = whence == SEEK_CUR ? lseek(descriptor, 0, SEEK_CUR) : 0;
    return position < 0 ? 0 : position; /* a pipe or a terminal has none, but can be locked */
}

static bool describe(int descriptor, const struct flock *lock, struct wh_file_range *range)
{
    uint64_t from = (uint64_t)base_of(descriptor, lock->l_whence) + (uint64_t)lock->l_start;
    /* A file may have shrunk since the call. An empty range could never be released. */
    from = from > INT64_MAX ? 0 : from;
    uint64_t to = lock->l_len ? from + (uint64_t)lock->l_len : UINT64_MAX;
    range->kind = WH_KIND_RANGE_LOCK;
    range->start = wh_min(from, to);
    range->end = wh_max(from, to);
    range->is_exclusive = lock->l_type == F_WRLCK;
    return lock->l_type != F_UNLCK;
}

static bool is_of_description(int command)
{
    return command == F_OFD_SETLK || command == F_OFD_SETLKW;
}

static int make_fcntl(const struct wh_file_call *call, bool may_block)
{
    int try = is_of_description(call->command) ? F_OFD_SETLK : F_SETLK;
    if (call->blocks)
        pthread_testcancel(); /* the real call is a cancellation point even if it need not wait */
    return WH_REAL(fcntl)(call->descriptor, may_block ? call->command : try, call->argument);
}

static bool describe_fcntl(const struct wh_file_call *call, struct wh_file_range *range)
{
    range->is_of_description = is_of_description(call->command);
    return describe(call->descriptor, call->argument, range);
}

WH_EXPORT int fcntl(int descriptor, int command, ...)
{
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    bool blocks = command == F_SETLKW || command == F_OFD_SETLKW;
    if (!blocks && command != F_SETLK && command != F_OFD_SETLK)
        return WH_REAL(fcntl)(descriptor, command, argument);
    return wh_file_call(&(struct wh_file_call){descriptor, WH_CALLER(), blocks, make_fcntl,
                                               describe_fcntl, command, .argument = argument});
}

static int make_lockf(const struct wh_file_call *call, bool may_block)
{
    if (call->blocks)
        pthread_testcancel();
    return WH_REAL(lockf)(call->descriptor, call->blocks && !may_block ? F_TLOCK : call->command,
                          call->length);
}

static bool describe_lockf(const struct wh_file_call *call, struct wh_file_range *range)
{
    struct flock lock = {.l_type = call->command == F_ULOCK ? F_UNLCK : F_WRLCK,
                         .l_whence = SEEK_CUR,
                         .l_len = call->length};
    return describe(call->descriptor, &lock, range);
}

WH_EXPORT int lockf(int descriptor, int command, off_t length)
{
    if (command == F_TEST)
        return WH_REAL(lockf)(descriptor, command, length);
    return wh_file_call(&(struct wh_file_call){descriptor, WH_CALLER(), command == F_LOCK,
                                               make_lockf, describe_lockf, command,
                                               .length = length});
}

/* Offsets have 64 bits under either name. */
WH_EXPORT __typeof__(fcntl) fcntl64 __attribute__((alias("fcntl")));
WH_EXPORT __typeof__(lockf) lockf64 __attribute__((alias("lockf")));
