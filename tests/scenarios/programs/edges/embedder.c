/* Starts Python without site, and runs argv[2] only in another thread. argv[1] is libpython. */
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

static void *python;

#define CALL(type, name) ((type)dlsym(python, #name))

static void *run(void *source)
{
    int state = CALL(int (*)(void), PyGILState_Ensure)();
    CALL(int (*)(const char *, void *), PyRun_SimpleStringFlags)(source, NULL);
    CALL(void (*)(int), PyGILState_Release)(state);
    return NULL;
}

int main(int count, char **arguments)
{
    python = count == 3 ? dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
    if (!python)
        return 1;
    *(int *)dlsym(python, "Py_NoSiteFlag") = 1;
    CALL(void (*)(void), Py_Initialize)();
    CALL(void *(*)(void), PyEval_SaveThread)();
    pthread_t thread;
    return pthread_create(&thread, NULL, run, arguments[2]) || pthread_join(thread, NULL);
}
