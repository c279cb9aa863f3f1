#include "tracer/state/requests/connections.h"

#include "tracer/base/clock.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <string.h>

enum {
    SLOT_BITS = 12
};

/* The kernel counts in ticks of up to this. */
static const uint64_t TICK_NS = 10 * WH_MILLISECOND;

bool wh_may_ask_sockets;

/* By a hash of the peer: the latest socket, plus 1. */
static int sockets[1 << SLOT_BITS];

static bool may_ask(void)
{
    return WH_LOAD(wh_may_ask_sockets) && wh_recording();
}

static uint64_t hash_peer(const void *host, size_t size, uint16_t port)
{
    uint64_t words[2] = {0};
    memcpy(words, host, size);
    return wh_mix(wh_mix(wh_mix(1, port), words[0]), words[1]);
}

/* 0 if it has none on the Internet. */
static uint64_t peer_of(int socket)
{
    union {
        struct sockaddr any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } peer = {0};
    if (getpeername(socket, &peer.any, &(socklen_t){sizeof peer}) != 0)
        return 0;
    if (peer.any.sa_family == AF_INET)
        return hash_peer(&peer.four.sin_addr, sizeof peer.four.sin_addr, peer.four.sin_port);
    if (peer.any.sa_family == AF_INET6)
        return hash_peer(&peer.six.sin6_addr, sizeof peer.six.sin6_addr, peer.six.sin6_port);
    return 0;
}

void wh_connection_accepted(int socket)
{
    WH_KEEP_ERRNO;
    uint64_t peer = may_ask() ? peer_of(socket) : 0;
    if (peer)
        WH_STORE(sockets[peer >> (64 - SLOT_BITS)], socket + 1);
}

int wh_connection_from(const char *host, long port)
{
    WH_KEEP_ERRNO;
    struct in6_addr address;
    bool is_six = strchr(host, ':');
    if (!port || !may_ask() || inet_pton(is_six ? AF_INET6 : AF_INET, host, &address) != 1)
        return -1;
    uint64_t peer = hash_peer(&address, is_six ? sizeof address : sizeof(struct in_addr),
                              htons((uint16_t)port));
    int socket = WH_LOAD(sockets[peer >> (64 - SLOT_BITS)]) - 1;
    return socket >= 0 && peer_of(socket) == peer ? socket : -1;
}

uint64_t wh_connection_arrival(int socket, uint64_t read_ns)
{
    WH_KEEP_ERRNO;
    struct tcp_info info;
    if (socket < 0 || !may_ask() ||
        getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) != 0)
        return 0;
    uint64_t came_ns = wh_since(info.tcpi_last_data_recv * WH_MILLISECOND, wh_now());
    return came_ns + TICK_NS < read_ns ? came_ns : 0;
}
