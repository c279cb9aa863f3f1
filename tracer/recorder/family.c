/* This process among others: whom it joined or signalled, its pipes, and its descendants. */
#include "tracer/base/clock.h"
#include "tracer/recorder/emit.h"
#include "tracer/recorder/kernel.h"
#include "tracer/recorder/keyframe.h"
#include "tracer/recorder/open.h"
#include "tracer/recorder/process.h"
#include "tracer/state/kin.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_DESCENDANTS = 256,
    MOST_SCANNED = 16384,
    MOST_DESCRIPTORS = 2048,
    /* In all, since a fork and the exit wait for a survey. */
    MOST_SURVEYED = 8192,
    MOST_ENDS = 512,
    /* A scan or a survey is followed by this many times its CPU time of rest. */
    REST = 250,
};

static const uint64_t STANDING_NS = 150 * WH_MILLISECOND;
static const uint64_t SHORTEST_REST_NS = 350 * WH_MILLISECOND;

struct descendant {
    uint32_t pid, parent_pid;
    uint64_t turns, still_since_ns; /* how often it has had a core, and since when that stands */
};

static struct tree {
    uint32_t process, emitted_calls;
    uint64_t survey_due_ns, scanned_ns, scan_rest_ns;
    bool is_cut;
    uint32_t count;
    struct descendant descendants[MOST_DESCENDANTS];
} family;

static void forget_parents_family(void)
{
    if (family.process != wh_process.origin.process)
        family = (struct tree){.process = wh_process.origin.process};
}

void wh_emit_process_calls(bool is_new_session)
{
    forget_parents_family();
    uint32_t count = WH_LOAD(wh_kin.call_count);
    uint32_t due =
        wh_min(count - (is_new_session ? 0 : family.emitted_calls), WH_KEPT_PROCESS_CALLS);
    for (; due; due--) {
        struct wh_event event = {.type = WH_EVENT_process_call};
        if (!wh_kin_copy_call(count - due + 1, &event.process_call))
            continue;
        wh_define_stack(event.process_call.stack);
        wh_emit(&event);
    }
    family.emitted_calls = count;
}

struct process_path {
    char text[64];
};

static struct process_path path_of(uint32_t pid, const char *file)
{
    struct process_path path;
    (void)snprintf(path.text, sizeof path.text, "/proc/%u/%s", pid, file);
    return path;
}

/* Visits the entries that are numbers, until `visit` is false. Returns whether it saw all. */
static bool list_numbers(const char *path, bool (*visit)(int folder, const char *name))
{
    static _Alignas(struct dirent64) char entries[8192];
    int folder = open(path, O_RDONLY | O_CLOEXEC | O_DIRECTORY);
    bool goes_on = folder >= 0;
    ssize_t length = 0;
    while (goes_on && (length = getdents64(folder, entries, sizeof entries)) > 0) {
        for (ssize_t at = 0; goes_on && at < length;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            at += entry->d_reclen;
            if (*entry->d_name >= '0' && *entry->d_name <= '9')
                goes_on = visit(folder, entry->d_name);
        }
    }
    if (folder >= 0)
        close(folder);
    return goes_on && !length;
}

struct status {
    char state;
    uint32_t parent_pid, threads;
};

static bool read_status(uint32_t pid, struct status *status)
{
    char text[512];
    wh_kernel_read(path_of(pid, "stat").text, text, sizeof text);
    char *field = strrchr(text, ')');
    if (!field || strlen(field) < 4)
        return false;
    *status = (struct status){.state = field[2]};
    status->parent_pid = (uint32_t)strtoul(field + 3, &field, 10);
    for (int number = 5; number <= 20; number++)
        status->threads = (uint32_t)strtoll(field, &field, 10);
    return true;
}

static struct {
    uint32_t count;
    struct {
        uint32_t pid, parent_pid;
    } all[MOST_SCANNED];
} scanned;

static bool scan_process(int folder, const char *name)
{
    (void)folder;
    uint32_t pid = (uint32_t)strtoul(name, NULL, 10);
    struct status status;
    if (read_status(pid, &status)) {
        scanned.all[scanned.count].pid = pid;
        scanned.all[scanned.count++].parent_pid = status.parent_pid;
    }
    return scanned.count < MOST_SCANNED;
}

static void add_children(uint32_t parent, const struct tree *before)
{
    for (uint32_t i = 0; i < scanned.count; i++) {
        if (scanned.all[i].parent_pid != parent)
            continue;
        if (family.count == MOST_DESCENDANTS) {
            family.is_cut = true;
            return;
        }
        struct descendant child = {.pid = scanned.all[i].pid};
        for (uint32_t j = 0; j < before->count; j++)
            if (before->descendants[j].pid == child.pid)
                child = before->descendants[j];
        child.parent_pid = parent; /* an orphan's is new */
        family.descendants[family.count++] = child;
    }
}

static uint64_t rest_after(uint64_t cpu_before_ns)
{
    return wh_max(REST * (wh_clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns),
                  SHORTEST_REST_NS);
}

/* Not every kernel lists a process's children, so all of /proc is read, if there are any. */
static void scan(uint64_t now)
{
    static struct tree before;
    uint64_t cpu_ns = wh_clock_read(CLOCK_THREAD_CPUTIME_ID);
    siginfo_t news;
    bool has_children = waitid(P_ALL, 0, &news, WEXITED | WNOHANG | WNOWAIT) == 0;
    before = family;
    scanned.count = family.count = 0;
    family.scanned_ns = now;
    family.is_cut = has_children && !list_numbers("/proc", scan_process);
    add_children(wh_process.origin.pid, &before);
    for (uint32_t i = 0; i < family.count; i++)
        add_children(family.descendants[i].pid, &before);
    family.scan_rest_ns = rest_after(cpu_ns);
}

/* The inode of a pipe or a socket. 0 for all else, as for a FIFO, which anyone could open. */
static uint32_t channel_at(int folder, const char *name)
{
    char target[32] = "";
    bool is_channel = readlinkat(folder, name, target, sizeof target - 1) > 0 &&
                      (strncmp(target, "pipe:[", 6) == 0 || strncmp(target, "socket:[", 8) == 0);
    return is_channel ? (uint32_t)strtoul(strchr(target, '[') + 1, NULL, 10) : 0;
}

static struct ends {
    uint32_t surveyed, descriptors, reads, writes;
    uint32_t read[MOST_ENDS], written[MOST_ENDS];
} ends;

static bool note_end(int folder, const char *name)
{
    errno = 0;
    uint32_t inode = channel_at(folder, name);
    /* Root without CAP_SYS_PTRACE can list another user's descriptors, but not read them. */
    if (errno && errno != ENOENT)
        return false;
    struct stat link; /* whose permissions are the descriptor's mode */
    if (inode && fstatat(folder, name, &link, AT_SYMLINK_NOFOLLOW) == 0) {
        if (link.st_mode & S_IRUSR)
            ends.read[ends.reads++] = inode;
        if (link.st_mode & S_IWUSR)
            ends.written[ends.writes++] = inode;
    }
    return ++ends.descriptors < MOST_DESCRIPTORS && ++ends.surveyed < MOST_SURVEYED &&
           wh_max(ends.reads, ends.writes) < MOST_ENDS;
}

static void find_ends(struct wh_relative_event *relative)
{
    ends.descriptors = ends.reads = ends.writes = 0;
    /* One whose main thread has ended seems to have none. */
    relative->has_ends =
        list_numbers(path_of(relative->relative, "fd").text, note_end) && ends.descriptors;
    relative->read_ends = (struct wh_list){ends.read, ends.reads};
    relative->write_ends = (struct wh_list){ends.written, ends.writes};
}

static void find_call(struct wh_relative_event *relative)
{
    char text[256], *rest;
    wh_kernel_read(path_of(relative->relative, "syscall").text, text, sizeof text);
    long call = strtol(text, &rest, 10);
    if (rest == text)
        return;
    int first = (int)strtoull(rest, &rest, 16), second = (int)strtoull(rest, NULL, 16);
    (void)snprintf(text, sizeof text, "/proc/%u/fd/%d", relative->relative, first);
    if (call == SYS_read || call == SYS_readv)
        relative->reading = channel_at(AT_FDCWD, text);
    else if (call == SYS_write || call == SYS_writev)
        relative->writing = channel_at(AT_FDCWD, text);
    relative->awaits_child = call == SYS_wait4 || call == SYS_waitid;
    if (relative->awaits_child)
        relative->child = call == SYS_wait4 ? (first > 0 ? first : 0) : first == P_PID ? second : 0;
}

static void find_stillness(struct descendant *descendant, uint64_t now)
{
    char text[96];
    wh_kernel_read(path_of(descendant->pid, "schedstat").text, text, sizeof text);
    const char *last = strrchr(text, ' ');
    uint64_t turns = last ? strtoull(last, NULL, 10) : 0;
    if (!turns || turns != descendant->turns)
        descendant->still_since_ns = now;
    descendant->turns = turns;
}

/* One that has threads and runs this same Python has a recorder of its own, most likely. */
static bool tells_of_itself(uint32_t pid, const struct status *status)
{
    static char program[PATH_MAX];
    if (status->threads == 1)
        return false;
    ssize_t length = readlinkat(AT_FDCWD, path_of(pid, "exe").text, program, sizeof program - 1);
    program[length > 0 ? length : 0] = '\0';
    return strcmp(program, wh_process_program()) == 0;
}

static void emit_descendant(struct descendant *descendant, uint64_t now)
{
    struct status status;
    if (!read_status(descendant->pid, &status) || status.parent_pid != descendant->parent_pid)
        return;
    char name[16];
    wh_kernel_process_name(descendant->pid, name);
    struct wh_relative_event relative = {
        .relative = descendant->pid,
        .parent_pid = status.parent_pid,
        .name = name,
        .threads = status.threads,
        .dead = status.state == 'Z' && status.threads == 1,
        .stopped = status.state == 'T' || status.state == 't',
    };
    if (!relative.dead && !tells_of_itself(descendant->pid, &status)) {
        find_call(&relative);
        find_stillness(descendant, now);
        relative.still_since_ns = descendant->still_since_ns;
        find_ends(&relative);
    }
    wh_emit(&(struct wh_event){.type = WH_EVENT_relative, .relative = relative});
}

/* An event loop watches a pair of sockets of its own, among all else. */
static bool leads_to_a_relative(const struct wh_live_syscall *call)
{
    enum wh_subject first = call->subjects[0].subject;
    bool found = first == WH_ON_CHILD || (first == WH_ON_SOCKET_PAIR && call->subject_count == 1);
    for (uint32_t i = 0; i < wh_min(call->subject_count, WH_MOST_SUBJECTS); i++)
        found |= call->subjects[i].subject == WH_ON_PIPE;
    return found && call->is_known && call->untimed;
}

/* Also finds when the latest standing wait for a child began. */
static bool depends_on_others(uint64_t now, uint64_t *child_awaited_ns)
{
    bool depends = false;
    WH_EACH_THREAD (thread) {
        const struct wh_live_syscall *call = &thread->syscall;
        struct wh_wait wait;
        if (WH_LOAD(thread->phase) != WH_PHASE_LIVE)
            continue;
        if (wh_copy_wait(&thread->actor.wait, &wait)) {
            depends |= wait.awaited.crosses_processes && !wait.awaited.timed &&
                       wh_since(wait.start_ns, now) >= STANDING_NS;
        } else if (leads_to_a_relative(call) && wh_since(call->start_ns, now) >= STANDING_NS) {
            depends = true;
            if (call->subjects[0].subject == WH_ON_CHILD)
                *child_awaited_ns = wh_max(*child_awaited_ns, call->start_ns);
        }
    }
    return depends;
}

void wh_emit_family(bool is_new_session, uint64_t now)
{
    forget_parents_family();
    if (is_new_session)
        family.survey_due_ns = 0;
    uint64_t child_awaited_ns = 0;
    if (now < family.survey_due_ns || !depends_on_others(now, &child_awaited_ns) ||
        !wh_kernel_has_own_pids())
        return;
    /* A child that the last scan may lack is worth a shorter rest. */
    if (now >=
        family.scanned_ns + family.scan_rest_ns / (child_awaited_ns > family.scanned_ns ? 4 : 1))
        scan(now);
    uint64_t cpu_ns = wh_clock_read(CLOCK_THREAD_CPUTIME_ID);
    WH_EMIT(survey, now, family.scanned_ns, family.is_cut);
    struct wh_relative_event self = {.relative = wh_process.origin.pid};
    ends.surveyed = 0;
    find_ends(&self);
    wh_emit(&(struct wh_event){.type = WH_EVENT_relative, .relative = self});
    for (uint32_t i = 0; i < family.count; i++)
        emit_descendant(&family.descendants[i], now);
    family.survey_due_ns = now + rest_after(cpu_ns);
}
