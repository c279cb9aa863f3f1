#include "analysis/model/stack.h"

#include <string.h>

static const char UNKNOWN[] = "an unknown place";

static const char *after(const char *path, const char *folder)
{
    const char *found = g_strrstr(path, folder);
    return found ? found + strlen(folder) : NULL;
}

/* What follows site-packages, or NULL. */
static const char *within_packages(const char *path)
{
    return after(path, "/site-packages/") ?: after(path, "/dist-packages/");
}

/* What follows lib/python3.13t, lib64/python3.9 or lib/python311.zip, or NULL. */
static const char *within_stdlib(const char *path)
{
    const char *rest = after(path, "/lib/python3") ?: after(path, "/lib64/python3");
    if (!rest)
        return NULL;
    rest += strspn(rest, ".0123456789t");
    if (g_str_has_prefix(rest, "zip"))
        rest += strlen("zip");
    return *rest == '/' ? rest + 1 : NULL;
}

/* A script such as bin/gunicorn is at the root of every stack, and tells nothing. */
static bool is_launcher(const char *path)
{
    const char *name = after(path, "/bin/");
    return name && !strpbrk(name, "/.");
}

enum wh_provenance wh_provenance_of(const char *python_file)
{
    if (within_packages(python_file))
        return WH_CODE_PACKAGE;
    if (within_stdlib(python_file) || g_str_has_prefix(python_file, "<frozen "))
        return WH_CODE_STDLIB;
    /* Python's names for the user's text, such as "<string>", are one word, unlike a library's. */
    return *python_file == '<' && strchr(python_file, ' ') ? WH_CODE_PACKAGE : WH_CODE_USER;
}

/* In a forked child, the frames beyond this one are its parent's. */
static bool begins_process(const struct wh_function *function)
{
    return g_str_equal(function->name, "_bootstrap") &&
           g_str_has_suffix(function->file, "/multiprocessing/process.py");
}

static bool begins_thread(const struct wh_function *function)
{
    return function->provenance == WH_CODE_STDLIB && g_str_equal(function->name, "run") &&
           g_str_has_suffix(function->file, "/threading.py");
}

/* Libraries make methods from text too, as for proxies and dataclasses, so a file says more. */
static int worth_of(const struct wh_function *function)
{
    bool is_made =
        function->provenance == WH_CODE_USER && g_str_equal(function->file, "<string>") &&
        !g_str_equal(function->name, "<module>") && !g_str_equal(function->name, "<lambda>");
    return 2 * (int)function->provenance - is_made;
}

static const struct wh_stack *most_telling(const struct wh_stack *stack, bool stop_at_import)
{
    const struct wh_stack *best = stack;
    bool is_past_run = false;
    for (const struct wh_stack *frame = stack; frame; frame = frame->caller) {
        const struct wh_function *function = frame->function;
        bool is_module = g_str_equal(function->name, "<module>");
        bool only_launches = is_module && !frame->caller && is_launcher(function->file) &&
                             best->function->provenance == WH_CODE_PACKAGE;
        /* A package that wraps Thread.run is at the root of every thread's stack. */
        bool only_wraps = is_past_run && function->provenance == WH_CODE_PACKAGE;
        is_past_run |= begins_thread(function);
        if (worth_of(function) > worth_of(best->function) && !only_launches && !only_wraps &&
            function->file != best->function->file)
            best = frame;
        if (worth_of(best->function) == 2 * WH_CODE_USER || (stop_at_import && is_module) ||
            begins_process(function))
            break;
    }
    return best;
}

const struct wh_stack *wh_stack_user_frame(const struct wh_stack *stack)
{
    return most_telling(stack, false);
}

const struct wh_stack *wh_stack_site_frame(const struct wh_stack *stack)
{
    return most_telling(stack, true);
}

const struct wh_stack *wh_past_library(const struct wh_stack *stack)
{
    while (stack && stack->function->provenance < WH_CODE_PACKAGE)
        stack = stack->caller;
    return stack;
}

const struct wh_stack *wh_library_frame(const struct wh_stack *stack, const char *file,
                                        const char *function)
{
    while (stack && !(g_str_equal(stack->function->name, function) &&
                      g_str_has_suffix(stack->function->file, file)))
        stack = stack->caller;
    return stack;
}

guint wh_line_hash(gconstpointer frame)
{
    const struct wh_stack *at = frame;
    return at ? g_direct_hash(at->function) * 31 + at->line : 0;
}

gboolean wh_line_equal(gconstpointer frame, gconstpointer other)
{
    const struct wh_stack *a = frame, *b = other;
    return a == b || (a && b && a->function == b->function && a->line == b->line);
}

bool wh_same_line(const struct wh_stack *stack, const struct wh_stack *other)
{
    return wh_line_equal(wh_stack_user_frame(stack), wh_stack_user_frame(other));
}

static const char *short_path(const char *path)
{
    const char *in_library = within_packages(path) ?: within_stdlib(path);
    if (in_library)
        return in_library;
    const char *name = after(path, "/") ?: path;
    if (name == path || !g_str_has_prefix(name, "__"))
        return name;
    for (name--; name > path && name[-1] != '/';) /* __init__.py needs its package */
        name--;
    return name;
}

char *wh_frame_place(const struct wh_stack *frame)
{
    if (!frame)
        return g_strdup(UNKNOWN);
    const char *file = short_path(frame->function->file);
    return frame->line ? g_strdup_printf("%s:%u", file, frame->line) : g_strdup(file);
}

char *wh_stack_place(const struct wh_stack *stack)
{
    return wh_frame_place(wh_stack_user_frame(stack));
}

char *wh_frame_describe(const struct wh_stack *frame)
{
    if (!frame)
        return g_strdup(UNKNOWN);
    g_autofree char *place = wh_frame_place(frame);
    return g_strdup_printf("%s in %s", place, frame->function->name);
}

char *wh_stack_describe(const struct wh_stack *stack)
{
    const struct wh_stack *user = wh_stack_user_frame(stack);
    if (user == stack)
        return wh_frame_describe(stack);
    /* A queue or a future waits in threading.py, and its own frame says more. */
    const struct wh_stack *library = stack;
    while (library != user && g_str_equal(short_path(library->function->file), "threading.py"))
        library = library->caller;
    g_autofree char *outer = wh_frame_describe(user);
    g_autofree char *inner = wh_frame_describe(library != user ? library : stack);
    return g_strdup_printf("%s (%s)", outer, inner);
}
