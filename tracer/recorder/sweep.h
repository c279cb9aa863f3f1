/* Frees the texts, functions, frames and resources that are no longer wanted. */
#pragma once

#include "tracer/base/common.h"

bool wh_sweep_is_due(void);
/* If it is due. Only just after a keyframe, so that nothing that is freed has news to send. */
void wh_sweep(void);
