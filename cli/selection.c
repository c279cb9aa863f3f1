#include "cli/selection.h"

#include "analysis/model/words.h"
#include "cli/commands.h"
#include "cli/error.h"

struct wh_selection wh_selection;
gboolean wh_wants_native;

static unsigned left_out;

int wh_state_named(const char *name)
{
    g_autofree char *plain = g_strdelimit(g_strstrip(g_ascii_strdown(name, -1)), "- ", '_');
    int state = 0;
    while (state < WH_STATES && !g_str_equal(plain, wh_state_name(state)))
        state++;
    return state;
}

gboolean wh_selection_parse_states(const char *option, const char *value,
                                   gpointer data G_GNUC_UNUSED, GError **error)
{
    g_auto(GStrv) names = g_strsplit(value, ",", 0);
    unsigned states = 0;
    for (char **name = names; *name; name++)
        states |= WH_STATE_BIT(wh_state_named(*name));
    if (!states || states > WH_EVERY_STATE)
        return wh_fail(error, WH_CLI_FAILED,
                       "%s takes gil_held, gil_wait, lock_wait, queue_wait, sync_wait, nogil_cpu "
                       "or blocked, or several with commas, not '%s'.",
                       option, value);
    wh_selection.states |= states;
    return true;
}

gboolean wh_selection_parse_no_waits(const char *option G_GNUC_UNUSED,
                                     const char *value G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED,
                                     GError **error G_GNUC_UNUSED)
{
    left_out = WH_WAIT_STATES;
    return true;
}

void wh_selection_list_choices(const char *option, GArray *choices)
{
    for (int state = 0; state < WH_STATES && g_str_equal(option, "state"); state++)
        wh_add_choice(choices, wh_state_name(state), NULL);
}

bool wh_selection_given(void)
{
    return wh_selection.threads || wh_selection.tasks || wh_selection.pid || wh_selection.states ||
           left_out || wh_selection.caused || wh_selection.by_line || wh_selection.sampled;
}

const char *wh_selection_finish(void)
{
    if (wh_selection.caused && (left_out || wh_selection.states & ~WH_WAIT_STATES))
        return "--caused counts waits, so leave out --no-waits, and give --state only gil_wait, "
               "lock_wait, queue_wait or sync_wait: the state of those who waited.";
    if (wh_selection.states & left_out)
        return "--state asks for a wait that --no-waits leaves out: give only one of them.";
    wh_selection.sampled |= wh_wants_native;
    if (!wh_selection.states)
        wh_selection.states = wh_selection.caused ? WH_WAIT_STATES : WH_EVERY_STATE & ~left_out;
    return NULL;
}
