/* A session daemon can answer, and yet be unable to record. It never recovers by itself. */
#pragma once

#include "outside/proc.h"

enum wh_ailment {
    WH_AILMENT_NONE,
    WH_AILMENT_NO_CONSUMER, /* nothing writes events out, so all its sessions are lost */
    WH_AILMENT_DEAF,        /* it takes in no new process, though it records those that it has */
};

/* `folder` has the sockets of the daemon that calls go to. */
enum wh_ailment wh_health_diagnose(const char *folder);

/* Cheap enough to ask all through a recording. */
bool wh_health_has_consumer(const char *folder);

/* Are it or its consumer too near their limit on descriptors to take in another process? */
bool wh_health_lacks_descriptors(pid_t daemon);

/* Sentences on that limit and how to raise it, if a large program would reach it. Or NULL. */
char *wh_health_explain_low_limit(pid_t daemon);
