/* What /proc tells of a process's relatives, for waits that another process could end. */
#pragma once

#include "cli/process/family.h"
#include "cli/sampling/sampled.h"

/* Notes, for each member, since when it has not run. */
typedef struct wh_surveyor wh_surveyor;

struct wh_surveyor *wh_surveyor_new(const struct wh_family *family);
/* Forgets what was read before, and is called once for a round of keyframes. */
void wh_surveyor_begin(struct wh_surveyor *surveyor, uint64_t now_ns);
void wh_surveyor_free(struct wh_surveyor *surveyor);

/* Whether a thread has stood in a wait for a pipe, a child or a shared object. */
bool wh_depends_on_others(const struct wh_sampled *sampled);

/* struct wh_event: a `survey` and its `relative`s, which last until the next round. */
GArray *wh_survey(struct wh_surveyor *surveyor, pid_t pid);
