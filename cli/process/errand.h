/*
 * Work that a child process does and answers in JSON. However long it takes and whatever it leaks,
 * whoheld goes on tending its recording, and stays the same size.
 */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <sys/types.h>

/* Starts zeroed. */
struct wh_errand {
    pid_t pid; /* 0 unless it is under way */
    int answer;
};

/* It runs with all signals blocked, and no terminal. It returns an object, or sets `error`. */
typedef json_t *wh_errand_function(void *argument, GError **error);

bool wh_errand_start(struct wh_errand *errand, wh_errand_function *function, void *argument,
                     GError **error);

/* False while it is under way. Once, when it has ended, it sets either `answer` or `error`. */
bool wh_errand_has_ended(struct wh_errand *errand, json_t **answer, GError **error);

/* The same, but waits for it, and kills it after that long. False if none was under way. */
bool wh_errand_await(struct wh_errand *errand, double seconds, json_t **answer, GError **error);

/* Kills it, if it is under way. */
void wh_errand_cancel(struct wh_errand *errand);
