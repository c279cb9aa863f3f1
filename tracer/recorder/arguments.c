#include "tracer/recorder/arguments.h"

#include "probes/command_line.h"
#include "tracer/recorder/emit.h"
#include "tracer/recorder/process.h"

struct words {
    size_t size;
    char text[8192]; /* each ended by a NUL */
};

static struct words whole, shown;
static const struct wh_provider *provider;

/* At load time, since later the program may have put a title in their place. */
static void copy_arguments(int count, char **arguments)
{
    for (int i = 0; i < count && arguments[i] && whole.size < sizeof whole.text; i++) {
        size_t length = strnlen(arguments[i], sizeof whole.text - whole.size - 1);
        memcpy(whole.text + whole.size, arguments[i], length);
        whole.size += length + 1;
    }
}

/* glibc passes them to constructors, but the linker's optimiser calls those with no arguments. */
__attribute__((section(".init_array"), used)) static typeof(copy_arguments) *at_load =
    copy_arguments;

void wh_arguments_start(const struct wh_provider *loaded)
{
    provider = loaded;
    memcpy(shown.text, whole.text, whole.size);
    shown.size = wh_process.verbatim ? whole.size : wh_cut_command_line(shown.text, whole.size);
}

static bool advance(struct wh_argument_event *word, const struct words *words)
{
    const char *next = word->text + strlen(word->text) + 1;
    if (next >= words->text + words->size)
        return false;
    *word = (struct wh_argument_event){word->index + 1, next};
    return true;
}

/*
 * A secret word shares its `seq` with a public one that follows it. So a session that gets both
 * drops the second as a repeat, and any other sees no gap.
 */
void wh_emit_arguments(void)
{
    struct wh_argument_event public = {0, shown.text}, secret = {0, whole.text};
    bool wanted = provider->wants_verbatim();
    for (bool more = whole.size > 0; more;) {
        if (wanted)
            provider->emit_verbatim(&wh_process.origin, wh_process.run, &secret);
        WH_EMIT(argument, public.index, public.text);
        more = advance(&public, &shown);
        if (wanted)
            more = advance(&secret, &whole);
    }
}
