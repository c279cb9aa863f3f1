/*
 * What a wheel carries: libraries, and an LTTng that keeps to folders of its own. See
 * packaging/wheel_builder/.
 */
#pragma once

/* How the path of any wheel's folder ends. */
#define WH_CARRIED_FOLDER "/libexec/whoheld"

/* NULL unless this command is a wheel's. */
const char *wh_carried_folder(void);

/* The word in the names of LTTng's folders: "lttng", or what a wheel has in its place. */
const char *wh_lttng_name(void);
