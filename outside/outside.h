/*
 * A Python process that is read from outside. It is never stopped, signalled or written to.
 * Any number may be open, but only one thread may use them.
 */
#pragma once

#include "outside/error.h"
#include "outside/facts.h"
#include "outside/look.h"

typedef struct wh_outside wh_outside;

enum wh_thoroughness {
    /* For sampling: threads, and the holds of what they wait for. It is never repeated. */
    WH_QUICK_LOOK,
    /* Also tasks, every hold, and sockets' peers. It is repeated a few times until it is steady. */
    WH_THOROUGH_LOOK,
};

struct wh_outside *wh_outside_open(pid_t pid, GError **error);
/* For a pid that is no running process. */
void wh_outside_explain_absence(pid_t pid, GError **error);
const struct wh_outside_facts *wh_outside_facts(const struct wh_outside *process);
/* Fails with WH_OUTSIDE_ENDED once the process has ended, or has become another program. */
struct wh_look *wh_outside_look(struct wh_outside *process, enum wh_thoroughness thoroughness,
                                GError **error);
void wh_outside_free(struct wh_outside *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_outside, wh_outside_free)
