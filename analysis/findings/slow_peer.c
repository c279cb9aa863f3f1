/* long_wait: work was held up by a server's answer, or a request by a child process. */
#include "analysis/explain/walk.h"
#include "analysis/findings/roots.h"
#include "analysis/findings/slow_lines.h"

#include <string.h>

static bool is_tcp(const struct wh_syscall *syscall)
{
    const char *port = strrchr(syscall->address, ':');
    return port && !strpbrk(syscall->address, "/@") && !g_str_equal(port, ":53");
}

/* On TCP, a subscriber is told from a client by who spoke last. A name server is always asked. */
static bool awaits_peer(const struct wh_syscall *syscall)
{
    if (syscall->action == WH_TO_CONNECT)
        return true;
    return syscall->subject == WH_ON_OUTBOUND &&
           (syscall->asked || syscall->action == WH_TO_WRITE ||
            (!is_tcp(syscall) && syscall->subjects == 1));
}

/* A script that runs a command is doing its job. A request that does is held up. */
static bool awaits_child(const struct wh_syscall_tally *tally)
{
    return tally->syscall->activity != WH_DOING_UNKNOWN &&
           (wh_library_frame(tally->stack, "/subprocess.py", "communicate") ||
            wh_library_frame(tally->stack, "/subprocess.py", "wait"));
}

/* One that watches several descriptors between its tasks is an event loop. */
static bool is_held_up(const struct wh_syscall_tally *tally, enum wh_purpose purpose)
{
    if (awaits_child(tally))
        return purpose == WH_IN_REQUEST;
    if (!awaits_peer(tally->syscall) || (tally->syscall->subjects > 1 && purpose == WH_IN_TASK))
        return false;
    return purpose != WH_IDLE;
}

/* A poller is stopped in the middle of a call. A job has its last answer, and ends. */
static bool ran_to_its_end(const struct wh_slow_line *line)
{
    const struct wh_actor *actor = line->worst.waiter;
    const struct wh_process *process = actor->thread->process;
    const struct wh_example *last = NULL;
    WH_EACH_IN (const struct wh_example, call, process->history.strands[WH_STRAND_SYSCALLS])
        if (call->actor == actor && call->stack == line->stack)
            last = call;
    return line->purpose == WH_IN_JOB && process->ending == WH_ENDING_EXIT && last &&
           last->duration_ns >= line->worst.duration_ns / 5 * 4;
}

/*
 * A thread that does little but wait for a round time, again and again, is waiting out a long poll.
 * Several may do so only in a package's own protocol.
 */
static bool is_long_poll(const struct wh_slow_line *line)
{
    static const uint64_t STEP_NS = 500 * WH_MS, EARLY_NS = 15 * WH_MS, LATE_NS = 110 * WH_MS;
    uint64_t longest_ns = line->worst.duration_ns;
    const struct wh_thread *thread = line->worst.waiter->thread;
    uint64_t own_ns = wh_times_get(line->victims, line->worst.waiter);
    enum wh_exchange exchange = wh_exchange_at(line->stack);
    bool may_poll =
        exchange == WH_MAY_SUBSCRIBE ||
        (exchange == WH_ASKS && line->victims->parties->len == 1 && !ran_to_its_end(line));
    return line->purpose <= WH_IN_REQUEST && may_poll &&
           wh_share(own_ns, thread->end_ns - thread->start_ns) >=
               (line->purpose == WH_IN_REQUEST ? 0.95 : 0.5) &&
           longest_ns + EARLY_NS >= STEP_NS &&
           (longest_ns + EARLY_NS) % STEP_NS <= EARLY_NS + LATE_NS && own_ns >= 9 * longest_ns / 4;
}

/* Whether the address is that of a listener of this host's. */
static bool leads_to(const char *address, const char *listener)
{
    const char *port = strrchr(address, ':'), *own_port = strrchr(listener, ':');
    bool is_local = g_str_has_prefix(address, "127.") || g_str_has_prefix(address, "[::1]");
    return *address && (g_str_equal(address, listener) ||
                        (is_local && port && own_port && g_str_equal(port, own_port)));
}

static const struct wh_process *find_server(const struct wh_process *client, const char *address)
{
    WH_EACH (const struct wh_process, process, client->recording->processes)
        WH_EACH (const struct wh_syscall, syscall, process->syscalls)
            if (wh_awaits_clients(syscall) && process->host == client->host &&
                leads_to(address, syscall->address))
                return process;
    return NULL;
}

/* What a traced server did during the worst wait. Which thread had the connection is unknown. */
struct serving {
    struct wh_explanation *work; /* each part begins with the client's link */
    uint64_t idle_ns; /* in which threads that read from clients waited for an item or a signal */
};

static bool is_idle(const struct wh_link *link)
{
    const struct wh_resource *awaited = link->resource;
    if (!awaited)
        return link->syscall && wh_awaits_input(link->syscall);
    return !wh_is_pool(awaited) && !wh_has(awaited, WH_AWAITS_WORK) &&
           (awaited->category == WH_CATEGORY_QUEUE || awaited->category == WH_CATEGORY_SYNC ||
            wh_library_frame(link->stack, "/threading.py", "wait"));
}

static bool reads_from_clients(const struct wh_actor *actor)
{
    WH_EACH_IN (const struct wh_syscall_tally, tally, actor->thread->process->syscall_tallies)
        if (tally->actor == actor && tally->syscall->subject == WH_ON_INBOUND)
            return true;
    return false;
}

static void add_serving(struct serving *serving, const struct wh_slow_line *line,
                        const struct wh_actor *actor, bool is_for_client)
{
    enum {
        INSTANTS = 256
    };
    const struct wh_incident *worst = &line->worst;
    g_autoptr(wh_explanation) explanation = wh_explanation_new();
    wh_explain(explanation, actor, worst->start_ns, worst->start_ns + worst->duration_ns,
               worst->duration_ns / INSTANTS + 1);
    WH_EACH (const struct wh_part, part, explanation->parts) {
        if (is_idle(&part->links[0])) {
            serving->idle_ns += part->links[0].resource && is_for_client ? part->time_ns : 0;
        } else if (!wh_is_gap(part->outcome) && part->length < WH_LONGEST_CHAIN) {
            union wh_draft draft = {.part = {.outcome = part->outcome, part->length + 1}};
            draft.part.links[0] =
                (struct wh_link){worst->waiter, .stack = line->stack, line->syscall};
            memcpy(draft.part.links + 1, part->links, part->length * sizeof *part->links);
            wh_explanation_add(serving->work, &draft.part, part->time_ns);
        }
    }
}

/* Returns false if the server only waited for something to answer with, as in a long poll. */
static bool look_into(const struct wh_process *server, const struct wh_slow_line *line,
                      struct wh_roots *roots)
{
    g_autoptr(wh_habits) habits = wh_habits_of(server);
    g_autoptr(wh_explanation) work = wh_explanation_new();
    struct serving serving = {work, 0};
    uint64_t start_ns = line->worst.start_ns, half_ns = line->worst.duration_ns / 2;
    WH_EACH (const struct wh_thread, thread, server->threads)
        if (&thread->actor != line->worst.waiter && thread->end_ns > start_ns &&
            thread->start_ns < start_ns + 2 * half_ns && wh_is_in_request(habits, &thread->actor))
            add_serving(&serving, line, &thread->actor,
                        wh_is_for_one_client(habits, &thread->actor) ||
                            reads_from_clients(&thread->actor));
    if (work->time_ns >= half_ns)
        *roots = wh_roots_of(work->parts, 0);
    return work->time_ns >= half_ns || serving.idle_ns < half_ns;
}

static void tell_server(struct wh_finding *finding, const struct wh_process *server,
                        struct wh_roots roots)
{
    /* Whatever was found in it is the cause, and comes first. */
    finding->harm_ns = 0;
    if (server == finding->process)
        wh_append(&finding->summary, " That is this same process");
    else
        wh_append(&finding->summary, " That is process %u of this recording", server->pid);
    if (!roots.count) {
        wh_append(&finding->summary, ", but which of its threads was to answer is unknown.");
        return;
    }
    wh_blame_roots(finding, roots);
    g_autofree char *why = wh_describe_roots(&roots);
    wh_append(&finding->summary, ". Of what it did for its clients during the longest wait, %s.",
              why);
}

static const char *advice_for(const struct wh_slow_line *line, bool is_followed)
{
    const struct wh_syscall *syscall = line->syscall;
    if (is_followed)
        return "Start with that line in the server. Here, set a timeout.";
    if (syscall->action == WH_TO_CONNECT)
        return "The peer is slow to accept, or cannot be reached. Check its backlog and the "
               "network, and keep connections for reuse.";
    if (syscall->action == WH_TO_WRITE)
        return "The peer reads more slowly than this writes. Send less, or find what holds it up.";
    if (line->worst.unfinished && line->count == 1)
        return "The peer has not answered, so look at what it does with this request. Here, set a "
               "timeout. If this is a long poll, nothing is wrong.";
    return "The time goes in the peer or on the way, so look there: at its slow statements, its "
           "locks and its load. Here, ask less often or do other work meanwhile, and set a "
           "timeout. If this is a long poll, nothing is wrong.";
}

static void report(struct wh_inquiry *inquiry, const struct wh_slow_line *line)
{
    const struct wh_syscall *syscall = line->syscall;
    struct wh_finding *finding = wh_finding_that_blames(inquiry, line->stack);
    if (finding) {
        if (awaits_peer(syscall))
            wh_append(&finding->summary,
                      " The line to blame was itself %s, for up to %s at a time.", syscall->words,
                      wh_duration(line->worst.duration_ns).text);
        return;
    }
    const struct wh_process *server =
        awaits_peer(syscall) ? find_server(inquiry->process, syscall->address) : NULL;
    struct wh_roots inside = {0};
    if (server && !look_into(server, line, &inside))
        return;
    finding = wh_finding_add_slow(inquiry, line);
    finding->activity = WH_DOING_IO;
    union wh_draft draft = {.part = {finding->cost_ns, WH_WAS_BLOCKED, 1}};
    draft.part.links[0] = (struct wh_link){line->worst.waiter, .stack = line->stack, syscall};
    finding->roots = wh_roots_from(&draft.part, &finding->victims);

    g_autofree char *waited = wh_victims_waited(finding);
    g_autofree char *waits = wh_describe_slow_waits(finding, line);
    if (!awaits_peer(syscall)) {
        finding->summary =
            g_strdup_printf("%s for child processes%s, while serving clients.", waited, waits);
        finding->advice = g_strdup("Make the command faster, or run it outside the request.");
        return;
    }
    const char *aim = syscall->action == WH_TO_CONNECT ? "to connect to"
                      : syscall->action == WH_TO_WRITE ? "to send to"
                                                       : "for an answer from";
    finding->summary = g_strdup_printf("%s %s %s%s%s.", waited, aim,
                                       *syscall->address ? syscall->address : "a peer",
                                       line->has_other_peers ? " and others" : "", waits);
    if (server)
        tell_server(finding, server, inside);
    else
        wh_append(&finding->summary, " That peer is not traced, so its inside cannot be seen.");
    finding->advice = g_strdup(advice_for(line, inside.count));
}

static void add_calls(struct wh_slow_line *line, const struct wh_syscall_tally *tally)
{
    wh_times_add(line->victims, tally->actor, tally->slow_ns);
    line->count += tally->slow_count;
}

static void find(struct wh_inquiry *inquiry)
{
    const struct wh_process *process = inquiry->process;
    g_autoptr(wh_habits) habits = wh_habits_of(process);
    g_autoptr(wh_slow_lines) lines = wh_slow_lines_new();
    WH_EACH_IN (const struct wh_syscall_tally, tally, process->syscall_tallies) {
        if (!tally->slow_ns || !tally->stack)
            continue;
        enum wh_purpose purpose = wh_purpose_of(
            habits, (struct wh_waiting){tally->actor, tally->stack, .syscall = tally->syscall});
        if (!is_held_up(tally, purpose))
            continue;
        struct wh_slow_line *line = wh_slow_line_at(lines, tally->stack);
        line->purpose = MAX(line->purpose, purpose);
        line->has_other_peers |= line->syscall && line->syscall->address != tally->syscall->address;
        if (tally->longest_ns > line->worst.duration_ns)
            line->syscall = tally->syscall;
        wh_note_worst(line, (struct wh_incident){tally->longest_start_ns, tally->longest_ns,
                                                 tally->is_open, .waiter = tally->actor,
                                                 .waiter_stack = tally->stack});
        add_calls(line, tally);
    }
    /* The tracer cannot afford to look up every new connection. */
    WH_EACH_IN (const struct wh_syscall_tally, tally, process->syscall_tallies) {
        struct wh_slow_line *line =
            g_hash_table_lookup(lines->by_frame, wh_stack_user_frame(tally->stack));
        if (line && tally->slow_ns && tally->syscall->subject == WH_ON_SOCKET &&
            tally->stack == line->stack && !awaits_peer(tally->syscall))
            add_calls(line, tally);
    }
    WH_EACH (const struct wh_slow_line, line, lines->list)
        if (line->syscall && wh_is_slow_enough(line, process) && !is_long_poll(line))
            report(inquiry, line);
}

const struct wh_rule wh_slow_peer_rule = {"long_wait", WH_TIER_DELAY, .in_process = find};
