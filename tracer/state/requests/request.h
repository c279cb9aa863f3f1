/*
 * A request is a call of an application, a span, or a job of an executor's. It belongs to the
 * thread or task in which it began, and keeps that one's exact times. Others that it starts or
 * hands an item to are its helpers.
 *
 * Any thread may end one, so all of them are under WH_GUARD(&wh_requests), which these take.
 */
#pragma once

#include "tracer/state/requests/record.h"

/* The recorder's. It reserves the room at the first wish. */
void wh_requests_want(bool wanted);

/* These give no request if none is wanted, or if it is only a part of one that is under way. */
struct wh_request_ref wh_request_begin(struct wh_live_thread *self, enum wh_source source,
                                       const char *name);
struct wh_request_ref wh_request_begin_call(struct wh_live_thread *self,
                                            const struct wh_application_call *call);

/* The rest do nothing for one that has ended. */
void wh_request_end(struct wh_request_ref ref);
/* A helper of it may be the one that sends the last of its response. */
void wh_request_end_by(struct wh_live_thread *self, struct wh_request_ref ref);
/* Takes the reference to `scope`, which may be NULL, unless it returns false. */
bool wh_request_await_answer(struct wh_request_ref ref, struct wh_callee responder, void *scope);
/* Gives that reference back, or NULL. */
void *wh_request_take_scope(struct wh_request_ref ref);
/* The same for one of those that ended unanswered, where none could be released. */
void *wh_requests_take_stray_scope(void);
/* It ends at a call of `closer`. If that never comes, it counts as having ended now. */
void wh_request_await_close(struct wh_request_ref ref, struct wh_callee closer);
void wh_request_route(struct wh_request_ref ref, const char *route);

/* Ends the running thread's or task's request that waits for this call. */
void wh_request_close(struct wh_live_thread *self, struct wh_callee closer);
/* The request that it answers with this call, if any, with a copy of how that began. */
struct wh_request_ref wh_request_answered_by(struct wh_live_thread *self,
                                             struct wh_callee responder,
                                             struct wh_application_call *call);

/* The one that work handed on from here would be for. */
struct wh_request_ref wh_request_running(struct wh_live_thread *self);

/* The thread has got an item that waited for so long, and was put for `helped`. */
void wh_requests_pick_up(struct wh_live_thread *self, struct wh_request_ref helped, uint32_t queue,
                         uint64_t queued_ns, uint64_t now);

void wh_requests_note_reading(struct wh_live_thread *self, int socket);
/* The one that led to a call that is made now, if any. */
struct wh_socket_reading wh_requests_take_reading(struct wh_live_thread *self);

/* In a forked child. The parent tells of those under way. */
void wh_requests_forget(struct wh_live_thread *survivor);
