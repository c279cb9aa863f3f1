#include "analysis/model/syscall.h"

#include <inttypes.h>

static char *name_subject(const struct wh_syscall *syscall)
{
    const char *address = syscall->address;
    switch (syscall->subject) {
    case WH_ON_LISTENER:
    case WH_ON_OUTBOUND:
        return g_strdup(*address ? address : "a socket");
    case WH_ON_INBOUND:
        return g_strconcat("a client", *address ? " of " : "", address, NULL);
    case WH_ON_SOCKET:
    case WH_ON_SOCKET_PAIR:
        return g_strdup("a socket");
    case WH_ON_PIPE:
        return g_strdup("a pipe");
    case WH_ON_TERMINAL:
        return g_strdup("the terminal");
    case WH_ON_FILE:
        return g_strdup("a file");
    case WH_ON_CHILD:
        return syscall->number ? g_strdup_printf("process %" PRIu64, syscall->number)
                               : g_strdup("a child process");
    case WH_ON_FUTEX:
        return g_strdup("a futex in native code");
    case WH_ON_CLOSED:
        return g_strdup("a descriptor that has been closed");
    default:
        return g_strdup("a descriptor");
    }
}

static const char *verb_of(const struct wh_syscall *syscall)
{
    static const char *const verbs[WH_COUNT_OF(action)] = {
        [WH_TO_READ] = "reading from",
        [WH_TO_WRITE] = "writing to",
        [WH_TO_ACCEPT] = "waiting for a connection on",
        [WH_TO_CONNECT] = "connecting to",
        [WH_TO_LOCK] = "waiting to lock",
    };
    if (syscall->subject == WH_ON_CHILD)
        return "waiting for";
    bool is_lone = syscall->subjects < 2 || syscall->subject == WH_ON_LISTENER || syscall->asked;
    return (is_lone && syscall->subject != WH_ON_CLOSED ? verbs[syscall->action] : NULL)
               ?: "waiting on";
}

char *wh_syscall_in_words(const struct wh_syscall *syscall)
{
    if (!syscall->subject)
        return g_strdup(syscall->activity == WH_DOING_SLEEP ? "sleeping"
                        : syscall->activity == WH_DOING_IO  ? "blocked in I/O"
                                                            : "blocked");
    g_autofree char *subject = name_subject(syscall);
    return g_strconcat(verb_of(syscall), " ", subject,
                       syscall->subjects > 1 ? ", among others" : "", NULL);
}
