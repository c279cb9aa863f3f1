/*
 * Preloaded into the LTTng daemons that whoheld starts, before lttng-tools 2.13.11 ("Fix:
 * consumerd: slow metadata push slows down application registration"). When a process ends, the
 * consumer polls every 200 ms for its metadata to be written, which takes microseconds, and
 * meanwhile no process can start or fork under a recording. No other pause there is as long.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    METADATA_POLL_US = 200000,
    SHORT_POLL_US = 500,
};

/* The session daemon and the libraries of both keep their pauses. */
static bool is_consumers_own_code(const void *address)
{
    Dl_info object;
    return strcmp(program_invocation_short_name, "lttng-consumerd") == 0 &&
           dladdr(address, &object) && strcmp(object.dli_fname, program_invocation_name) == 0;
}

__attribute__((visibility("default"))) int usleep(useconds_t us)
{
    if (us == METADATA_POLL_US && is_consumers_own_code(__builtin_return_address(0)))
        us = SHORT_POLL_US;
    return nanosleep(&(struct timespec){us / 1000000, us % 1000000 * 1000L}, NULL);
}
