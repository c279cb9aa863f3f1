#pragma once

#include <glib.h>

/*
 * A folder with a short, plain path that only this user can write to and everyone can enter. It is
 * the same for every whoheld of the user, and is made if need be.
 */
char *wh_runtime_folder(GError **error);
