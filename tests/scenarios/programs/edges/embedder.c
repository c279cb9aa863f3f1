/*
 * Starts the libpython of argv[1] without site. Each further argument is run in a thread of its
 * own, which first takes the GIL and then lets the next one go ahead.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

static void *python;

#define CALL(type, name) ((type)dlsym(python, #name))

static void *run(void *first)
{
    char **sources = first;
    int state = CALL(int (*)(void), PyGILState_Ensure)();
    if (sources[1]) {
        void *saved = CALL(void *(*)(void), PyEval_SaveThread)();
        pthread_t thread;
        if (pthread_create(&thread, NULL, run, sources + 1) == 0)
            pthread_join(thread, NULL);
        CALL(void (*)(void *), PyEval_RestoreThread)(saved);
    }
    CALL(int (*)(const char *, void *), PyRun_SimpleStringFlags)(sources[0], NULL);
    CALL(void (*)(int), PyGILState_Release)(state);
    return NULL;
}

int main(int count, char **arguments)
{
    python = count >= 3 ? dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
    if (!python)
        return 1;
    *(int *)dlsym(python, "Py_NoSiteFlag") = 1;
    CALL(void (*)(void), Py_Initialize)();
    CALL(void *(*)(void), PyEval_SaveThread)();
    pthread_t thread;
    return pthread_create(&thread, NULL, run, arguments + 2) || pthread_join(thread, NULL);
}
