#include "cli/process/self.h"

#include "outside/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

void wh_self_rename(const char *name)
{
    prctl(PR_SET_NAME, name);
    gsize length = 0;
    g_autofree char *arguments = wh_proc_file(getpid(), "cmdline", &length, NULL);
    if (arguments && strcmp(arguments, program_invocation_name) == 0) {
        memset(program_invocation_name, 0, length);
        g_strlcpy(program_invocation_name, name, length);
    }
}

void wh_self_let_go_of_descriptors(void)
{
    g_autoptr(GDir) open_ones = g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name; open_ones && (name = g_dir_read_name(open_ones));) {
        int descriptor = (int)g_ascii_strtoll(name, NULL, 10);
        /* whoheld's own are all closed on exec, as none that it inherited can be. */
        if (descriptor > STDERR_FILENO && !(fcntl(descriptor, F_GETFD) & FD_CLOEXEC))
            close(descriptor);
    }
    int null = open("/dev/null", O_RDWR);
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    if (null > STDERR_FILENO)
        close(null);
}
