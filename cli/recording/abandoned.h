/* What a recording leaves if its keeper is killed with it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Ends such recordings on the daemon already chosen. Their traces stay. */
bool wh_clear_abandoned(GError **error);
