#include "cli/process/keeper.h"

#include "cli/process/self.h"

#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FAREWELL_MS = 1000,
};

G_NORETURN static void keep(int socket, void (*take_over)(void *), void *argument)
{
    char dismissal = 0;
    if (recv(socket, &dismissal, 1, 0) != 1)
        take_over(argument);
    _exit(0);
}

void wh_keeper_start(struct wh_keeper *keeper, void (*take_over)(void *), void *argument)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    pid_t go_between = fork();
    if (go_between == 0) {
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_BLOCK, &all, NULL);
        setsid();
        close(ends[0]);
        wh_self_rename("trace-keeper");
        wh_self_let_go_of_descriptors();
        if (fork() == 0)
            keep(ends[1], take_over, argument);
        _exit(0);
    }
    close(ends[1]);
    if (go_between > 0)
        waitpid(go_between, NULL, 0);
    *keeper = (struct wh_keeper){true, ends[0]};
}

void wh_keeper_dismiss(struct wh_keeper *keeper)
{
    if (!keeper->started)
        return;
    keeper->started = false;
    if (send(keeper->socket, "", 1, MSG_NOSIGNAL) == 1)
        poll(&(struct pollfd){.fd = keeper->socket, .events = POLLIN}, 1, FAREWELL_MS);
    close(keeper->socket);
}
