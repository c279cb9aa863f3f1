/* Adds to a finding the C frames in which its parties mostly were. */
#pragma once

#include "analysis/findings/finding.h"

void wh_tell_native(struct wh_finding *finding);
/* Adds a notice if C frames could not be had, and a finding or the user wants them. */
void wh_say_native_is_missing(struct wh_recording *recording, const GPtrArray *findings);
