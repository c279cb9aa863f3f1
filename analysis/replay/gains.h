/* What it would gain to mend each finding. */
#pragma once

#include "analysis/model/model.h"

/* Adds that to the findings for which it can be predicted, and ranks those by it. */
void wh_predict_gains(const struct wh_recording *recording, GPtrArray *findings);
