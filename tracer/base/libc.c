#include "tracer/base/libc.h"

#include "tracer/base/arch.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

struct wh_libc wh_libc;

void *wh_symbol(void *library, const char *name)
{
    static __typeof__(dlsym) *own;
    /* A preloaded library's symbols have no version. */
    if (WH_UNLIKELY(!WH_LOAD(own)))
        WH_STORE(own, dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34"));
    return own(library, name);
}

/* NULL unless glibc also has an older one that behaves differently. */
static const char *current_version(const char *name)
{
    if (strstr(name, "_cond_") && !strstr(name, "clock"))
        return "GLIBC_2.3.2";
    return strstr(name, "posix_spawn") ? "GLIBC_2.15" : NULL;
}

static void *find_next(const char *name)
{
    void *next = wh_symbol(RTLD_NEXT, name);
    const char *oldest = WH_OLDEST_VERSION, *current = current_version(name);
    bool is_outdated = oldest && current && next == dlvsym(RTLD_NEXT, name, oldest);
    return is_outdated ? dlvsym(RTLD_NEXT, name, current) : next;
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
