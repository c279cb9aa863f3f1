/* What a frame's calls of acquire() and release() have done, as far as its bytecode proves it. */
#pragma once

#include "outside/python/frames.h"

enum wh_grip {
    WH_GRIP_UNKNOWN,
    WH_GRIP_TAKEN, /* every way to the present instruction acquires it, and none releases it after
                    */
    WH_GRIP_LOOSENED, /* some way there has released it */
};

struct wh_far_grip {
    const PyObject *object; /* whose methods are called */
    enum wh_grip grip;
    int32_t offset; /* of the call that took it */
    bool is_with;
};

/*
 * struct wh_far_grip. With `has_returned`, the present instruction has done its work: so it is when
 * a thread that has got its lock still waits for the GIL.
 */
GArray *wh_far_grips(const struct wh_far_frame *frame, bool has_returned);

/* The one object that a method releases, if it acquires none. It may be `self`. */
const PyObject *wh_far_released_by(const PyObject *self, const char *method);
