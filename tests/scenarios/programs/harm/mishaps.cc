/* Initialisers and sleeps that end badly. Each function returns what a program would see. */
#include <atomic>
#include <cerrno>
#include <ctime>
#include <linux/futex.h>
#include <mutex>
#include <semaphore.h>
#include <sys/syscall.h>
#include <thread>
#include <unistd.h>
#include <vector>

namespace
{

std::atomic<int> tries;
sem_t semaphore;

int fail_twice()
{
    usleep(5000);
    if (++tries < 3)
        throw tries.load();
    return tries;
}

/* The tries in hundreds, and the exceptions caught. */
int race(void (*initialise)())
{
    std::atomic<int> caught{0};
    std::vector<std::thread> threads(6);
    tries = 0;
    for (std::thread &thread : threads) {
        thread = std::thread([&] {
            try {
                initialise();
            } catch (int) {
                caught++;
            }
        });
    }
    for (std::thread &thread : threads)
        thread.join();
    return 100 * tries + caught;
}

void cancel_in(void *(*routine)(void *))
{
    pthread_t thread;
    pthread_create(&thread, nullptr, routine, nullptr);
    usleep(30000);
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
}

void *initialise_slowly(void *is_brief)
{
    static std::once_flag flag;
    std::call_once(flag, [&] { [[maybe_unused]] static int value = is_brief ? ++tries : pause(); });
    return nullptr;
}

} // namespace

extern "C" int throw_in_a_static()
{
    return race([] { [[maybe_unused]] static int value = fail_twice(); });
}

extern "C" int throw_in_a_once()
{
    static std::once_flag flag;
    return race([] { std::call_once(flag, fail_twice); });
}

extern "C" int cancel_in_both()
{
    tries = 0;
    cancel_in(initialise_slowly);
    initialise_slowly(&tries);
    return tries;
}

extern "C" int fail_at_a_futex()
{
    int word = 0, seen = 0;
    timespec moment = {0, 1000};
    for (auto [address, value] : {std::pair{&word, 0}, {&word, 1}, {nullptr, 0}})
        if (syscall(SYS_futex, address, FUTEX_WAIT_PRIVATE, value, &moment) == -1)
            seen = 1000 * seen + errno;
    return seen;
}

/* A post that finds nobody must not be taken for one to the thread that was cancelled. */
extern "C" int sleep_after_a_cancelled_sleep()
{
    sem_init(&semaphore, 0, 0);
    cancel_in([](void *) -> void * { return sem_wait(&semaphore), nullptr; });
    sem_post(&semaphore);
    sem_wait(&semaphore);
    std::thread poster([] {
        pthread_setname_np(pthread_self(), "poster");
        usleep(100000);
        sem_post(&semaphore);
    });
    int status = sem_wait(&semaphore);
    poster.join();
    return status;
}

extern "C" int close_a_locked_pipe()
{
    int ends[2];
    return pipe(ends) || lockf(ends[1], F_LOCK, 0) || close(ends[1]) || close(ends[0]);
}

/* As if setenv() had just freed it, for as long as it takes the tracer to look at this thread. */
extern "C" int compute_with_no_environment()
{
    char **environment = environ;
    environ = reinterpret_cast<char **>(8);
    for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
        for (int i = 0; i < 100000; i++)
            tries++;
    environ = environment;
    return 0;
}
