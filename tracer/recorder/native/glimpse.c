#include "tracer/recorder/native/glimpse.h"

#include "tracer/base/libc.h"
#include "tracer/recorder/confinement/seccomp.h"
#include "tracer/state/notice.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum {
    RING_SIZE = 32 << 10,
    PAGE = 4096,
    /* LTTng and /proc need descriptors more. */
    FEWEST_DESCRIPTORS = 128,
};

/* In the order of the kernel's numbers for them. */
static const struct {
    uint8_t kernel, dwarf;
} REGISTERS[] = {WH_GLIMPSED_REGISTERS};

struct record {
    struct perf_event_header header;
    uint64_t abi;
    const char *registers[WH_LENGTH(REGISTERS)];
    uint64_t size;
    char stack[RING_SIZE - 256];
    uint64_t copied;
};

static enum wh_no_native refusal;

void wh_glimpses_start(void)
{
    struct rlimit descriptors = {0};
    wh_libc.prlimit(0, RLIMIT_NOFILE, NULL, &descriptors);
    /* Filters commonly kill for this call, and even a trial in a child would alarm an audit. */
    refusal = wh_seccomp_is_on()                          ? WH_NATIVE_FILTERED
              : descriptors.rlim_cur < FEWEST_DESCRIPTORS ? WH_NATIVE_REFUSED
                                                          : 0;
}

bool wh_glimpser_open(struct wh_glimpser *glimpser, pid_t tid)
{
    /* The program can install a filter for all threads by a call that no hook sees. */
    if (!refusal && wh_seccomp_is_on())
        refusal = WH_NATIVE_FILTERED;
    if (refusal) {
        wh_notices[WH_LIMIT_NO_NATIVE] = refusal;
        return false;
    }
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof event,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = WH_GLIMPSE_DELAY_NS,
        .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_stack_user = sizeof((struct record *)NULL)->stack,
        .disabled = true,
        .exclude_kernel = true,
        .exclude_hv = true,
    };
    for (size_t i = 0; i < WH_LENGTH(REGISTERS); i++)
        event.sample_regs_user |= 1ULL << REGISTERS[i].kernel;
    int descriptor =
        (int)wh_libc.syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0) {
        if (errno != ESRCH)
            wh_notices[WH_LIMIT_NO_NATIVE] = refusal = WH_NATIVE_REFUSED;
        return false;
    }
    /* The kernel leaves this mapping out of a forked child. */
    void *ring = mmap(NULL, PAGE + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (ring == MAP_FAILED) {
        wh_notices[WH_LIMIT_NO_NATIVE] = refusal = WH_NATIVE_REFUSED;
        close(descriptor);
        return false;
    }
    *glimpser = (struct wh_glimpser){.ring = ring, .descriptor = descriptor};
    return true;
}

void wh_glimpser_close(struct wh_glimpser *glimpser)
{
    if (glimpser->ring) {
        munmap(glimpser->ring, PAGE + RING_SIZE);
        close(glimpser->descriptor);
    }
    glimpser->ring = NULL;
}

/* Returns whether anything had come. */
static bool empty(struct wh_glimpser *glimpser)
{
    uint64_t head = WH_LOAD(glimpser->ring->data_head);
    bool had_come = head != glimpser->ring->data_tail;
    WH_STORE(glimpser->ring->data_tail, head);
    glimpser->is_charged &= !had_come;
    return had_come;
}

/* A refresh allows one more overflow, after which the kernel stops the timer itself. */
bool wh_glimpse_ask(struct wh_glimpser *glimpser)
{
    empty(glimpser);
    int status = glimpser->is_charged ? ioctl(glimpser->descriptor, PERF_EVENT_IOC_ENABLE, 0)
                                      : ioctl(glimpser->descriptor, PERF_EVENT_IOC_REFRESH, 1);
    glimpser->is_charged |= status == 0;
    return status == 0;
}

void wh_glimpse_cancel(struct wh_glimpser *glimpser)
{
    ioctl(glimpser->descriptor, PERF_EVENT_IOC_DISABLE, 0);
}

bool wh_glimpse_take(struct wh_glimpser *glimpser, struct wh_machine *machine)
{
    static struct record record;
    const char *data = (const char *)glimpser->ring + PAGE;
    uint64_t head = WH_LOAD(glimpser->ring->data_head);
    bool is_whole = false;
    for (uint64_t at = glimpser->ring->data_tail; at < head && !is_whole;) {
        size_t offset = at % RING_SIZE, first = wh_min(sizeof record, RING_SIZE - offset);
        memcpy(&record, data + offset, first);
        memcpy((char *)&record + first, data, sizeof record - first);
        is_whole = record.header.type == PERF_RECORD_SAMPLE &&
                   record.header.size == sizeof record && record.copied <= sizeof record.stack;
        at += wh_max(record.header.size, sizeof record.header);
    }
    if (!empty(glimpser) || !is_whole)
        return false;
    *machine = (struct wh_machine){.copy = record.stack, .copied = record.copied};
    for (size_t i = 0; i < WH_LENGTH(REGISTERS); i++) {
        machine->registers[REGISTERS[i].dwarf] = record.registers[i];
        machine->known |= 1U << REGISTERS[i].dwarf;
    }
    machine->copied_from = machine->registers[WH_REGISTER_SP];
    return true;
}
