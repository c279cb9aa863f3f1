/* ctypes and cffi ask libc itself for a function, which would pass the hooks by. */
#include "tracer/base/libc.h"

#include <dlfcn.h>
#include <string.h>

static void *(*real_dlsym)(void *library, const char *name);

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
        if (strcmp(name, hook->name) == 0 && *hook->next &&
            real_dlsym(library, name) == *hook->next)
            return hook->address;
    return NULL;
}

WH_EXPORT void *dlsym(void *restrict library, const char *restrict name)
{
    if (WH_UNLIKELY(!WH_LOAD(real_dlsym)))
        WH_STORE(real_dlsym, dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34"));
    void *hook = library == RTLD_NEXT || library == RTLD_DEFAULT ? NULL : find_hook(library, name);
    return hook ? hook : real_dlsym(library, name);
}
