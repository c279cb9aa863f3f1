#include "tracer/recorder/sockets.h"

#include "tracer/base/common.h"
#include "tracer/recorder/kernel.h"

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <linux/unix_diag.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    /* The kernel's states. <netinet/tcp.h> has them, but clashes with the whole tcp_info. */
    CONNECTING = 2,
    TIME_WAIT = 6,
    LISTENING = 10,
    /* A search ends after this many answers, of about 70 sockets each. */
    MOST_ANSWERS = 128,
};

typedef bool take_row(const struct nlmsghdr *row, void *context);

/* Gives each row of the answer to `take`, until that returns false. */
static void ask(const void *question, size_t size, uint16_t flags, take_row *take, void *context)
{
    static _Alignas(struct nlmsghdr) char answer[8192];
    int link = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
    if (link < 0)
        return;
    struct nlmsghdr head = {.nlmsg_len = NLMSG_LENGTH(size),
                            .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                            .nlmsg_flags = NLM_F_REQUEST | flags};
    struct iovec out[] = {{&head, sizeof head}, {(void *)question, size}};
    struct iovec in = {answer, sizeof answer};
    bool goes_on = sendmsg(link, &(struct msghdr){.msg_iov = out, .msg_iovlen = 2}, 0) > 0;
    for (int answers = 0; goes_on && answers < MOST_ANSWERS; answers++) {
        ssize_t left = recvmsg(link, &(struct msghdr){.msg_iov = &in, .msg_iovlen = 1}, 0);
        goes_on = left > 0;
        for (const struct nlmsghdr *row = (void *)answer; goes_on && NLMSG_OK(row, left);
             row = NLMSG_NEXT(row, left))
            goes_on = row->nlmsg_type == SOCK_DIAG_BY_FAMILY && take(row, context);
    }
    close(link);
}

static const struct rtattr *attribute(const struct nlmsghdr *row, size_t body_size, uint16_t type)
{
    int left = (int)NLMSG_PAYLOAD(row, body_size);
    for (const struct rtattr *each = (void *)((char *)NLMSG_DATA(row) + NLMSG_ALIGN(body_size));
         RTA_OK(each, left); each = RTA_NEXT(each, left))
        if (each->rta_type == type)
            return each;
    return NULL;
}

/* The listeners that threads were last seen to use. */
static struct listening_socket {
    uint32_t inode;
    uint8_t family;
    struct inet_diag_sockid id;
} listeners[16];

static struct listening_socket *find_listener(uint64_t inode)
{
    for (size_t i = 0; i < WH_LENGTH(listeners); i++)
        if (listeners[i].inode == inode)
            return &listeners[i];
    return NULL;
}

static void remember_listener(struct listening_socket listener)
{
    static size_t count;
    if (!find_listener(listener.inode))
        listeners[count++ % WH_LENGTH(listeners)] = listener;
}

/* Unix sockets */

static bool take_unix(const struct nlmsghdr *row, void *context)
{
    struct wh_live_subject *socket = context;
    const struct unix_diag_msg *body = NLMSG_DATA(row);
    const struct rtattr *name = attribute(row, sizeof *body, UNIX_DIAG_NAME);
    const struct rtattr *peer = attribute(row, sizeof *body, UNIX_DIAG_PEER);
    if (peer)
        memcpy(&socket->peer, RTA_DATA(peer), sizeof socket->peer);
    if (name && RTA_PAYLOAD(name)) {
        const char *text = RTA_DATA(name);
        int is_abstract = !*text, length = (int)RTA_PAYLOAD(name) - is_abstract;
        /* The end of a long path says most. */
        int cut = (int)wh_since(sizeof socket->address - 4, (uint64_t)length);
        const char *lead = cut ? "..." : is_abstract ? "@" : "";
        (void)snprintf(socket->address, sizeof socket->address, "%s%.*s", lead, length - cut,
                       text + is_abstract + cut);
    }
    /* An accepted socket has its listener's name. */
    socket->subject = body->udiag_state == LISTENING ? WH_ON_LISTENER
                      : name                         ? WH_ON_INBOUND
                                                     : WH_ON_SOCKET;
    return false;
}

static void ask_of_unix(struct wh_live_subject *socket)
{
    struct unix_diag_req question = {.sdiag_family = AF_UNIX,
                                     .udiag_ino = (uint32_t)socket->number,
                                     .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER,
                                     .udiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}};
    ask(&question, sizeof question, 0, take_unix, socket);
}

static void describe_unix(struct wh_live_subject *socket)
{
    ask_of_unix(socket);
    if (socket->subject == WH_ON_LISTENER)
        remember_listener((struct listening_socket){(uint32_t)socket->number, .family = AF_UNIX});
    if (socket->subject != WH_ON_SOCKET || !socket->peer)
        return;
    struct wh_live_subject peer = {.number = socket->peer};
    ask_of_unix(&peer);
    if (peer.subject)
        socket->subject = *peer.address ? WH_ON_OUTBOUND : WH_ON_SOCKET_PAIR;
    memcpy(socket->address, peer.address, sizeof socket->address);
}

/* Internet sockets */

/* What searches have found, by inode. */
static struct known_socket {
    struct inet_diag_sockid id;
    uint32_t inode;
    uint32_t segments_sent; /* at the last look; 0 before the first */
    uint8_t subject;
} known[512];

static struct known_socket *slot_of(uint64_t inode)
{
    return &known[inode % WH_LENGTH(known)];
}

struct socket_search {
    uint32_t inode;
    uint16_t lowest, highest;                  /* of the ports that the kernel gives to clients */
    uint8_t listened_on[(UINT16_MAX + 1) / 8]; /* a bit a port; listeners come first */
};

static void read_client_ports(struct socket_search *search)
{
    char text[32], *rest;
    bool is_known = wh_kernel_read("/proc/sys/net/ipv4/ip_local_port_range", text, sizeof text);
    search->lowest = (uint16_t)strtoul(text, &rest, 10);
    search->highest = is_known ? (uint16_t)strtoul(rest, NULL, 10) : UINT16_MAX;
}

static bool take_found(const struct nlmsghdr *row, void *context)
{
    struct socket_search *search = context;
    const struct inet_diag_msg *body = NLMSG_DATA(row);
    uint16_t port = body->id.idiag_sport;
    if (body->idiag_state == LISTENING)
        search->listened_on[port / 8] |= 1 << port % 8;
    /* Its listener may have been closed. */
    bool is_served = search->listened_on[port / 8] >> port % 8 & 1 ||
                     ntohs(port) < search->lowest || ntohs(port) > search->highest;
    struct known_socket *slot = slot_of(body->idiag_inode);
    if (body->idiag_inode && slot->inode != body->idiag_inode && slot->inode != search->inode)
        *slot = (struct known_socket){body->id, body->idiag_inode,
                                      .subject = !body->id.idiag_dport ? WH_ON_LISTENER
                                                 : is_served           ? WH_ON_INBOUND
                                                                       : WH_ON_OUTBOUND};
    return true;
}

/* The kernel's times are in ticks. Within one, a request is told by what has been sent. */
static bool spoke_last(const struct tcp_info *info, const struct known_socket *before)
{
    if (!info->tcpi_data_segs_out || !info->tcpi_data_segs_in)
        return info->tcpi_data_segs_out;
    if (info->tcpi_last_data_sent != info->tcpi_last_data_recv)
        return info->tcpi_last_data_sent < info->tcpi_last_data_recv;
    return info->tcpi_data_segs_out > info->tcpi_data_segs_in ||
           (before->segments_sent && info->tcpi_data_segs_out != before->segments_sent);
}

static bool take_connection(const struct nlmsghdr *row, void *context)
{
    struct wh_live_subject *socket = context;
    const struct inet_diag_msg *body = NLMSG_DATA(row);
    const struct rtattr *found = attribute(row, sizeof *body, INET_DIAG_INFO);
    struct tcp_info info = {0};
    if (found)
        memcpy(&info, RTA_DATA(found), wh_min(RTA_PAYLOAD(found), sizeof info));
    if (body->idiag_state == CONNECTING)
        socket->action = WH_TO_CONNECT;
    socket->asked = spoke_last(&info, slot_of(socket->number));
    slot_of(socket->number)->segments_sent = info.tcpi_data_segs_out;
    return false;
}

static void write_address(char *text, int family, const uint32_t *host, uint16_t port)
{
    if (family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(host)) {
        family = AF_INET;
        host += 3;
    }
    char name[sizeof "1111:2222:3333:4444:5555:6666:7777:8888"] = "";
    inet_ntop(family, host, name, sizeof name);
    (void)snprintf(text, WH_ADDRESS_SIZE, family == AF_INET ? "%s:%u" : "[%s]:%u", name,
                   ntohs(port));
}

static bool describe_internet(struct wh_live_subject *socket, uint8_t family, uint8_t protocol,
                              bool may_search)
{
    struct inet_diag_req_v2 question = {
        .sdiag_family = family, .sdiag_protocol = protocol, .idiag_states = ~(1U << TIME_WAIT)};
    struct known_socket *slot = slot_of(socket->number);
    if (slot->inode != socket->number) {
        if (!may_search)
            return false;
        struct socket_search search = {.inode = (uint32_t)socket->number};
        read_client_ports(&search);
        ask(&question, sizeof question, NLM_F_DUMP, take_found, &search);
        if (slot->inode != search.inode)
            *slot = (struct known_socket){.inode = search.inode, .subject = WH_ON_SOCKET};
    }
    socket->subject = slot->subject;
    if (slot->subject == WH_ON_OUTBOUND)
        write_address(socket->address, family, slot->id.idiag_dst, slot->id.idiag_dport);
    else if (slot->subject != WH_ON_SOCKET)
        write_address(socket->address, family, slot->id.idiag_src, slot->id.idiag_sport);
    if (slot->subject == WH_ON_LISTENER && protocol == IPPROTO_TCP)
        remember_listener((struct listening_socket){slot->inode, family, slot->id});
    if (slot->subject == WH_ON_OUTBOUND && protocol == IPPROTO_TCP) {
        question.id = slot->id;
        question.idiag_ext = 1 << (INET_DIAG_INFO - 1);
        ask(&question, sizeof question, 0, take_connection, socket);
    }
    return true;
}

bool wh_socket_describe(struct wh_live_subject *socket, const char *protocol, bool may_search)
{
    uint8_t family = strstr(protocol, "v6") ? AF_INET6 : AF_INET;
    if (strncmp(protocol, "TCP", 3) == 0)
        return describe_internet(socket, family, IPPROTO_TCP, may_search);
    if (strncmp(protocol, "UDP", 3) == 0)
        return describe_internet(socket, family, IPPROTO_UDP, may_search);
    if (strncmp(protocol, "UNIX", 4) == 0)
        describe_unix(socket);
    return true;
}

static bool take_clients(const struct nlmsghdr *row, void *clients)
{
    const struct inet_diag_msg *body = NLMSG_DATA(row);
    const struct rtattr *lengths =
        body->idiag_family == AF_UNIX
            ? attribute(row, sizeof(struct unix_diag_msg), UNIX_DIAG_RQLEN)
            : NULL;
    if (lengths)
        memcpy(clients, RTA_DATA(lengths), sizeof(uint32_t));
    else if (body->idiag_family != AF_UNIX && body->idiag_state == LISTENING)
        *(uint32_t *)clients = body->idiag_rqueue;
    return false;
}

uint32_t wh_socket_clients(uint64_t inode)
{
    const struct listening_socket *listener = find_listener(inode);
    uint32_t clients = 0;
    if (listener && listener->family == AF_UNIX) {
        struct unix_diag_req question = {.sdiag_family = AF_UNIX,
                                         .udiag_ino = listener->inode,
                                         .udiag_show = UDIAG_SHOW_RQLEN,
                                         .udiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}};
        ask(&question, sizeof question, 0, take_clients, &clients);
    } else if (listener) {
        struct inet_diag_req_v2 question = {.sdiag_family = listener->family,
                                            .sdiag_protocol = IPPROTO_TCP,
                                            .idiag_states = 1U << LISTENING,
                                            .id = listener->id};
        ask(&question, sizeof question, 0, take_clients, &clients);
    }
    return clients;
}
