#include "analysis/model/request.h"

#include "analysis/model/each.h"
#include "analysis/model/numbers.h"

static void free_name(void *name)
{
    g_array_unref(((struct wh_request_name *)name)->examples);
    g_free(name);
}

struct wh_requests wh_requests_new(void)
{
    return (struct wh_requests){.names = g_ptr_array_new_with_free_func(free_name),
                                .unfinished = WH_ARRAY_OF(struct wh_request)};
}

void wh_requests_clear(struct wh_requests *requests)
{
    g_ptr_array_unref(requests->names);
    g_array_unref(requests->unfinished);
}

struct wh_request_name *wh_request_name_add(struct wh_requests *requests)
{
    struct wh_request_name *name = g_new0(struct wh_request_name, 1);
    name->examples = WH_ARRAY_OF(struct wh_request);
    g_ptr_array_add(requests->names, name);
    return name;
}

int wh_request_compare(const void *first, const void *second)
{
    const struct wh_request *a = first, *b = second;
    return WH_COMPARE(b->duration_ns, a->duration_ns) ?: WH_COMPARE(a->start_ns, b->start_ns);
}
