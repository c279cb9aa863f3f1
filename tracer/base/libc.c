#include "tracer/base/libc.h"

#include "tracer/base/arch.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

struct wh_libc wh_libc;

static void *find_next(const char *name)
{
    const char *version = WH_COND_VERSION;
    bool has_old_version = strstr(name, "_cond_") && !strstr(name, "clock");
    return version && has_old_version ? dlvsym(RTLD_NEXT, name, version) : dlsym(RTLD_NEXT, name);
}

#define RESOLVE(name) wh_libc.name = find_next(#name);

/* Since glibc 2.34 a dlsym that succeeds does not allocate, so an allocator may lead here. */
__attribute__((constructor)) WH_COLD void wh_libc_resolve(void)
{
    WH_KEEP_ERRNO;
    WH_HOOKED(RESOLVE)
}

void *wh_glibc_private(const char *name, size_t *size)
{
    void *found = dlvsym(RTLD_DEFAULT, name, "GLIBC_PRIVATE");
    const ElfW(Sym) *symbol = NULL;
    if (!found || !dladdr1(found, &(Dl_info){0}, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
        return NULL;
    *size = symbol->st_size;
    return found;
}
