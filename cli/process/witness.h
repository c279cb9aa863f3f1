/*
 * Nothing tells a process whether a signal went to it alone or to its whole group. The witness is
 * an idle member of the group that nobody addresses by pid: what it got, everyone got.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct wh_witness {
    pid_t pid;
    int socket;
};

/* The signals to ask about must be blocked. If it cannot start, it sees nothing. */
void wh_witness_start(struct wh_witness *witness);

/* Did it get this signal too, since the last question? */
bool wh_witness_saw(const struct wh_witness *witness, int number);

void wh_witness_stop(struct wh_witness *witness);
