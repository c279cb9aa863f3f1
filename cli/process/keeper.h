/*
 * A process that sleeps beside whoheld, and finishes its work if it is killed. It is neither its
 * child nor in its group, and has another name, so that what is aimed at whoheld passes it by.
 */
#pragma once

#include <stdbool.h>

struct wh_keeper {
    bool started;
    int socket;
};

/* `take_over` sees this process's memory as it is now, but for shared mappings. */
void wh_keeper_start(struct wh_keeper *keeper, void (*take_over)(void *), void *argument);

/* Returns once it has gone. */
void wh_keeper_dismiss(struct wh_keeper *keeper);
