/* Why the kernel does not let whoheld read a process, and what to do about it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct wh_standing {
    pid_t pid;
    int error; /* the errno of the refusal */
    uid_t own_user, its_user;
    bool has_same_ids;   /* all of its user and group ids are whoheld's own */
    bool may_trace;      /* whoheld has CAP_SYS_PTRACE */
    bool may_read_files; /* and CAP_DAC_READ_SEARCH or CAP_DAC_OVERRIDE */
    bool is_dumpable;
    bool has_more_rights; /* capabilities that whoheld lacks */
    int yama;             /* ptrace_scope; 0 where there is none */
};

struct wh_standing wh_standing_of(pid_t pid, int error);
char *wh_explain_denial(const struct wh_standing *standing);
