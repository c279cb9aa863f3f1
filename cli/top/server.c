#include "cli/top/server.h"

#include "cli/error.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <stdlib.h>

enum {
    MOST_HEADER_BYTES = 16384,
    IDLE_S = 30,
    OUT_OF_DESCRIPTORS_US = 100000,
};

struct metrics_server {
    struct evhttp *http;
    int listener; /* -1 once it accepts */
    GString *page;
};

static void answer_request(struct evhttp_request *request, void *argument)
{
    const struct metrics_server *server = argument;
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
                      "text/plain; version=0.0.4; charset=utf-8");
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
        evbuffer_add(evhttp_request_get_output_buffer(request), server->page->str,
                     server->page->len);
    evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

/* The listener stays readable, and would be tried again at once. */
static void pause_accepting(struct evconnlistener *listener G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    g_usleep(OUT_OF_DESCRIPTORS_US);
}

static void take_pages(struct bufferevent *pages, void *argument)
{
    struct metrics_server *server = argument;
    for (char *page; (page = evbuffer_readln(bufferevent_get_input(pages), NULL, EVBUFFER_EOL_NUL));
         free(page)) {
        g_string_assign(server->page, page);
        struct evhttp_bound_socket *bound =
            server->listener < 0 ? NULL
                                 : evhttp_accept_socket_with_handle(server->http, server->listener);
        if (bound) {
            evconnlistener_set_error_cb(evhttp_bound_socket_get_listener(bound), pause_accepting);
            server->listener = -1;
        }
    }
}

json_t *wh_serve(void *sockets, GError **error)
{
    const struct wh_server_sockets *given = sockets;
    struct event_base *base = event_base_new();
    struct metrics_server server = {base ? evhttp_new(base) : NULL, given->listener,
                                    g_string_new(NULL)};
    struct bufferevent *pages = base ? bufferevent_socket_new(base, given->pages, 0) : NULL;
    if (server.http && pages) {
        evutil_make_socket_nonblocking(given->pages);
        bufferevent_setcb(pages, take_pages, NULL, NULL, &server);
        bufferevent_enable(pages, EV_READ);
        evhttp_set_allowed_methods(server.http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
        evhttp_set_max_headers_size(server.http, MOST_HEADER_BYTES);
        evhttp_set_max_body_size(server.http, 0);
        evhttp_set_timeout(server.http, IDLE_S);
        evhttp_set_cb(server.http, "/metrics", answer_request, &server);
        evhttp_set_cb(server.http, "/", answer_request, &server);
        event_base_dispatch(base);
    }
    g_set_error(error, WH_CLI_ERROR, WH_CLI_FAILED, "the server of the metrics has failed.");
    return NULL;
}
