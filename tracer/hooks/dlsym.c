/* ctypes and cffi ask libc itself for a function, which would pass the hooks by. */
#include "tracer/base/libc.h"

#include <dlfcn.h>
#include <string.h>

static __typeof__(dlsym) *next_dlsym;

#define HOOK(function) {#function, (void *)(function), (void **)&wh_libc.function},
static const struct hook {
    const char *name;
    void *address;
    void **next;
} hooks[] = {WH_ON_PROCESS(HOOK)};

/* Only where the hook calls just what was asked for: another preload may be looking for libc's. */
WH_OUT_OF_LINE static void *find_hook(void *library, const char *name)
{
    for (const struct hook *hook = hooks; hook < hooks + WH_LENGTH(hooks); hook++)
        if (strcmp(name, hook->name) == 0 && *hook->next && wh_symbol(library, name) == *hook->next)
            return hook->address;
    return NULL;
}

WH_EXPORT void *dlsym(void *restrict library, const char *restrict name)
{
    if (WH_UNLIKELY(!WH_LOAD(next_dlsym)))
        WH_STORE(next_dlsym, wh_symbol(RTLD_NEXT, "dlsym"));
    void *hook = library == RTLD_NEXT || library == RTLD_DEFAULT ? NULL : find_hook(library, name);
    return hook ? hook : next_dlsym(library, name);
}
