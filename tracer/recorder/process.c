#include "tracer/recorder/process.h"

#include "tracer/base/clock.h"
#include "tracer/base/image.h"
#include "tracer/base/peek.h"
#include "tracer/cpython/api.h"
#include "tracer/recorder/confinement/seccomp.h"

#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    DEFAULT_SAMPLE_HZ = 100,
    MOST_SAMPLE_HZ = 1000,
};

struct wh_live_process wh_process;

static char host[HOST_NAME_MAX + 1];
static char *program;
static char *library;

static uint64_t setting(const char *name, uint64_t fallback)
{
    const char *text = getenv(name);
    char *end;
    uint64_t value = text ? strtoull(text, &end, 10) : 0;
    return text && *text && !*end ? value : fallback;
}

static void take_identity(void)
{
    uint64_t now = wh_clock_read(CLOCK_MONOTONIC);
    uint32_t pid = (uint32_t)getpid();
    uint32_t random = 0;
    if (getrandom(&random, sizeof random, GRND_NONBLOCK) != sizeof random)
        random = (uint32_t)wh_mix(now, pid);
    wh_process.origin = (struct wh_origin){.pid = pid, .process = random ? random : 1};
    wh_process.event.start_ns = now;
    wh_process.event.parent_pid = (uint32_t)getppid();
    wh_peek_start(wh_process.event.sample_hz && wh_seccomp_allows(WH_CALLS_TO_PEEK));
}

void wh_process_read_run(void)
{
    wh_process.run = setting("WHOHELD_RUN", 0);
}

void wh_process_start(void)
{
    program = realpath("/proc/self/exe", NULL);
    library = realpath(wh_image_of(&wh_process).map->l_name, NULL);
    gethostname(host, sizeof host - 1);
    cpu_set_t cpus;
    wh_process.verbatim = setting("WHOHELD_VERBATIM", 0);
    wh_process.wants_native = setting("WHOHELD_NATIVE", 1);
    wh_process.event = (struct wh_process_event){
        .host = host,
        .directory = get_current_dir_name(),
        .python = wh_py.version,
        .free_threaded = wh_py_layout.free_threaded,
        .cpus = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 0,
        .sample_hz = wh_min(setting("WHOHELD_SAMPLE_HZ", DEFAULT_SAMPLE_HZ), MOST_SAMPLE_HZ),
    };
    take_identity();
}

void wh_process_forked(uint32_t thread, uint32_t stack)
{
    struct wh_origin parent = wh_process.origin;
    take_identity();
    wh_process.event.parent_pid = parent.pid;
    wh_process.event.forked_from = parent.process;
    wh_process.event.fork_thread = thread;
    wh_process.event.fork_stack = stack;
}

const char *wh_process_program(void)
{
    return program ? program : "";
}

const char *wh_process_library(void)
{
    return library ? library : "";
}
