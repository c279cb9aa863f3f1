/* A loop in C for each way to poll. It calls back at each turn, until it is told to stop. */
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

int __poll_chk(struct pollfd *, nfds_t, int, size_t);
int __ppoll_chk(struct pollfd *, nfds_t, const struct timespec *, const sigset_t *, size_t);

#define WAY(name, call)         \
    if (strcmp(way, name) == 0) \
    return (int)(call)

static int listen_by(const char *way, int doorbell, int epoll)
{
    struct timespec tick = {0, 10000000};
    struct pollfd list[] = {{doorbell, POLLIN, 0}};
    struct epoll_event event;
    fd_set set;
    FD_ZERO(&set);
    FD_SET(doorbell, &set);
    WAY("epoll_pwait", epoll_pwait(epoll, &event, 1, 10, NULL));
    WAY("epoll_pwait2", epoll_pwait2(epoll, &event, 1, &tick, NULL));
    WAY("ppoll", ppoll(list, 1, &tick, NULL));
    WAY("__poll_chk", __poll_chk(list, 1, 10, sizeof list));
    WAY("__ppoll_chk", __ppoll_chk(list, 1, &tick, NULL, sizeof list));
    WAY("pselect", pselect(doorbell + 1, &set, NULL, NULL, &tick, NULL));
    WAY("SYS_epoll_pwait", syscall(SYS_epoll_pwait, epoll, &event, 1, 10, NULL, 8));
    WAY("SYS_ppoll", syscall(SYS_ppoll, list, 1, &tick, NULL, 8));
    WAY("SYS_pselect6", syscall(SYS_pselect6, doorbell + 1, &set, NULL, NULL, &tick, NULL));
    return -1;
}

int run(const char *way, int (*goes_on)(void))
{
    int doorbell = eventfd(0, 0), epoll = epoll_create1(0), status;
    epoll_ctl(epoll, EPOLL_CTL_ADD, doorbell, &(struct epoll_event){.events = EPOLLIN});
    do
        status = listen_by(way, doorbell, epoll);
    while (status == 0 && goes_on());
    close(epoll);
    close(doorbell);
    return status;
}
