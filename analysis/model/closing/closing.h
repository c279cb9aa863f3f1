/* The steps that work out a process from its ledger. */
#pragma once

#include "analysis/model/ledger/ledger.h"

struct wh_closing {
    const struct wh_ledger *ledger;
    struct wh_process *process;
    int64_t zero_ns; /* the recording's start on this process's clock, where it can be negative */
    GHashTable *resources, *timers; /* by id */
    GHashTable *libraries;          /* shared by all processes */
    GHashTable *syscalls;           /* struct wh_syscall, by event; only while these steps run */
    uint64_t inconsistent;
};

/* ids.c: what the ledger's ids and times stand for. NULL for 0, and for what was not defined. */
struct wh_thread *wh_thread_by_id(struct wh_closing *closing, uint32_t id); /* defined or not */
struct wh_actor *wh_actor_by_id(struct wh_closing *closing, uint32_t id);   /* likewise */
struct wh_actor *wh_task_by_id(struct wh_closing *closing, uint32_t id);    /* or a role */
const struct wh_function *wh_function_by_id(struct wh_closing *closing, uint32_t id);
const struct wh_stack *wh_stack_by_id(struct wh_closing *closing, uint32_t id);
uint64_t wh_since_start(const struct wh_closing *closing, uint64_t own_ns);
GPtrArray *wh_in_order_of_ids(GHashTable *map); /* its values, which start with their id */

/* tasks.c: for the usage of a task */
void wh_add_to_role(const struct wh_resource *resource, const struct wh_usage *usage);

/* tallies.c */
int wh_tally_compare(const void *a, const void *b); /* for a GPtrArray, longest first */
/* Finds the tallies of one list by their keys. */
GHashTable *wh_tally_index_new(void);
/* Adds to the list's tally with that key, which it makes if need be. */
void wh_tally_add(GHashTable *index, GPtrArray *list, struct wh_tally key, uint64_t count,
                  uint64_t time_ns);

/* usages.c */
void wh_usage_add(struct wh_usage *sum, const struct wh_usage *part);

/* family.c: the one thread of a process that is known only by its pid, and maybe its name. */
struct wh_thread *wh_stand_in_for(const struct wh_process *witness, uint32_t pid, const char *name);

/* conduct.c: a blame sample of the actor at that time, with no stack if that is unknown. */
struct wh_tally wh_conduct_at(struct wh_actor *actor, uint64_t at_ns, uint64_t *until_ns);

/* rust.c: a new string, or NULL unless it is one of Rust's that can be made plainer. */
char *wh_rust_name(const char *symbol);

/* folds.c */
void wh_note_taker(struct wh_resource *lock, const struct wh_thread *taker, bool had_others);

/* evidence.c */
struct wh_example wh_example_of(struct wh_closing *closing, const struct wh_kept_example *event);

/* syscalls.c */
const struct wh_syscall *wh_syscall_of(struct wh_closing *closing, struct wh_syscall_event event);
/* What stands for a task's suspension with that activity. NULL if it is none. */
const struct wh_syscall *wh_suspension_in(struct wh_closing *closing, enum wh_activity activity);
void wh_add_open_syscalls(struct wh_closing *closing, struct wh_moment *moment,
                          const struct wh_kept_moment *kept);

/* symbols.c */
GHashTable *wh_libraries_new(void);
void wh_name_native(GHashTable *libraries, struct wh_function *function);
/* For the start of a function. It keeps its library as its file. */
void wh_name_unwound(const struct wh_closing *closing, struct wh_function *function);

/* methods.c: the names in a file's tables of built-in methods, by the address of each function. */
struct Elf;
GHashTable *wh_methods_of(struct Elf *elf, bool is_interpreter);

/* Each is in the file of its name, and they run in this order. */
void wh_close_process(struct wh_closing *closing);
void wh_close_tasks(struct wh_closing *closing);
void wh_close_folds(struct wh_closing *closing);
void wh_close_usages(struct wh_closing *closing);
void wh_close_timers(struct wh_closing *closing, GHashTable *by_name);
void wh_close_tallies(struct wh_closing *closing);
void wh_close_native(struct wh_closing *closing);
void wh_close_evidence(struct wh_closing *closing);
void wh_close_syscalls(struct wh_closing *closing);
void wh_close_loops(struct wh_closing *closing);
void wh_close_family(struct wh_closing *closing);
void wh_close_history(struct wh_closing *closing);
void wh_close_laps(struct wh_closing *closing);
void wh_close_conduct(struct wh_closing *closing);
void wh_close_resources(struct wh_process *process);
void wh_close_blame(struct wh_closing *closing);
void wh_close_notices(const struct wh_closing *closing);

/* shared.c: the objects of each process, and then, once all are closed, what follows from them. */
void wh_close_shared(struct wh_closing *closing, GHashTable *by_identity);
void wh_join_processes(struct wh_recording *recording);
/* whole.c: takes the array. */
void wh_close_whole(GPtrArray *members);

/* timers.c: those of one name are merged over all processes. */
GHashTable *wh_timers_by_name_new(void);
void wh_finish_timers(struct wh_recording *recording, GHashTable *by_name);

/* requests.c: likewise. */
GHashTable *wh_requests_by_name_new(void);
void wh_close_requests(struct wh_closing *closing, GHashTable *by_name);
void wh_finish_requests(struct wh_recording *recording, GHashTable *by_name);
