/* Looks at a process and its descendants from outside, again and again, and emits keyframes. */
#pragma once

#include "cli/sampling/sink.h"

#include <glib.h>
#include <sys/types.h>

typedef struct wh_sampler wh_sampler;

struct wh_sampler_options {
    bool verbatim;
    bool is_dump; /* every look is thorough, and the last keyframe has each actor's position */
};

/* Fails, with the cause and the cure, if no process of the tree can be read. */
struct wh_sampler *wh_sampler_new(pid_t root, struct wh_sampler_options options,
                                  const struct wh_sink *sink, GError **error);

/* Takes a look, and emits keyframes if they are due. Returns when to call it next, as a deadline.
 */
gint64 wh_sampler_step(struct wh_sampler *sampler);

/* False once the whole tree has ended. */
bool wh_sampler_is_on(const struct wh_sampler *sampler);

/* Emits a full keyframe of each process now. */
void wh_sampler_repeat_all(struct wh_sampler *sampler);

/* Takes a last look, and emits the last keyframes. */
void wh_sampler_finish(struct wh_sampler *sampler);

/* struct wh_kept_notice, of the processes that could not be read. It only grows. */
GArray *wh_sampler_notices(const struct wh_sampler *sampler);

void wh_sampler_free(struct wh_sampler *sampler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_sampler, wh_sampler_free)
