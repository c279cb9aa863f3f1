#include "analysis/progress.h"
#include "cli/commands.h"
#include "cli/companion.h"
#include "cli/complete.h"
#include "cli/message.h"
#include "cli/options.h"

#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

static void print_help(FILE *to)
{
    fputs("whoheld shows who waited in a threaded Python program, for what, and who held it.\n"
          "\nUsage:\n  whoheld COMMAND [OPTION...]\n\nCommands:\n",
          to);
    WH_EACH_COMMAND (command)
        fprintf(to, "  %-10s %s\n", command->name, command->brief);
    fputs("\nExamples:\n"
          "  whoheld run python app.py\n"
          "  whoheld run -o trace --timeout 30 gunicorn --threads 8 app:app\n"
          "  whoheld record --pid 4242 --duration 10\n"
          "  whoheld report trace --json\n"
          "  whoheld functions trace --thread worker-1\n"
          "\n'whoheld COMMAND --help' lists a command's options; 'whoheld --version' prints "
          "the version.\n",
          to);
}

/* Keeps whoheld's own files off a closed stdin, stdout or stderr. A program finds them closed. */
static void reserve_standard_descriptors(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDONLY | O_CLOEXEC);
    }
}

static int start(const struct wh_command *command, int argc, char **argv)
{
    g_autofree char *name = g_strconcat("whoheld ", command->name, NULL);
    g_set_prgname(name);
    char **operands = wh_parse_options(command, argc, argv);
    if (!operands)
        return WH_EXIT_USAGE;
    if (command->takes == WH_TAKES_TRACES || command->takes == WH_TAKES_FILES)
        wh_progress_begin();
    int status = command->main(operands);
    wh_progress_end();
    return status;
}

int main(int argc, char **argv)
{
    reserve_standard_descriptors();
    /* Only the character set: numbers and messages are the same everywhere. */
    setlocale(LC_CTYPE, "");
    g_set_prgname("whoheld");
    if (argc < 2) {
        print_help(stderr);
        return WH_EXIT_USAGE;
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1])) {
        const struct wh_command *topic = argc > 2 ? wh_command_named(argv[2]) : NULL;
        if (topic)
            return start(topic, 2, (char *[]){argv[2], "--help", NULL});
        print_help(stdout);
        return 0;
    }
    if (g_str_equal(argv[1], "--version")) {
        puts("whoheld " WHOHELD_VERSION);
        return 0;
    }
    if (g_str_equal(argv[1], WH_COMPLETE_COMMAND)) {
        wh_complete(argv + 2, argc - 2);
        return 0;
    }
    if (g_str_equal(argv[1], WH_COMPANION_COMMAND))
        return wh_companion();
    const struct wh_command *command = wh_command_named(argv[1]);
    if (command)
        return start(command, argc - 1, argv + 1);
    return wh_usage_error("'%s' is not a whoheld command. To trace a program: whoheld run %s ...",
                          argv[1], argv[1][0] == '-' ? "python app.py" : argv[1]);
}
