#include "analysis/model/secrets.h"

#include "probes/command_line.h"

static void cut_command_line(struct wh_process *process)
{
    g_autoptr(GString) words = g_string_new(NULL);
    WH_EACH (const char, argument, process->argv) {
        /* A lost event leaves an empty word, which may have been the option of the next one. */
        if (!*argument)
            break;
        g_string_append_len(words, argument, (gssize)strlen(argument) + 1);
    }
    const char *end = words->str + wh_cut_command_line(words->str, words->len);
    g_ptr_array_set_size(process->argv, 0);
    for (char *word = words->str; word < end; word = wh_word_after(word))
        g_ptr_array_add(process->argv, (void *)wh_intern(process->recording, word));
}

/* Other locks are named after the program's code, but a file's lock after its path. */
static bool is_named_by_path(const struct wh_resource *resource)
{
    return resource->kind == WH_KIND_FILE_LOCK &&
           !g_regex_match_simple("^(sys\\.std(out|err)|<stdin>|descriptor \\d+)$", resource->name,
                                 G_REGEX_RAW, 0);
}

void wh_withhold_secrets(struct wh_ledger *ledger)
{
    struct wh_recording *recording = ledger->process.recording;
    if (recording->options.verbatim)
        return;
    cut_command_line(&ledger->process);
    WH_EACH_VALUE (struct wh_resource, family, ledger->families) {
        if (is_named_by_path(family))
            family->name = wh_intern(recording, "");
    }
}
