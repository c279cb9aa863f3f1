/* The recording that `top` shows. It keeps the last minute in memory, and leaves nothing behind. */
#pragma once

#include "cli/recording/lookout.h"

typedef struct wh_feed wh_feed;

/* A process without the preload is sampled from outside. */
struct wh_feed *wh_feed_start(pid_t pid, GError **error);

struct wh_running_trace wh_feed_trace(const struct wh_feed *feed);

/* To be called ten times a second. False once the program has ended, or the recording failed. */
bool wh_feed_tend(struct wh_feed *feed);

/* Leaves all events in the store. False, having said why, if the recording failed. */
bool wh_feed_stop(struct wh_feed *feed);

/* Why nothing may have come, as a sentence. */
const char *wh_feed_explain_silence(const struct wh_feed *feed);

void wh_feed_free(struct wh_feed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_feed, wh_feed_free)
