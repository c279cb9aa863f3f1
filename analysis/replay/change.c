#include "analysis/replay/change.h"

#include "analysis/findings/rule.h"
#include "analysis/model/source.h"
#include "analysis/replay/near_names.h"

#include <string.h>

struct wh_change_set *wh_change_new(void)
{
    struct wh_change_set change = {g_ptr_array_new(), g_hash_table_new(NULL, NULL),
                                   WH_ARRAY_OF(struct wh_speed_up), WH_ARRAY_OF(struct wh_resizing),
                                   .words = g_string_new(NULL)};
    return g_memdup2(&change, sizeof change);
}

void wh_change_free(struct wh_change_set *change)
{
    g_ptr_array_unref(change->unlocked);
    g_hash_table_unref(change->lock_calls);
    WH_UNREF(g_array, change->speed_ups, change->resizings);
    g_string_free(change->words, true);
    g_free(change);
}

void wh_change_say(struct wh_change_set *change, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append(change->words, change->words->len ? " and " : "");
    g_string_append_vprintf(change->words, format, arguments);
    va_end(arguments);
}

static bool is_called(const struct wh_resource *resource, const char *name)
{
    g_autofree char *in_words = wh_name_resource(resource);
    g_autofree char *as_lender =
        wh_is_lender(resource) ? wh_name_lender(resource) : g_strdup(in_words);
    return g_str_equal(resource->label, name) || g_str_equal(in_words, name) ||
           g_str_equal(as_lender, name) ||
           (g_str_has_prefix(as_lender, "the ") && g_str_equal(as_lender + strlen("the "), name));
}

/* Adds all of that sort and name. */
static bool find(const struct wh_recording *recording, bool (*is_sort)(const struct wh_resource *),
                 const char *sort, const char *name, GPtrArray *found, GError **error)
{
    guint before = found->len;
    WH_EACH (struct wh_resource, resource, recording->resources)
        if (is_sort(resource) && is_called(resource, name))
            g_ptr_array_add(found, resource);
    if (found->len > before)
        return true;
    GArray *matches = WH_ARRAY_OF(struct wh_near_name);
    WH_EACH (const struct wh_resource, resource, recording->resources)
        if (is_sort(resource))
            g_array_append_vals(matches,
                                &(struct wh_near_name){g_strdup(resource->label),
                                                       wh_edit_distance(name, resource->label)},
                                1);
    return wh_refuse_name(error, sort, name, matches);
}

static bool is_lock(const struct wh_resource *resource)
{
    return wh_is_plain_lock(resource) || (wh_has_slots(resource) && wh_is_lender(resource));
}

static bool is_pool(const struct wh_resource *resource)
{
    return wh_is_lender(resource) || wh_is_work_queue(resource);
}

/* The work that a lock guards can be on the same line. */
static bool only_locks(const struct wh_stack *frame)
{
    const char *line = wh_stack_quote(frame);
    return line && g_regex_match_simple("^(with [\\w.]+:|[\\w.]+\\(\\))\\s*$", line, 0, 0);
}

void wh_change_drop_lock(struct wh_change_set *change, const struct wh_resource *lock)
{
    g_ptr_array_add(change->unlocked, (void *)lock);
    WH_EACH (const struct wh_tally, wait, lock->waits)
        if (wait->op == WH_OP_ACQUIRE && wh_has(lock, WH_IS_HELD) && only_locks(wait->stack))
            g_hash_table_add(change->lock_calls, (void *)wait->stack);
}

bool wh_change_unlock(struct wh_change_set *change, const struct wh_recording *recording,
                      const char *name, GError **error)
{
    wh_change_say(change, "without %s", name);
    g_autoptr(GPtrArray) locks = g_ptr_array_new();
    if (!find(recording, is_lock, "lock named", name, locks, error))
        return false;
    WH_EACH (const struct wh_resource, lock, locks)
        wh_change_drop_lock(change, lock);
    return true;
}

bool wh_change_resize(struct wh_change_set *change, const struct wh_recording *recording,
                      const char *name, uint32_t size, GError **error)
{
    wh_change_say(change, "with %s at a size of %u", name, size);
    g_autoptr(GPtrArray) pools = g_ptr_array_new();
    if (!find(recording, is_pool, "executor, pool or queue of work named", name, pools, error))
        return false;
    WH_EACH (const struct wh_resource, pool, pools)
        g_array_append_vals(change->resizings, &(struct wh_resizing){pool, size}, 1);
    return true;
}

static bool is_in_file(const struct wh_stack *frame, const char *file)
{
    const char *path = frame->function->file;
    size_t path_length = strlen(path), length = strlen(file);
    /* Either may be the longer: a recorded path can be relative, and a typed one whole. */
    const char *longer = path_length >= length ? path : file,
               *shorter = longer == path ? file : path;
    size_t before = MAX(path_length, length) - MIN(path_length, length);
    return g_str_has_suffix(longer, shorter) && (!before || longer[before - 1] == '/');
}

static bool passes(const struct wh_stack *stack, const struct wh_speed_up *speed_up)
{
    for (; stack; stack = stack->caller)
        if (stack->line == speed_up->line && is_in_file(stack, speed_up->file))
            return true;
    return false;
}

static void add_near_lines(GArray *matches, GHashTable *seen, const struct wh_stack *stack,
                           const struct wh_speed_up *speed_up)
{
    g_autofree char *wanted = g_path_get_basename(speed_up->file);
    for (; stack && g_hash_table_add(seen, (void *)stack); stack = stack->caller) {
        g_autofree char *file = g_path_get_basename(stack->function->file);
        uint64_t edits = is_in_file(stack, speed_up->file) ? 0 : wh_edit_distance(wanted, file) + 1;
        struct wh_near_name match = {
            wh_frame_place(stack),
            edits << 32 | (MAX(stack->line, speed_up->line) - MIN(stack->line, speed_up->line))};
        g_array_append_val(matches, match);
    }
}

bool wh_change_speed_up(struct wh_change_set *change, const struct wh_recording *recording,
                        struct wh_speed_up speed_up, GError **error)
{
    while (g_str_has_prefix(speed_up.file, "./"))
        speed_up.file += strlen("./");
    g_autofree char *place = g_strdup_printf("%s:%u", speed_up.file, speed_up.line);
    wh_change_say(change, "with %g%% less time at %s", 100 * speed_up.share, place);
    g_array_append_val(change->speed_ups, speed_up);
    bool only_waited = false;
    WH_EACH (const struct wh_process, process, recording->processes) {
        WH_EACH (const struct wh_tally, sample, process->samples) {
            bool is_there = passes(sample->stack, &speed_up);
            if (is_there && !wh_is_waiting(sample->state))
                return true;
            only_waited |= is_there;
        }
    }
    GArray *matches = WH_ARRAY_OF(struct wh_near_name);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    WH_EACH (const struct wh_process, process, recording->processes)
        WH_EACH (const struct wh_tally, sample, process->samples)
            if (!wh_is_waiting(sample->state))
                add_near_lines(matches, seen, sample->stack, &speed_up);
    return wh_refuse_name(error,
                          only_waited ? "work, but only waits for other threads, at" : "sample at",
                          place, matches);
}

void wh_change_drop_gil(struct wh_change_set *change)
{
    wh_change_say(change, "without the GIL");
    change->no_gil = true;
}

bool wh_is_unlocked(const struct wh_change_set *change, const struct wh_resource *resource)
{
    return g_ptr_array_find(change->unlocked, resource, NULL);
}

uint32_t wh_new_size(const struct wh_change_set *change, const struct wh_resource *pool)
{
    uint32_t size = 0;
    WH_EACH_IN (const struct wh_resizing, resizing, change->resizings)
        if (resizing->pool == pool)
            size = resizing->size;
    return size;
}

double wh_cut_at(const struct wh_change_set *change, const struct wh_stack *stack)
{
    double left = !g_hash_table_contains(change->lock_calls, stack);
    WH_EACH_IN (const struct wh_speed_up, speed_up, change->speed_ups)
        if (passes(stack, speed_up))
            left *= 1 - speed_up->share;
    return 1 - left;
}
