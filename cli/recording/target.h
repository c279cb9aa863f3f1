/* The running process that `record` or `top` attaches to, with its descendants. */
#pragma once

#include "cli/process/family.h"
#include "cli/recording/capture.h"

typedef struct wh_target {
    struct wh_family *family;
    pid_t pid;
    pid_t preloaded; /* the member that has the tracer, a Python one if any is */
    GArray *tracked;
} wh_target;

/* From outside: if the user says so, or neither it nor a descendant has the library. */
bool wh_target_is_to_be_sampled(pid_t pid);

/* For any other. Fails, with advice, if it cannot be recorded. */
struct wh_target *wh_target_find(pid_t pid, GError **error);

/* Finds or starts the daemon that it talks to. */
bool wh_target_prepare_daemon(const struct wh_target *target, GError **error);

/* Tells the capture of changes in the family, and tends it. False once either has ended. */
bool wh_target_tend(struct wh_target *target, struct wh_capture *capture);

/* True while it runs Python but has no buffers yet from the daemon. */
bool wh_target_is_connecting(const struct wh_target *target);

void wh_target_free(struct wh_target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_target, wh_target_free)
