#include "cli/companion.h"

#include "cli/commands.h"
#include "cli/disk.h"
#include "cli/error.h"
#include "cli/process/self.h"
#include "cli/recording/block_reports.h"
#include "cli/recording/settings.h"
#include "outside/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PARENT_CHECK_MS = 200
};

struct companion {
    struct wh_proc parent;
    char *lent;
    pid_t record; /* 0 unless it runs */
};

static json_t *lend(struct companion *self, GError **error)
{
    self->lent = self->lent ?: g_dir_make_tmp("whoheld-XXXXXX", error);
    return self->lent ? json_pack("{ss}", "folder", self->lent) : NULL;
}

static void stop(struct companion *self)
{
    if (!self->record)
        return;
    kill(self->record, SIGTERM);
    waitpid(self->record, NULL, 0);
    self->record = 0;
}

/* All that `record` said before it gave up. */
static void repeat(int messages, GError **error)
{
    char said[4096] = "";
    if (pread(messages, said, sizeof said - 1, 0) <= 0)
        g_strlcpy(said, "the recording did not start. 'whoheld doctor' may say why.", sizeof said);
    g_auto(GStrv) parts = g_strsplit(g_strstrip(said), "whoheld: ", 0);
    g_autofree char *bare = g_strjoinv("", parts);
    g_set_error(error, WH_CLI_ERROR, WH_CLI_FAILED, "%s", bare);
}

static json_t *start(struct companion *self, const char *folder, GError **error)
{
    int ends[2], messages = memfd_create("messages", MFD_CLOEXEC);
    pid_t record = -1;
    if (messages >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0)
        record = fork();
    if (record < 0) {
        g_set_error(error, WH_CLI_ERROR, WH_CLI_FAILED, "cannot start a recording: %s.",
                    g_strerror(errno));
        return NULL;
    }
    if (record == 0) {
        close(ends[0]);
        dup2(messages, STDERR_FILENO);
        wh_self_let_go_of_descriptors();
        wh_settings = (struct wh_settings){
            .output = g_strdup(folder), .pid = self->parent.pid, .starter = ends[1]};
        _exit(wh_command_record.main((char *[]){NULL}));
    }
    self->record = record;
    close(ends[1]);
    bool is_under_way = read(ends[0], &(char){0}, 1) == 1;
    if (!is_under_way) {
        stop(self);
        repeat(messages, error);
    }
    close(ends[0]);
    close(messages);
    return is_under_way ? json_object() : NULL;
}

static json_t *answer(struct companion *self, json_t *request, GError **error)
{
    const char *verb = json_string_value(json_object_get(request, "do")) ?: "";
    const char *folder = json_string_value(json_object_get(request, "folder"));
    if (g_str_equal(verb, "greet"))
        return json_pack("{si}", "pid", getpid());
    if (g_str_equal(verb, "lend"))
        return lend(self, error);
    if (g_str_equal(verb, "start") && folder && !self->record)
        return start(self, folder, error);
    if (g_str_equal(verb, "report"))
        return wh_block_reports(request);
    if (!g_str_equal(verb, "stop"))
        return NULL;
    stop(self);
    return json_object();
}

/* Children that the parent has forked keep the socket open after it. */
static json_t *next_request(const struct companion *self)
{
    g_autoptr(GString) line = g_string_new(NULL);
    while (!line->len || line->str[line->len - 1] != '\n') {
        char bytes[1 << 16];
        struct pollfd socket = {.fd = STDIN_FILENO, .events = POLLIN};
        if (poll(&socket, 1, PARENT_CHECK_MS) <= 0) {
            if (!wh_proc_is_alive(&self->parent))
                return NULL;
            continue;
        }
        ssize_t length = read(STDIN_FILENO, bytes, sizeof bytes);
        if (length <= 0)
            return NULL;
        g_string_append_len(line, bytes, length);
    }
    return json_loads(line->str, 0, NULL) ?: json_null();
}

static void send_reply(const json_t *reply)
{
    g_autofree char *text = json_dumps(reply, JSON_COMPACT);
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    for (size_t sent = 0, length = strlen(line); sent < length;) {
        ssize_t more = send(STDIN_FILENO, line + sent, length - sent, MSG_NOSIGNAL);
        if (more <= 0)
            return;
        sent += (size_t)more;
    }
}

int wh_companion(void)
{
    struct companion self = {0};
    closefrom(STDERR_FILENO + 1);
    if (!wh_proc_read(getppid(), &self.parent) || fork() != 0)
        return EXIT_SUCCESS;
    setsid(); /* away from the terminal's Ctrl-C */
    for (json_t *request; (request = next_request(&self)); json_decref(request)) {
        g_autoptr(GError) error = NULL;
        json_auto_t *reply = answer(&self, request, &error) ?: wh_json_failure(error);
        send_reply(reply);
    }
    stop(&self);
    if (self.lent)
        wh_tree_remove(self.lent);
    g_free(self.lent);
    return EXIT_SUCCESS;
}
