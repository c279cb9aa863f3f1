#include "cli/top/outlet.h"

#include "cli/disk.h"
#include "cli/error.h"
#include "cli/process/errand.h"
#include "cli/top/server.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

struct wh_outlet {
    char *name;
    /* Clients can use up a process's descriptors, so the server has one of its own. */
    struct wh_errand server;
    int pages; /* a socket to that, or -1 for a file */
};

/* With no page it only tries. GLib's own function would sync the disk at every update. */
static bool replace_file(const char *path, const GString *page, GError **error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return wh_fail(error, WH_CLI_FAILED,
                       "%s is not a regular file, so the metrics cannot replace it. Name a file, "
                       "such as whoheld.prom.",
                       path);
    g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
    int file = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0666);
    bool written = file >= 0 && (!page || wh_write_all(file, page->str, page->len));
    written = file >= 0 && close(file) == 0 && written && (!page || rename(draft, path) == 0);
    int cause = errno;
    if (file >= 0 && !(written && page))
        unlink(draft);
    return written || wh_fail(error, WH_CLI_FAILED, "cannot write the metrics to %s: %s.", path,
                              g_strerror(cause));
}

static char *url_of(int listener)
{
    struct sockaddr_storage address = {0};
    socklen_t length = sizeof address;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(listener, (struct sockaddr *)&address, &length);
    getnameinfo((struct sockaddr *)&address, length, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return g_strdup_printf(address.ss_family == AF_INET6 ? "http://[%s]:%s/metrics"
                                                         : "http://%s:%s/metrics",
                           host, port);
}

/* A name such as localhost can have addresses of both families. IPv4's is the one all try. */
static const struct addrinfo *preferred(const struct addrinfo *addresses)
{
    for (const struct addrinfo *address = addresses; address; address = address->ai_next) {
        if (address->ai_family == AF_INET)
            return address;
    }
    return addresses;
}

static int listen_at(const char *host, const char *port, GError **error)
{
    struct addrinfo *addresses = NULL;
    int failure =
        g_ascii_string_to_unsigned(port, 10, 0, G_MAXUINT16, NULL, NULL)
            ? getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses)
            : EAI_SERVICE;
    const char *cause = failure == EAI_SERVICE ? "a port is at most 65535" : gai_strerror(failure);
    int listener = -1;
    if (!failure) {
        const struct addrinfo *address = preferred(addresses);
        listener = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        failure = listener < 0 ||
                  setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
                  bind(listener, address->ai_addr, address->ai_addrlen) ||
                  listen(listener, SOMAXCONN);
        cause = g_strerror(errno);
        freeaddrinfo(addresses);
    }
    if (!failure)
        return listener;
    if (listener >= 0)
        close(listener);
    g_set_error(error, WH_CLI_ERROR, WH_CLI_FAILED,
                "cannot serve the metrics at port %s of %s: %s. Choose another with --prometheus.",
                port, host, cause);
    return -1;
}

static bool start_server(struct wh_outlet *outlet, const char *host, const char *port,
                         GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return wh_fail(error, WH_CLI_FAILED, "cannot serve the metrics: %s.", g_strerror(errno));
    outlet->pages = ends[0];
    struct wh_server_sockets sockets = {listen_at(host, port, error), ends[1]};
    bool started =
        sockets.listener >= 0 && wh_errand_start(&outlet->server, wh_serve, &sockets, error);
    if (sockets.listener >= 0) {
        outlet->name = url_of(sockets.listener);
        close(sockets.listener);
    }
    close(sockets.pages);
    return started;
}

struct wh_outlet *wh_outlet_open(const char *place, GError **error)
{
    g_autoptr(wh_outlet) outlet = g_new(struct wh_outlet, 1);
    *outlet = (struct wh_outlet){.pages = -1};
    g_autoptr(GRegex) form = g_regex_new("^(?:(?|\\[([^/]*)\\]|([^/:]*)):)?(\\d+)$",
                                         G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, place, 0, &match)) {
        outlet->name = g_strdup(place);
        return replace_file(place, NULL, error) ? g_steal_pointer(&outlet) : NULL;
    }
    g_autofree char *host = g_match_info_fetch(match, 1);
    g_autofree char *port = g_match_info_fetch(match, 2);
    return start_server(outlet, *host ? host : "127.0.0.1", port, error) ? g_steal_pointer(&outlet)
                                                                         : NULL;
}

const char *wh_outlet_name(const struct wh_outlet *outlet)
{
    return outlet->name;
}

bool wh_outlet_publish(struct wh_outlet *outlet, const GString *page, GError **error)
{
    if (outlet->pages < 0)
        return replace_file(outlet->name, page, error);
    if (wh_write_all(outlet->pages, page->str, page->len + 1))
        return true;
    wh_errand_cancel(&outlet->server);
    return wh_fail(error, WH_CLI_FAILED, "the server of the metrics has died.");
}

bool wh_outlet_can_go_on(const struct wh_outlet *outlet)
{
    return outlet->pages < 0 || outlet->server.pid;
}

void wh_outlet_close(struct wh_outlet *outlet)
{
    wh_errand_cancel(&outlet->server);
    if (outlet->pages >= 0)
        close(outlet->pages);
    g_free(outlet->name);
    g_free(outlet);
}
