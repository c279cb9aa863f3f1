/*
 * Real interpreters are read through a copy that corrupts their memory, or that is slow, or during
 * which they are killed. FUZZ_PYTHON, FUZZ_SEED and FUZZ_ROUNDS choose a longer run.
 */
#include "outside/outside.h"
#include "tests/unit/tracer/unit.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>

static struct {
    GRand *random;
    double spoilt_share; /* of the words */
    double slow_share;   /* of the copies */
    int copies_to_live;
    uint64_t earlier[256];
} copying;

static uint32_t below(uint32_t bound)
{
    return (uint32_t)g_rand_int_range(copying.random, 0, (gint32)bound);
}

/* Pointers to the wrong object, or back to this one, get further than noise does. */
static uint64_t spoil(const uint64_t *words, size_t count, size_t index, uint64_t address)
{
    const uint64_t choices[] = {
        0,
        UINT64_MAX - below(64),
        INT64_MAX,
        below(300),
        words[index] ^ 1ULL << below(64),
        words[index] + 8ULL * below(5) - 16,
        words[below((uint32_t)count)],
        copying.earlier[below(G_N_ELEMENTS(copying.earlier))],
        address + 8 * (index - below(12)),
    };
    return choices[below(G_N_ELEMENTS(choices))];
}

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker's names
__typeof__(process_vm_readv) __real_process_vm_readv, __wrap_process_vm_readv;

ssize_t __wrap_process_vm_readv(pid_t pid, const struct iovec *to, unsigned long to_count,
                                const struct iovec *from, unsigned long from_count,
                                unsigned long flags)
{
    if (copying.copies_to_live && !--copying.copies_to_live) {
        kill(pid, SIGKILL);
        waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WEXITED | WNOWAIT);
    }
    if (g_rand_double(copying.random) < copying.slow_share)
        g_usleep(2000);
    ssize_t copied = __real_process_vm_readv(pid, to, to_count, from, from_count, flags);
    size_t count = copied > 0 ? (size_t)copied / sizeof(uint64_t) : 0;
    if (!count || !copying.spoilt_share)
        return copied;
    uint64_t *words = to->iov_base;
    for (size_t i = 0; i < count; i++)
        if (g_rand_double(copying.random) < copying.spoilt_share)
            words[i] = spoil(words, count, i, (uintptr_t)from->iov_base);
    copying.earlier[below(G_N_ELEMENTS(copying.earlier))] = words[below((uint32_t)count)];
    return g_rand_double(copying.random) < copying.spoilt_share ? -1 : copied;
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)

static int setting(const char *name, int usual)
{
    return g_getenv(name) ? (int)g_ascii_strtoll(g_getenv(name), NULL, 10) : usual;
}

struct child {
    GPid pid;
    char *folder;
};

/* So that a seed spoils the same words each time, as far as may be. */
static void prepare_child(G_GNUC_UNUSED void *unused)
{
    personality(ADDR_NO_RANDOMIZE);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* `*state` is the program at first. It prints a line when it is ready. */
static int start_child(void **state)
{
    struct child *child = g_new0(struct child, 1);
    child->folder = g_dir_make_tmp("whoheld-XXXXXX", NULL);
    const char *command[] = {g_getenv("FUZZ_PYTHON") ?: "/usr/bin/python3", "-B", *state,
                             child->folder, NULL};
    *state = child;
    copying.spoilt_share = copying.slow_share = 0;
    int output;
    char byte;
    if (!g_spawn_async_with_pipes(NULL, (char **)command, (char *[]){"PYTHONHASHSEED=0", NULL},
                                  G_SPAWN_DO_NOT_REAP_CHILD, prepare_child, NULL, &child->pid, NULL,
                                  &output, NULL, NULL))
        return 1;
    while (read(output, &byte, 1) == 1 && byte != '\n')
        continue;
    return close(output);
}

static int end_child(void **state)
{
    struct child *child = *state;
    kill(child->pid, SIGKILL);
    waitpid(child->pid, NULL, 0);
    g_autoptr(GDir) folder = g_dir_open(child->folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(child->folder, name, NULL);
        g_unlink(path);
    }
    g_rmdir(child->folder);
    g_free(child->folder);
    g_free(child);
    return 0;
}

static void check_stack(const struct wh_seen_stack *stack)
{
    for (; stack; stack = stack->caller) {
        assert_true(!stack->caller || stack->caller->id < stack->id);
        assert_true(strlen(stack->function->name) + strlen(stack->function->file) < 2048);
    }
}

static void check_actors(const struct wh_look *look, const GPtrArray *actors)
{
    for (guint i = 0; i < actors->len; i++) {
        const struct wh_seen_actor *actor = actors->pdata[i];
        assert_non_null(actor->name);
        check_stack(actor->stack);
        assert_true(!actor->thread || g_ptr_array_find(look->threads, actor->thread, NULL));
        assert_true(!actor->wait.instance ||
                    g_ptr_array_find(look->instances, actor->wait.instance, NULL));
        assert_true(!actor->wait.executor ||
                    g_ptr_array_find(look->instances, actor->wait.executor, NULL));
    }
}

/* Whatever was read, all that a look points to is in it. */
static void check_look(const struct wh_look *look)
{
    check_actors(look, look->threads);
    check_actors(look, look->tasks);
    for (guint i = 0; i < look->holds->len; i++) {
        const struct wh_seen_hold *hold = &g_array_index(look->holds, struct wh_seen_hold, i);
        assert_true(g_ptr_array_find(look->instances, hold->instance, NULL));
        assert_true(
            g_ptr_array_find(hold->holder->task ? look->tasks : look->threads, hold->holder, NULL));
        check_stack(hold->stack);
    }
}

static guint holds_in_a_look(struct wh_outside *process, enum wh_thoroughness thoroughness)
{
    g_autoptr(wh_look) look = wh_outside_look(process, thoroughness, NULL);
    assert_non_null(look);
    check_look(look);
    return look->holds->len;
}

static void spoilt_memory_does_no_harm(void **state)
{
    const struct child *child = *state;
    g_autoptr(wh_outside) process = wh_outside_open(child->pid, NULL);
    guint true_holds = holds_in_a_look(process, WH_THOROUGH_LOOK), changed_looks = 0;
    for (int round = 0; round < setting("FUZZ_ROUNDS", 24); round++) {
        copying.spoilt_share = 0.04 / (1 << round % 8);
        g_autoptr(GError) error = NULL;
        g_autoptr(wh_outside) other = wh_outside_open(child->pid, &error);
        assert_true(other || error->domain == WH_OUTSIDE_ERROR);
        changed_looks += holds_in_a_look(other ?: process, WH_THOROUGH_LOOK) != true_holds;
        holds_in_a_look(other ?: process, WH_QUICK_LOOK);
    }
    assert_true(changed_looks > 0);
}

/* How many threads wait for a lock that a thread holds which itself waits for one. */
static guint count_chains(const struct wh_look *look, bool only_steady)
{
    guint count = 0;
    for (guint i = 0; i < look->holds->len; i++) {
        const struct wh_seen_hold *hold = &g_array_index(look->holds, struct wh_seen_hold, i);
        for (guint j = 0; j < look->threads->len; j++) {
            const struct wh_seen_actor *waiter = look->threads->pdata[j];
            count += waiter->wait.instance == hold->instance && waiter->state == WH_LOCK_WAIT &&
                     hold->holder->state == WH_LOCK_WAIT &&
                     (!only_steady || (waiter->is_steady && hold->holder->is_steady));
        }
    }
    return count;
}

static void a_torn_cycle_is_never_steady(void **state)
{
    enum {
        WANTED = 5,
        MOST_LOOKS = 20000,
    };
    const struct child *child = *state;
    g_autoptr(wh_outside) process = wh_outside_open(child->pid, NULL);
    copying.slow_share = 0.03;
    int torn = 0;
    for (int i = 0; i < MOST_LOOKS && torn < WANTED; i++) {
        g_autoptr(wh_look) look =
            wh_outside_look(process, i % 8 ? WH_QUICK_LOOK : WH_THOROUGH_LOOK, NULL);
        check_look(look);
        torn += count_chains(look, false) > 0;
        assert_int_equal(count_chains(look, true), 0);
    }
    assert_int_equal(torn, WANTED);
}

static void an_end_during_a_look_is_told(void **state)
{
    const struct child *child = *state;
    g_autoptr(wh_outside) process = wh_outside_open(child->pid, NULL);
    g_autoptr(GError) error = NULL;
    copying.copies_to_live = 20;
    assert_null(wh_outside_look(process, WH_THOROUGH_LOOK, &error));
    assert_true(g_error_matches(error, WH_OUTSIDE_ERROR, WH_OUTSIDE_ENDED));
    assert_non_null(strstr(error->message, "ended while it was being read"));
}

#define TEST_ON(test, program) \
    cmocka_unit_test_prestate_setup_teardown(test, start_child, end_child, PROGRAMS "/" program)

int main(void)
{
    copying.random = g_rand_new_with_seed((guint32)setting("FUZZ_SEED", 1));
    const struct CMUnitTest tests[] = {
        TEST_ON(spoilt_memory_does_no_harm, "stuck.py"),
        TEST_ON(a_torn_cycle_is_never_steady, "take_turns.py"),
        TEST_ON(an_end_during_a_look_is_told, "take_turns.py"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
