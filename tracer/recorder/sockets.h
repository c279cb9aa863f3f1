/* What the kernel tells of a socket by its inode, as it does to `ss`. The socket is not touched. */
#pragma once

#include "tracer/state/syscall.h"

/*
 * Fills in all but the inode, for a protocol such as "TCPv6". An internet socket must be searched
 * for once, which takes a millisecond or more. Returns false if that is needed and not allowed.
 */
bool wh_socket_describe(struct wh_live_subject *socket, const char *protocol, bool may_search);
/* How many connections wait to be accepted at a listener that has been described; else 0. */
uint32_t wh_socket_clients(uint64_t inode);
