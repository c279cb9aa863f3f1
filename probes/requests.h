/* The member of struct wh_provider by which a session asks for requests. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool wh_requests_are_wanted(uint64_t run);
