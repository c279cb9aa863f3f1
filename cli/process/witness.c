#include "cli/process/witness.h"

#include "cli/process/self.h"

#include <glib.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* A service manager signals the members of a group one after another. */
    STRAGGLER_NS = 20 * 1000 * 1000,
    ANSWER_MS = 2000,
};

G_NORETURN static void serve(int socket)
{
    /* Otherwise a signal sent to whoheld by name would reach it too, and pass for the group's. */
    wh_self_rename("signal-witness");
    dup2(socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    for (int number; read(STDIN_FILENO, &number, sizeof number) == sizeof number;) {
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, number);
        bool seen = sigtimedwait(&one, NULL, &(struct timespec){.tv_nsec = STRAGGLER_NS}) > 0;
        send(STDIN_FILENO, &seen, sizeof seen, MSG_NOSIGNAL);
    }
    _exit(0);
}

void wh_witness_start(struct wh_witness *witness)
{
    *witness = (struct wh_witness){.pid = -1, .socket = -1};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    *witness = (struct wh_witness){.pid = fork(), .socket = ends[0]};
    if (witness->pid == 0)
        serve(ends[1]);
    close(ends[1]);
}

bool wh_witness_saw(const struct wh_witness *witness, int number)
{
    bool seen = false;
    while (recv(witness->socket, &seen, sizeof seen, MSG_DONTWAIT) > 0)
        continue; /* answers that came too late */
    return send(witness->socket, &number, sizeof number, MSG_NOSIGNAL) > 0 &&
           poll(&(struct pollfd){.fd = witness->socket, .events = POLLIN}, 1, ANSWER_MS) > 0 &&
           recv(witness->socket, &seen, sizeof seen, 0) > 0 && seen;
}

void wh_witness_stop(struct wh_witness *witness)
{
    if (witness->socket >= 0)
        close(witness->socket);
    if (witness->pid > 0 && waitpid(witness->pid, NULL, WNOHANG) == 0) {
        kill(witness->pid, SIGKILL);
        waitpid(witness->pid, NULL, 0);
    }
}
