/* `whoheld dump`: the findings, and then where each thread and task is. */
#include "analysis/findings/phrases.h"
#include "analysis/findings/situation.h"
#include "analysis/model/words.h"
#include "analysis/output/text.h"

#include <unistd.h>

enum {
    MOST_HOLDERS = 4,
    MOST_NAMES = 8,
    BODY = 2,
    FRAME = 4,
};

/* Actors that stand alike. */
struct fold {
    GPtrArray *members; /* struct wh_situation */
    GPtrArray *lines;   /* what they do and hold */
    uint64_t seen_ns;   /* the shortest */
};

static void free_fold(void *pointer)
{
    struct fold *fold = pointer;
    WH_UNREF(g_ptr_array, fold->members, fold->lines);
    g_free(fold);
}

static void add_evidence(char **line, bool inferred, const struct wh_stack *stack)
{
    g_autofree char *place = stack ? wh_frame_place(wh_stack_user_frame(stack)) : NULL;
    wh_append(line, " (%s)%s%s", inferred ? "inferred" : "read", place ? ", taken at " : "",
              place ?: "");
}

static void add_holders(GPtrArray *lines, const struct wh_situation *situation)
{
    const struct wh_resource *resource = situation->wait->resource;
    if (wh_take_op(resource) == WH_OP_JOIN)
        return;
    if (situation->lacks_holder)
        g_ptr_array_add(lines, g_strdup("its holder is unknown"));
    for (guint i = 0; i < MIN(situation->holders->len, MOST_HOLDERS); i++) {
        const struct wh_known_holder *holder =
            &g_array_index(situation->holders, struct wh_known_holder, i);
        const struct wh_process *process = holder->actor->thread->process;
        char *line = g_strdup_printf("%s %s",
                                     wh_is_result(resource) ? "to come from"
                                     : holder->loan         ? "lent to"
                                                            : "held by",
                                     holder->actor->name);
        if (!holder->actor->measured && !process->is_stand_in)
            wh_append(&line, ", which is gone");
        add_evidence(&line, holder->inferred, wh_is_result(resource) ? NULL : holder->stack);
        g_ptr_array_add(lines, line);
    }
    if (situation->holders->len > MOST_HOLDERS)
        g_ptr_array_add(lines,
                        g_strdup_printf("and %u more", situation->holders->len - MOST_HOLDERS));
}

static GPtrArray *lines_of(const struct wh_situation *situation)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(lines,
                    g_strconcat(situation->words,
                                situation->wait && situation->wait->timed ? ", with a timeout" : "",
                                situation->has_gil ? ", and has the GIL" : "", NULL));
    if (situation->wait)
        add_holders(lines, situation);
    WH_EACH (const struct wh_open, hold, situation->holds) {
        g_autofree char *name = wh_name_instance(hold);
        bool works = wh_has(hold->resource, WH_HAS_WORKERS);
        char *line = g_strdup_printf("%s %s",
                                     works                                    ? "works for"
                                     : hold->loan                             ? "has borrowed from"
                                     : wh_has(hold->resource, WH_IS_COMPOUND) ? "holds the lock of"
                                                                              : "holds",
                                     name);
        if (!works)
            add_evidence(&line, hold->inferred, hold->stack);
        g_ptr_array_add(lines, line);
    }
    return lines;
}

static GPtrArray *fold_alike(GArray *situations, bool unfold)
{
    GPtrArray *folds = g_ptr_array_new_with_free_func(free_fold);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    WH_EACH_IN (struct wh_situation, situation, situations) {
        const struct wh_actor *actor = situation->position->actor;
        g_autoptr(GPtrArray) lines = lines_of(situation);
        char *key = g_strdup_printf("%p %p", (const void *)situation->position->stack,
                                    unfold ? (const void *)actor : (const void *)actor->role);
        WH_EACH (const char, line, lines)
            wh_append(&key, "\n%s", line);
        struct fold *fold = g_hash_table_lookup(by_key, key);
        if (!fold) {
            fold = g_memdup2(&(struct fold){g_ptr_array_new(), g_steal_pointer(&lines), UINT64_MAX},
                             sizeof *fold);
            g_ptr_array_add(folds, fold);
        }
        g_hash_table_insert(by_key, key, fold);
        g_ptr_array_add(fold->members, situation);
        fold->seen_ns = MIN(fold->seen_ns, situation->seen_ns);
    }
    return folds;
}

static char *title_of(const GPtrArray *members)
{
    const struct wh_actor *first =
        ((const struct wh_situation *)members->pdata[0])->position->actor;
    const struct wh_thread *thread = first->thread;
    if (wh_is_task(first))
        return members->len == 1
                   ? g_strdup_printf("Task %s, on %s", first->name, thread->name)
                   : g_strdup_printf("%s tasks %s, on %s", wh_count(members->len).text, first->name,
                                     thread->name);
    if (members->len == 1)
        return g_strdup_printf("Thread %s (%u%s%s)", thread->name, thread->tid,
                               thread->daemon ? ", daemon" : "", thread->native ? ", native" : "");
    guint namesakes = 0;
    WH_EACH (const struct wh_situation, member, members)
        namesakes += member->position->actor->thread->name == thread->name;
    if (namesakes == members->len)
        return g_strdup_printf("%s threads named %s", wh_count(namesakes).text, thread->name);
    char *title = g_strdup_printf("%s threads:", wh_count(members->len).text);
    for (guint i = 0; i < MIN(members->len, MOST_NAMES); i++)
        wh_append(&title, "%s %s", i ? "," : "",
                  ((const struct wh_situation *)members->pdata[i])->position->actor->thread->name);
    if (members->len > MOST_NAMES)
        wh_append(&title, " and %u more (--unfold lists them)", members->len - MOST_NAMES);
    return title;
}

static void put_stack(struct wh_text *text, const struct wh_stack *stack)
{
    const struct wh_stack *telling = wh_stack_user_frame(stack);
    while (stack) {
        const struct wh_stack *frame = stack;
        guint times = 0;
        for (; stack && wh_line_equal(stack, frame); stack = stack->caller)
            times++;
        g_autofree char *place = wh_frame_describe(frame);
        if (times > 1)
            wh_append(&place, " ×%u", times);
        bool is_own = frame->function->provenance == WH_CODE_USER || frame == telling;
        wh_text_line(text, is_own ? WH_STYLE_PLAIN : WH_STYLE_DIM, FRAME, "%s", place);
        const char *source = frame == telling ? wh_text_source(text, frame) : NULL;
        if (source)
            wh_text_line(text, WH_STYLE_DIM, FRAME + 4, "%s", source);
    }
}

static void put_fold(struct wh_text *text, const struct fold *fold)
{
    const struct wh_situation *first = fold->members->pdata[0];
    g_autofree char *title = title_of(fold->members);
    wh_text_end_line(text);
    wh_text_wrap(text, WH_STYLE_BOLD, 0, "%s", title);
    g_autofree char *state = g_strdup(fold->lines->pdata[0]);
    if (fold->seen_ns)
        wh_append(&state, "; seen so for %s", wh_duration(fold->seen_ns).text);
    bool is_held_up = first->lacks_holder || first->holders->len;
    wh_text_wrap(text, is_held_up ? WH_STYLE_WARNING : WH_STYLE_PLAIN, BODY, "%s", state);
    for (guint i = 1; i < fold->lines->len; i++)
        wh_text_wrap(text, WH_STYLE_PLAIN, BODY, "%s", (const char *)fold->lines->pdata[i]);
    put_stack(text, first->position->stack);
}

static void put_gil(struct wh_text *text, const struct wh_process *process, GArray *situations)
{
    const char *holder = NULL;
    guint waiters = 0;
    WH_EACH_IN (const struct wh_situation, situation, situations) {
        holder = situation->has_gil ? situation->position->actor->name : holder;
        waiters += situation->wait && wh_is_gil(situation->wait->resource);
    }
    g_autofree char *words = holder ? g_strdup_printf("held by %s (read)", holder)
                                    : g_strdup(process->gils ? "free" : "disabled");
    if (waiters)
        wh_append(&words, "; %u thread%s for it", waiters, waiters == 1 ? " waits" : "s wait");
    wh_text_put(text, WH_STYLE_BOLD, "GIL: ");
    wh_text_line(text, WH_STYLE_PLAIN, 0, "%s.", words);
}

static void put_process(struct wh_text *text, const struct wh_process *process)
{
    wh_text_process_heading(text, process);
    g_autoptr(GArray) situations = wh_situations_of(process);
    if (!situations->len) {
        wh_text_line(text, WH_STYLE_PLAIN, 0, "It ended while it was watched.");
        return;
    }
    if (process->load.stopped_ns)
        wh_text_wrap(text, WH_STYLE_WARNING, 0,
                     "It was stopped, by a signal or a debugger. To continue it: kill -CONT %u",
                     process->pid);
    put_gil(text, process, situations);
    g_autoptr(GPtrArray) folds = fold_alike(situations, text->options.unfold);
    WH_EACH (const struct fold, fold, folds)
        put_fold(text, fold);
}

static bool lacks_a_holder(const struct wh_recording *recording)
{
    WH_EACH (const struct wh_process, process, recording->processes) {
        g_autoptr(GArray) situations = wh_situations_of(process);
        WH_EACH_IN (const struct wh_situation, situation, situations)
            if (situation->lacks_holder && situation->seen_ns >= recording->duration_ns / 2)
                return true;
    }
    return false;
}

static void put_findings(struct wh_text *text, const struct wh_report *report)
{
    wh_text_finding_list(text, report);
    if (report->findings->len)
        return;
    if (lacks_a_holder(report->recording))
        wh_text_wrap(text, WH_STYLE_WARNING, 0,
                     "Unknown: somebody waits for a lock whose holder cannot be told from outside, "
                     "so there may be a deadlock. The waits are below.");
    else
        wh_text_wrap(
            text, WH_STYLE_PLAIN, 0,
            "No deadlock or hang could be shown in that time, which does not rule one out. "
            "For what is slow, use 'whoheld record --pid'.");
}

/* Those that ended while they were watched are not listed. */
static uint64_t count_live_threads(const struct wh_recording *recording)
{
    uint64_t count = 0;
    WH_EACH (const struct wh_process, process, recording->processes) {
        g_autoptr(GArray) situations = wh_situations_of(process);
        WH_EACH_IN (const struct wh_situation, situation, situations)
            count += !wh_is_task(situation->position->actor);
    }
    return count;
}

bool wh_write_dump(const struct wh_report *report, const struct wh_text_options *options,
                   FILE *stream, GError **error)
{
    const struct wh_recording *recording = report->recording;
    g_autoptr(GString) out = g_string_new(NULL);
    struct wh_text text = {.out = out, .options = *options, .on_terminal = isatty(fileno(stream))};
    uint64_t threads = count_live_threads(recording);
    wh_text_put(&text, WH_STYLE_BOLD, "whoheld dump: ");
    wh_text_line(
        &text, WH_STYLE_PLAIN, 0, "%s thread%s in %s process%s, watched for %s",
        wh_count(threads).text, wh_plural(threads, "s"), wh_count(recording->processes->len).text,
        wh_plural(recording->processes->len, "es"), wh_duration(recording->duration_ns).text);
    wh_text_notices(&text, recording);
    put_findings(&text, report);
    WH_EACH (const struct wh_process, process, recording->processes)
        put_process(&text, process);
    return wh_text_write(&text, stream, error);
}
