/* The story of one request. */
#pragma once

#include "analysis/requests/parts.h"

/* A new story, whose parts add up to the request's duration and are longest first. */
GArray *wh_story_of(const struct wh_request *request);
