/* Gives the hard limit on descriptors that many containers have, which few may really set. */
#include <dlfcn.h>
#include <sys/resource.h>

int getrlimit(__rlimit_resource_t resource, struct rlimit *limit)
{
    __typeof__(getrlimit) *next = dlsym(RTLD_NEXT, "getrlimit");
    /* If the tracer's dlsym lost track of its caller, this would be the next one too. */
    int result = next == getrlimit ? -1 : next(resource, limit);
    if (result == 0 && resource == RLIMIT_NOFILE)
        limit->rlim_max = 1 << 30;
    return result;
}
