#include "tracer/base/allocator.h"

#include "tracer/base/libc.h"

#include <dlfcn.h>
#include <malloc.h>
#include <string.h>

enum {
    /* Too large for a thread's cache, which libc's statistics do not show. */
    TRIAL_SIZE = 16384
};

static void *const *binding;
static const void *noted;

static bool defines_malloc(const struct link_map *library)
{
    void *handle =
        strchr(library->l_name, '/') ? dlopen(library->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle)
        return false;
    bool defines = wh_image_of(wh_symbol(handle, "malloc")).map == library;
    dlclose(handle);
    return defines;
}

bool wh_allocator_is_wrapped(void)
{
    struct mallinfo2 (*statistics)(void) = dlvsym(RTLD_DEFAULT, "mallinfo2", "GLIBC_2.33");
    const struct link_map *library = wh_image_of(statistics).map;
    while (library && (library = library->l_prev) && !defines_malloc(library))
        continue;
    if (!library)
        return false;
    size_t before = statistics().uordblks;
    void *volatile block = malloc(TRIAL_SIZE);
    bool reached_libc = statistics().uordblks >= before + TRIAL_SIZE;
    free(block);
    return reached_libc;
}

void wh_allocator_note(const struct wh_image *image)
{
    void *const *found = wh_image_binding(image, "calloc");
    noted = found ? *found : NULL;
    WH_STORE(binding, found);
}

bool wh_allocator_is_diverted(void)
{
    void *const *known = WH_LOAD(binding);
    return known && WH_LOAD(*known) != noted;
}
