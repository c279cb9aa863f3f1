#include "cli/commands.h"
#include "cli/options.h"

#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct command {
    const char *name;
    int (*main)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"run", wh_command_run, "Run a command, record it, and report"},
    {"record", wh_command_record, "Record a process that is already running"},
    {"snapshot", wh_command_snapshot, "Write out what a flight recorder holds"},
    {"report", wh_command_report, "Report on recorded traces"},
    {"functions", wh_command_functions, "List the functions in which the time went"},
    {"export", wh_command_export, "Write a trace in a format that other tools open"},
    {"diff", wh_command_diff, "Compare two traces, or saved reports"},
    {"doctor", wh_command_doctor, "Check that recording works here"},
};

static void print_help(FILE *to)
{
    fputs("whoheld shows who waited in a threaded Python program, for what, and who held it.\n"
          "\nUsage:\n  whoheld COMMAND [OPTION...]\n\nCommands:\n",
          to);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(to, "  %-10s %s\n", commands[i].name, commands[i].summary);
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
        print_help(stdout);
        return 0;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("whoheld " WHOHELD_VERSION);
        return 0;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (strcmp(argv[1], commands[i].name) == 0) {
            g_autofree char *name = g_strconcat("whoheld ", argv[1], NULL);
            g_set_prgname(name);
            return commands[i].main(argc - 1, argv + 1);
        }
    }
    return wh_usage_error("'%s' is not a whoheld command. To trace a program: whoheld run %s ...",
                          argv[1], argv[1][0] == '-' ? "python app.py" : argv[1]);
}
