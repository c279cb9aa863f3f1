#include "analysis/replay/alarms.h"

void wh_alarm_set(GArray *alarms, struct wh_alarm alarm)
{
    guint at = alarms->len;
    struct wh_alarm *all = (void *)g_array_append_val(alarms, alarm)->data;
    for (; at && all[(at - 1) / 2].at_ns > alarm.at_ns; at = (at - 1) / 2)
        all[at] = all[(at - 1) / 2];
    all[at] = alarm;
}

struct wh_alarm wh_alarm_take_first(GArray *alarms)
{
    struct wh_alarm *all = (void *)alarms->data, first = all[0], last = all[alarms->len - 1];
    guint at = 0, length = alarms->len - 1;
    for (guint child = 1; child < length; at = child, child = 2 * at + 1) {
        child += child + 1 < length && all[child + 1].at_ns < all[child].at_ns;
        if (all[child].at_ns >= last.at_ns)
            break;
        all[at] = all[child];
    }
    all[at] = last;
    g_array_set_size(alarms, length);
    return first;
}
