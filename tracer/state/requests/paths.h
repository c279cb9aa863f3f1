/* From the path of a URL to a name that is the same for like requests, and gives no value away. */
#pragma once

#include "tracer/base/common.h"

enum {
    WH_PATH_SIZE = 256
};

/* Puts "*" for each segment that is not a plain word. `folded` has WH_PATH_SIZE bytes. */
void wh_path_fold(char *folded, const char *path, size_t length);

/* Whether it has a placeholder, as in "/orders/<id>", "{id}", ":id" or "(?P<id>\d+)". */
bool wh_route_varies(const char *route);

/* Where the part of the path begins that the route fits, since it may be mounted; or -1. */
int wh_route_fit(const char *route, const char *path);

/* The folded start of the path, and then the route, which fits from `start` on. */
void wh_route_join(char *joined, const char *route, const char *path, size_t start);
