/* What a verbatim trace, or an older one, holds that a report should not give away. */
#pragma once

#include "analysis/model/ledger.h"

/* Cuts down the command line and forgets the paths of files, unless the analysis is verbatim. */
void wh_withhold_secrets(struct wh_ledger *ledger);
