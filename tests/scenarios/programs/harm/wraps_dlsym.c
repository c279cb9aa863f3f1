/* Answers for one symbol itself, as libraries that share out a GPU do for the driver's. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static int answer(void)
{
    return 42;
}

void *dlsym(void *restrict library, const char *restrict name)
{
    __typeof__(dlsym) *next = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    /* Only the tracer asks for these. */
    if (strstr(name, "pthread_") || strstr(name, "lttng") || strcmp(name, "Py_GetVersion") == 0)
        fprintf(stderr, "asked for %s\n", name);
    return strcmp(name, "shared_out") == 0 ? (void *)answer : next(library, name);
}
