#include "cli/process/program.h"

#include "cli/clock.h"
#include "cli/process/self.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void wh_program_hold_signals(struct wh_program *program)
{
    /* A fault of whoheld's own still kills it: the kernel overrides the mask. */
    sigfillset(&program->held);
    sigprocmask(SIG_BLOCK, &program->held, &program->original_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &program->original_sigchld);
}

int wh_program_start(struct wh_program *program, char **command, char **environment)
{
    int failure[2];
    if (pipe2(failure, O_CLOEXEC) != 0)
        return errno;
    program->pid = fork();
    if (program->pid == 0) {
        sigaction(SIGCHLD, &program->original_sigchld, NULL);
        sigprocmask(SIG_SETMASK, &program->original_mask, NULL);
        execvpe(command[0], command, environment);
        _exit(write(failure[1], &errno, sizeof errno) < 0);
    }
    int error = program->pid < 0 ? errno : 0;
    close(failure[1]);
    if (read(failure[0], &error, sizeof error) > 0)
        waitpid(program->pid, NULL, 0);
    close(failure[0]);
    if (error)
        return error;
    wh_self_let_go_of_descriptors();
    /* It starts second, so that signals from before the program's time are passed on. */
    wh_witness_start(&program->witness);
    return 0;
}

static void reap(struct wh_program *program)
{
    /* Any child: as a container's first process, whoheld inherits the orphans. */
    int status = 0;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
        if (child != program->pid)
            continue;
        program->stopped = WIFSTOPPED(status);
        program->ended = WIFEXITED(status) || WIFSIGNALED(status);
        program->status = status;
    }
}

static void pass_on(struct wh_program *program, const siginfo_t *info)
{
    int number = info->si_signo;
    if (info->si_code == SI_USER && info->si_pid == getpid())
        return; /* such as SIGPIPE, from whoheld's own writes */
    bool reached_it =
        wh_witness_saw(&program->witness, number) && getpgid(program->pid) == getpgrp();
    /* The witness can be left with an old SIGCONT: a stop signal to whoheld cancels only its own.
     */
    if (number == SIGCONT && program->stopped)
        reached_it = false;
    if (!reached_it && info->si_code == SI_QUEUE)
        sigqueue(program->pid, number, info->si_value);
    else if (!reached_it)
        kill(program->pid, number);

    if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU)
        program->stop_requested = true;
    else if (number == SIGCONT)
        program->stop_requested = false;
}

void wh_program_wait(struct wh_program *program, gint64 deadline)
{
    do {
        int ms = wh_ms_until(deadline);
        struct timespec left = {.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000L};
        siginfo_t info;
        int number = sigtimedwait(&program->held, &info, &left);
        reap(program);
        if (number > 0 && number != SIGCHLD && !program->ended)
            pass_on(program, &info);
        /* A shell sees its job stop only when whoheld does. */
        if (program->stopped && program->stop_requested) {
            raise(SIGSTOP);
            program->stop_requested = false;
        }
    } while (!program->ended && wh_ms_until(deadline) > 0);
}

void wh_program_release_signals(struct wh_program *program)
{
    wh_witness_stop(&program->witness);
    while (sigtimedwait(&program->held, NULL, &(struct timespec){0}) > 0)
        continue; /* they were meant for the program */
    /* Ctrl-C can end a long report; a closed stderr or a late signal must not cost the status. */
    sigset_t from_the_user;
    sigemptyset(&from_the_user);
    static const int numbers[] = {SIGINT, SIGTERM, SIGQUIT, SIGTSTP};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        sigaddset(&from_the_user, numbers[i]);
    sigprocmask(SIG_UNBLOCK, &from_the_user, NULL);
}

int wh_program_mirror_ending(const struct wh_program *program)
{
    if (!WIFSIGNALED(program->status))
        return WEXITSTATUS(program->status);
    /* A core of whoheld's would overwrite the program's. */
    prctl(PR_SET_DUMPABLE, 0);
    int number = WTERMSIG(program->status);
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    raise(number);
    return 128 + number; /* a container's first process cannot kill itself */
}
