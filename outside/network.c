#include "outside/network.h"

#include <fcntl.h>
#include <glib.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

static const char OWN[] = "/proc/thread-self/ns/net";

int wh_network_enter(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/ns/net", pid);
    struct stat own, its;
    if (stat(OWN, &own) != 0 || stat(path, &its) != 0 || own.st_ino == its.st_ino)
        return -1;
    int home = open(OWN, O_RDONLY | O_CLOEXEC), away = open(path, O_RDONLY | O_CLOEXEC);
    /* The way back can need other rights than the way there. */
    bool has_entered = setns(home, CLONE_NEWNET) == 0 && setns(away, CLONE_NEWNET) == 0;
    if (away >= 0)
        close(away);
    if (!has_entered && home >= 0)
        close(home);
    return has_entered ? home : -1;
}

void wh_network_leave(int home)
{
    if (home < 0)
        return;
    setns(home, CLONE_NEWNET);
    close(home);
}
