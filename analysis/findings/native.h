/* Adds to a finding the C frames in which its parties mostly were. */
#pragma once

#include "analysis/findings/finding.h"

void wh_tell_native(struct wh_finding *finding);
