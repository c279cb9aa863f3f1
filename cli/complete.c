#include "cli/complete.h"

#include "cli/commands.h"

#include <stdio.h>
#include <string.h>

/* By what --help calls the value. */
static const char *const kinds_of_value[][2] = {
    {"DIR", "folders"},
    {"FILE", "files"},
    {"PATH", "files"},
    {"PID", "pids"},
};

static const char *const kinds_of_operand[] = {
    [WH_TAKES_TRACES] = "folders",
    [WH_TAKES_FILES] = "files",
    [WH_TAKES_PROGRAM] = "programs",
};

/* The option that `word` names, as "-o", "--output" or "--output=x", if it takes a value. */
static const GOptionEntry *option_with_value(const struct wh_command *command, const char *word)
{
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    WH_EACH_OPTION (option, command) {
        const char short_form[] = {'-', option->short_name, '\0'};
        if ((g_str_has_prefix(name, "--") && g_str_equal(name + 2, option->long_name)) ||
            (option->short_name && g_str_equal(name, short_form)))
            return option->arg_description ? option : NULL;
    }
    return NULL;
}

static void offer_commands(const char *typed)
{
    puts("words");
    if (*typed == '-')
        puts("--help\tList the commands\n--version\tPrint the version");
    WH_EACH_COMMAND (command)
        printf("%s\t%s\n", command->name, command->brief);
}

static void offer_options(const struct wh_command *command)
{
    puts("words\n--help\tList the options");
    WH_EACH_OPTION (option, command) {
        printf("--%s\t%s\n", option->long_name, option->description);
        if (option->short_name)
            printf("-%c\t%s\n", option->short_name, option->description);
    }
}

static void offer_values(const struct wh_command *command, const GOptionEntry *option,
                         const char *typed)
{
    g_autoptr(GArray) choices = wh_choices_of(command, option);
    const char *kind = choices->len ? "words" : "nothing";
    for (size_t i = 0; i < G_N_ELEMENTS(kinds_of_value); i++) {
        if (g_str_equal(option->arg_description, kinds_of_value[i][0]))
            kind = kinds_of_value[i][1];
    }
    puts(kind);
    const char *comma = strchr(option->arg_description, ',') ? strrchr(typed, ',') : NULL;
    int kept = comma ? (int)(comma + 1 - typed) : 0;
    for (const struct wh_choice *choice = (const void *)choices->data; choice->name; choice++)
        printf("%.*s%s\t%s\n", kept, typed, choice->name, choice->summary ?: "");
}

static void complete_arguments(const struct wh_command *command, char **words, int last)
{
    const GOptionEntry *awaited = NULL;
    bool options_ended = false;
    for (int i = 1; i <= last; i++) {
        const char *word = words[i];
        bool is_option = !options_ended && *word == '-';
        if (awaited) {
            if (i == last)
                offer_values(command, awaited, word);
            awaited = NULL;
        } else if (!is_option && command->takes == WH_TAKES_COMMAND) {
            printf("command %d\n", i + 1);
            return;
        } else if (i < last) {
            options_ended |= g_str_equal(word, "--");
            awaited = is_option && !strchr(word, '=') ? option_with_value(command, word) : NULL;
        } else if (is_option && strchr(word, '=') && option_with_value(command, word)) {
            offer_values(command, option_with_value(command, word), strchr(word, '=') + 1);
        } else if (is_option || command->takes == WH_TAKES_NOTHING) {
            offer_options(command);
        } else {
            puts(kinds_of_operand[command->takes]);
        }
    }
}

void wh_complete(char **words, int count)
{
    const struct wh_command *command = count > 1 ? wh_command_named(words[0]) : NULL;
    if (command)
        complete_arguments(command, words, count - 1);
    else if (count == 1 || (count == 2 && g_str_equal(words[0], "help")))
        offer_commands(words[count - 1]);
    else
        puts("nothing");
}
