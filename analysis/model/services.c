#include "analysis/model/services.h"

#include "analysis/model/each.h"

enum {
    /* Bounds a search among the services of one that has very many at once. */
    MOST_LOOKED_AT = 256
};

static int by_actor_and_time(const void *first, const void *second)
{
    const struct wh_service *a = first, *b = second;
    return WH_COMPARE(a->actor->id, b->actor->id) ?: WH_COMPARE(a->start_ns, b->start_ns);
}

void wh_services_sort(GArray *services)
{
    g_array_sort(services, by_actor_and_time);
    const struct wh_service *last = NULL;
    WH_EACH_IN (struct wh_service, service, services) {
        bool follows = last && last->actor == service->actor;
        service->reach_ns = MAX(service->end_ns, follows ? last->reach_ns : 0);
        last = service;
    }
}

/* NULL if that one is another actor's, or there is none. */
static const struct wh_service *service_of(const struct wh_actor *actor, guint index)
{
    const GArray *services = actor->thread->process->services;
    const struct wh_service *service =
        index < services->len ? &g_array_index(services, struct wh_service, index) : NULL;
    return service && service->actor == actor ? service : NULL;
}

/* The index of the first that begins after that time. */
static guint first_after(const struct wh_actor *actor, uint64_t at_ns, uint64_t *until_ns)
{
    const GArray *services = actor->thread->process->services;
    const struct wh_service key = {actor, .start_ns = at_ns};
    guint next = 0;
    for (guint high = services->len; next < high;) {
        guint middle = (next + high) / 2;
        if (by_actor_and_time(&g_array_index(services, struct wh_service, middle), &key) <= 0)
            next = middle + 1;
        else
            high = middle;
    }
    if (service_of(actor, next))
        *until_ns = MIN(*until_ns, service_of(actor, next)->start_ns);
    return next;
}

/* The latest first, from before that index. */
#define EACH_UNDER_WAY(service, actor, next, at_ns)                                  \
    for (guint back = 1; back <= MOST_LOOKED_AT && service_of(actor, (next)-back) && \
                         service_of(actor, (next)-back)->reach_ns > (at_ns);         \
         back++)                                                                     \
        for (const struct wh_service *(service) = service_of(actor, (next)-back);    \
             (service) && (service)->end_ns > (at_ns); (service) = NULL)

/* An application's call says more than a span does, and a span more than a job. */
const char *wh_request_at(const struct wh_actor *actor, uint64_t at_ns, uint64_t *until_ns)
{
    guint next = first_after(actor, at_ns, until_ns);
    const struct wh_service *best = NULL;
    EACH_UNDER_WAY (service, actor, next, at_ns) {
        *until_ns = MIN(*until_ns, service->end_ns);
        if (service->task)
            return service->name;
        /* Calls that overlap in one actor are of tasks that were not told apart. */
        if (best && best->source == WH_FROM_APPLICATION && service->source == best->source &&
            !best->is_helper && !service->is_helper && service->name != best->name)
            return NULL;
        if (!best || service->source < best->source ||
            (service->source == best->source && service->is_helper &&
             service->source != WH_FROM_SPAN))
            best = service;
    }
    return best ? best->name : NULL;
}

const struct wh_service *wh_step_at(const struct wh_thread *thread, uint64_t at_ns,
                                    uint64_t *until_ns)
{
    guint next = first_after(&thread->actor, at_ns, until_ns);
    EACH_UNDER_WAY (service, &thread->actor, next, at_ns) {
        *until_ns = MIN(*until_ns, service->end_ns);
        if (service->task)
            return service;
    }
    return NULL;
}

const struct wh_service *wh_help_for(const struct wh_request *request, const struct wh_actor *actor,
                                     uint64_t at_ns, uint64_t *until_ns)
{
    if (actor->thread->process != request->actor->thread->process)
        return NULL;
    guint next = first_after(actor, at_ns, until_ns);
    EACH_UNDER_WAY (service, actor, next, at_ns) {
        *until_ns = MIN(*until_ns, service->end_ns);
        if (service->request == request->id)
            return service;
    }
    for (guint ahead = 0; ahead < MOST_LOOKED_AT && service_of(actor, next + ahead); ahead++)
        if (service_of(actor, next + ahead)->request == request->id)
            return service_of(actor, next + ahead);
    return NULL;
}
