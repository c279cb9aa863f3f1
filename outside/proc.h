/* What /proc says of other processes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct wh_proc {
    pid_t pid, parent;
    guint64 start; /* in clock ticks since boot */
    unsigned threads;
    bool stopped;
    bool is_fork; /* it has not called exec since it was forked */
};

/* False if it has ended. */
bool wh_proc_read(pid_t pid, struct wh_proc *proc);

/* False once it has ended, even if its pid is in use again. */
bool wh_proc_is_alive(const struct wh_proc *proc);

/* In seconds. */
double wh_proc_age(const struct wh_proc *proc);

/* The whole of /proc/PID/FILE, or NULL. `length` may be NULL. */
char *wh_proc_file(pid_t pid, const char *file, gsize *length, GError **error);

/* The strings of "cmdline" or "environ"; none if it cannot be read. */
GStrv wh_proc_strings(pid_t pid, const char *file);

/* What follows "LABEL:" on a line of a status file; "" if there is none, or no `status`. */
const char *wh_proc_field(const char *status, const char *label);

/* The id that a process or thread has in its own pid namespace, by its status; else 0. */
pid_t wh_proc_inner_id(const char *status);

/* The pid of a thread's process; 0 if there is no such thread. */
pid_t wh_proc_process_of(pid_t thread);

/* Does the path of any file in its memory contain this? */
bool wh_proc_has_mapped(pid_t pid, const char *file);

/* Identifies its pid namespace; 0 if unknown. */
guint64 wh_proc_namespace(pid_t pid);

/* Every pid_t in use. */
GArray *wh_proc_list(void);

/* True for the ancestor itself too. */
bool wh_proc_descends_from(pid_t pid, pid_t ancestor);
