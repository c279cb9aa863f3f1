"""The libraries export their hooks and nothing else: any other name could displace a program's."""

import subprocess

import pytest

HOOKS = """
    pthread_mutex_init pthread_mutex_destroy pthread_mutex_lock pthread_mutex_trylock
    pthread_mutex_timedlock pthread_mutex_clocklock pthread_mutex_unlock
    pthread_rwlock_init pthread_rwlock_destroy pthread_rwlock_unlock
    pthread_rwlock_rdlock pthread_rwlock_tryrdlock pthread_rwlock_timedrdlock
    pthread_rwlock_clockrdlock pthread_rwlock_wrlock pthread_rwlock_trywrlock
    pthread_rwlock_timedwrlock pthread_rwlock_clockwrlock
    pthread_cond_init pthread_cond_destroy pthread_cond_signal pthread_cond_broadcast
    pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait
    mtx_init mtx_destroy mtx_lock mtx_trylock mtx_timedlock mtx_unlock
    cnd_signal cnd_broadcast cnd_wait cnd_timedwait
    call_once pthread_once __cxa_guard_acquire __cxa_guard_release __cxa_guard_abort
    flock fcntl fcntl64 lockf lockf64 close usleep sleep nanosleep clock_nanosleep select
    pselect poll ppoll __poll_chk __ppoll_chk epoll_wait epoll_pwait epoll_pwait2
    accept accept4
    sem_wait sem_timedwait sem_clockwait sem_post sched_yield pthread_create pthread_join
    fopen fopen64 _exit _Exit execve execv execvp execvpe execl execle execlp fexecve execveat
    posix_spawn posix_spawnp setuid seteuid setreuid setresuid setgid setegid setregid setresgid
    setgroups initgroups capset prctl unshare setns syscall dlsym __asan_default_options
    getrlimit getrlimit64 setrlimit setrlimit64 prlimit prlimit64
"""
EXPORTS = {
    "libwhoheld.so": HOOKS,
    "libwhoheld-probes.so": "whoheld_provider",
    "libwhoheld-consumerd.so": "usleep",
}


def test_every_library_is_listed(build):
    assert {path.name for path in (build / "lib").glob("*.so*")} == set(EXPORTS)


@pytest.mark.parametrize("library", EXPORTS)
def test_exports(build, library):
    """nm adds a symbol's version to its name. A hook has none, so that it stands for them all."""
    command = ["nm", "--dynamic", "--defined-only", "--just-symbols", build / "lib" / library]
    exported = subprocess.check_output(command, text=True)
    assert set(exported.split()) == set(EXPORTS[library].split())
