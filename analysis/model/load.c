#include "analysis/model/load.h"

#include "analysis/model/period.h"

#include <glib.h>

void wh_load_add(struct wh_load *load, const struct wh_load_event *event)
{
    if (event->busy_ns) {
        load->time_ns += event->time_ns;
        load->cpu_ns += event->cpu_ns;
        load->busy_ns += event->busy_ns;
    }
    load->cpus = event->cpus;
    load->quota_millicores = event->quota_millicores ?: load->quota_millicores;
    load->throttled_ns += event->throttled_ns;
}

void wh_load_add_stop(struct wh_load *load, const struct wh_stop_event *stop)
{
    struct wh_stop_event *shortest = load->stops;
    for (int i = 1; i < WH_STOPS_KEPT; i++)
        if (load->stops[i].duration_ns < shortest->duration_ns)
            shortest = &load->stops[i];
    if (stop->duration_ns > shortest->duration_ns)
        *shortest = *stop;
    load->stopped_ns += stop->duration_ns;
}

uint64_t wh_stopped_during(const struct wh_load *load, uint64_t start_ns, uint64_t duration_ns)
{
    uint64_t stopped_ns = 0;
    for (const struct wh_stop_event *stop = load->stops; stop < load->stops + WH_STOPS_KEPT; stop++)
        stopped_ns +=
            wh_overlap((struct wh_period){start_ns, start_ns + duration_ns},
                       (struct wh_period){stop->start_ns, stop->start_ns + stop->duration_ns});
    return stopped_ns;
}
