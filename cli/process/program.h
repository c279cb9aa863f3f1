/* Runs the user's command so that, from inside and outside, it is as if whoheld were not there. */
#pragma once

#include "cli/process/witness.h"

#include <glib.h>
#include <signal.h>

struct wh_program {
    pid_t pid;
    bool ended;
    int status; /* as from waitpid, once ended */

    bool stopped;
    bool stop_requested; /* by a job-control signal that whoheld has yet to obey */
    struct wh_witness witness;
    sigset_t held, original_mask;
    struct sigaction original_sigchld;
};

/* Comes first. From here on signals wait for wh_program_wait, so that none is lost. */
void wh_program_hold_signals(struct wh_program *program);

/* Returns 0, or the errno of a command that cannot run. */
int wh_program_start(struct wh_program *program, char **command, char **environment);

/* Passes signals on, until the program ends or the deadline comes. */
void wh_program_wait(struct wh_program *program, gint64 deadline);

/* Signals act on whoheld itself again. */
void wh_program_release_signals(struct wh_program *program);

/* Its exit status. If a signal killed it, whoheld dies of the same. */
int wh_program_mirror_ending(const struct wh_program *program);
