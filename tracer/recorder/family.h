/* This process among others: whom it joined or signalled, its pipes, and its descendants. */
#pragma once

#include "tracer/base/common.h"

void wh_emit_process_calls(bool is_new_session);
/* Takes a survey if one is due, while a thread stands in a wait that another process could end. */
void wh_emit_family(bool is_new_session, uint64_t now);
