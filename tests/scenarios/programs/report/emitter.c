/*
 * Writes a made-up recording with known figures through the real provider, moving between CPUs.
 *
 * emitter PROVIDER FORMAT KEYFRAMES THREADS
 *
 * In each 100 ms, thread "holder" has "the_lock" for 60 ms, and every other thread waits 40 ms.
 */
#include "probes/buckets.h"
#include "probes/provider.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define MS UINT64_C(1000000)
#define EMIT(name, ...) emit(&(struct wh_event){.type = WH_EVENT_##name, .name = {__VA_ARGS__}})

static const struct wh_provider *provider;
static struct wh_origin origin;
static uint64_t run, start_ns;

static void emit(const struct wh_event *event)
{
    provider->emit(&origin, run, event);
    if (++origin.seq % 512 == 0)
        usleep(1000); /* lets the consumer keep up */
}

static void move_to_next_cpu(const cpu_set_t *allowed)
{
    int cpu = sched_getcpu();
    do
        cpu = (cpu + 1) % CPU_SETSIZE;
    while (!CPU_ISSET(cpu, allowed));
    cpu_set_t next;
    CPU_ZERO(&next);
    CPU_SET(cpu, &next);
    sched_setaffinity(0, sizeof next, &next);
}

static void define(uint32_t threads)
{
    EMIT(process, .start_ns = start_ns, .host = "made-up", .python = "3.13.0", .cpus = 2);
    EMIT(argument, .text = "emitter");
    EMIT(function, .function = 1, .name = "work", .file = "/nowhere/app.py");
    EMIT(frame, .stack = 2, .function = 1, .line = 12);
    EMIT(resource, .resource = 1, .kind = WH_KIND_LOCK, .name = "the_lock", .site = 2,
         .instances = 1);
    EMIT(thread, .thread = 1, .tid = 1, .name = "holder");
    for (uint32_t thread = 2; thread <= threads; thread++) {
        char name[32];
        snprintf(name, sizeof name, "waiter-%u", thread - 1);
        EMIT(thread, .thread = thread, .tid = thread, .name = name);
    }
}

static void emit_thread(uint32_t thread, uint64_t round)
{
    uint64_t end_ns = start_ns + round * 100 * MS;
    uint64_t wait_ns = thread == 1 ? 0 : round * 40 * MS;
    uint64_t held_ns = thread == 1 ? round * 60 * MS : 0;
    EMIT(thread_totals, .thread = thread, .start_ns = start_ns, .end_ns = end_ns,
         .lock_wait_ns = wait_ns, .blocked_ns = end_ns - start_ns - wait_ns,
         .lock_held_ns = held_ns);
    EMIT(usage, .thread = thread, .resource = 1, .acquisitions = round,
         .contentions = wait_ns ? round : 0, .wait_ns = wait_ns, .held_ns = held_ns);
    if (!wait_ns)
        return;
    EMIT(blame, .resource = 1, .holder = 1, .waiter = thread, .stack = 2, .count = 1,
         .time_ns = 40 * MS);
    EMIT(wait, .thread = thread, .resource = 1, .instance = 1, .state = WH_LOCK_WAIT,
         .start_ns = end_ns - 50 * MS, .duration_ns = 40 * MS, .stack = 2);
}

static uint32_t number(const char *text)
{
    return (uint32_t)strtoul(text, NULL, 10);
}

int main(int argc, char **argv)
{
    void *module = argc == 5 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!module)
        return EXIT_FAILURE;
    provider = dlsym(module, WH_PROVIDER_SYMBOL);
    const char *run_text = getenv("WHOHELD_RUN");
    run = run_text ? strtoull(run_text, NULL, 0) : 0;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    start_ns = now.tv_sec * 1000 * MS + now.tv_nsec;
    origin = (struct wh_origin){.pid = getpid(), .process = (uint32_t)start_ns};
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);

    uint32_t last = number(argv[3]);
    uint32_t threads = number(argv[4]);
    for (uint32_t round = 0; round <= last; round++) {
        uint64_t time_ns = start_ns + round * (100 * MS);
        struct wh_keyframe_event keyframe = {.format = number(argv[2]),
                                             .number = round,
                                             .time_ns = time_ns,
                                             .full = round % 10 == 0,
                                             .fresh = round == 0};
        provider->emit_keyframe(&origin, run, &keyframe);
        origin.seq++;
        if (keyframe.full)
            define(threads);
        if (round % 4 == 1)
            move_to_next_cpu(&allowed);
        for (uint32_t thread = 1; thread <= threads; thread++)
            emit_thread(thread, round);
        EMIT(histogram, .resource = 1, .longest_ns = 40 * MS,
             .buckets = {(uint32_t[]){wh_bucket_of(40 * MS)}, 1},
             .counts = {(uint32_t[]){threads - 1}, 1});
        EMIT(keyframe_end, .number = round, .time_ns = time_ns,
             .reason = round == last ? WH_REASON_EXIT : WH_REASON_PERIODIC);
    }
    return EXIT_SUCCESS;
}
