/*
 * LTTng writes a process's metadata when the process or the session ends, so a daemon that dies
 * leaves streams that nothing can decode. But for its UUID, the metadata of every process with the
 * same provider is alike, and a new daemon can make it again.
 */
#pragma once

#include "cli/lttng/buffers.h"
#include "cli/recording/folder.h"

/* Only for processes that used this whoheld's own libraries. On failure they stay unreadable. */
void wh_restore_metadata(const struct wh_folder *folder, const struct wh_buffers *buffers);
