/* Each actor, resource, function, frame and text is on the page once. */
#include "analysis/export/page/page.h"

#include "analysis/model/source.h"
#include "analysis/model/words.h"

enum {
    MOST_FRAMES = 60000,
    SOURCE_COLUMN = 3,
};

void wh_page_open_indexes(struct wh_page *page)
{
    page->texts = (struct wh_page_index){g_hash_table_new(g_str_hash, g_str_equal), json_array()};
    struct wh_page_index *all[] = {&page->actors, &page->resources, &page->functions,
                                   &page->frames};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        *all[i] = (struct wh_page_index){g_hash_table_new(NULL, NULL), json_array()};
    page->merged = json_array();
}

static void close_index(struct wh_page_index *index, json_t *data, const char *name)
{
    WH_SET(data, name, index->rows);
    g_hash_table_unref(index->places);
}

void wh_page_close_indexes(struct wh_page *page, json_t *data)
{
    if (page->frames_ran_out)
        wh_page_say_merged(page, "Some stacks are left out, to keep within %s distinct frames.",
                           wh_count(MOST_FRAMES).text);
    close_index(&page->texts, data, "texts");
    close_index(&page->actors, data, "actors");
    close_index(&page->resources, data, "resources");
    close_index(&page->functions, data, "functions");
    close_index(&page->frames, data, "frames");
    WH_SET(data, "merged", page->merged);
}

static json_int_t find(const struct wh_page_index *index, const void *key)
{
    return key ? (json_int_t)GPOINTER_TO_SIZE(g_hash_table_lookup(index->places, key)) - 1 : -1;
}

static bool is_new(const struct wh_page_index *index, const void *key)
{
    return key && find(index, key) < 0;
}

static void add(struct wh_page_index *index, const void *key, json_t *row)
{
    json_array_append_new(index->rows, row);
    g_hash_table_insert(index->places, (void *)key, GSIZE_TO_POINTER(json_array_size(index->rows)));
}

json_int_t wh_page_text(struct wh_page *page, const char *text)
{
    if (is_new(&page->texts, text))
        add(&page->texts, text, wh_json_text(text));
    return find(&page->texts, text);
}

json_int_t wh_page_actor(struct wh_page *page, const struct wh_actor *actor)
{
    if (is_new(&page->actors, actor)) {
        const struct wh_process *process = actor->thread->process;
        add(&page->actors, actor,
            json_pack("{so so so so}", "name", wh_json_text(actor->name), "on",
                      wh_json_actor_name(wh_is_task(actor) ? actor : NULL), "pid",
                      wh_json_number(process->pid), "process", wh_json_known_text(process->name)));
    }
    return find(&page->actors, actor);
}

json_int_t wh_page_resource(struct wh_page *page, const struct wh_resource *resource)
{
    if (is_new(&page->resources, resource))
        add(&page->resources, resource, wh_json_text(resource->label));
    return find(&page->resources, resource);
}

json_int_t wh_page_function(struct wh_page *page, const struct wh_function *function)
{
    if (is_new(&page->functions, function)) {
        json_int_t name =
            wh_page_text(page, *function->qualname ? function->qualname : function->name);
        json_int_t file = wh_page_text(page, function->file);
        add(&page->functions, function,
            WH_ROW(name, file, function->first_line, function->provenance == WH_CODE_USER));
    }
    return find(&page->functions, function);
}

static json_int_t add_stack(struct wh_page *page, const struct wh_stack *stack, size_t most_frames)
{
    g_autoptr(GPtrArray) unseen = g_ptr_array_new();
    for (const struct wh_stack *frame = stack; is_new(&page->frames, frame); frame = frame->caller)
        g_ptr_array_add(unseen, (void *)frame);
    if (unseen->len && json_array_size(page->frames.rows) + unseen->len > most_frames) {
        page->frames_ran_out = true;
        return -1;
    }
    for (guint left = unseen->len; left; left--) {
        const struct wh_stack *frame = unseen->pdata[left - 1];
        json_int_t function = wh_page_function(page, frame->function);
        json_int_t source =
            wh_page_text(page, wh_stack_is_verbatim(frame) ? wh_stack_quote(frame) : NULL);
        add(&page->frames, frame,
            WH_ROW(find(&page->frames, frame->caller), function, frame->line, source));
    }
    return find(&page->frames, stack);
}

json_int_t wh_page_stack(struct wh_page *page, const struct wh_stack *stack)
{
    return add_stack(page, stack, MOST_FRAMES);
}

json_int_t wh_page_quoted_stack(struct wh_page *page, const struct wh_stack *stack)
{
    json_int_t index = wh_page_stack(page, stack);
    for (const struct wh_stack *frame = stack; index >= 0 && frame; frame = frame->caller) {
        json_t *row = json_array_get(page->frames.rows, (size_t)find(&page->frames, frame));
        if (frame == stack || frame->function->provenance == WH_CODE_USER)
            json_array_set_new(row, SOURCE_COLUMN,
                               json_integer(wh_page_text(page, wh_stack_quote(frame))));
    }
    return index;
}

json_int_t wh_page_sampled_stack(struct wh_page *page, const struct wh_stack *stack)
{
    return add_stack(page, stack, MOST_FRAMES / 2);
}

void wh_page_say_merged(struct wh_page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(page->merged, json_vsprintf(format, arguments));
    va_end(arguments);
}
