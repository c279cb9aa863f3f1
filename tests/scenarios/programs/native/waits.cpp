/* Initialisers and futexes, for waits.py. Each function runs `work` as its holder. */
#include <atomic>
#include <future>
#include <linux/futex.h>
#include <mutex>
#include <stdexcept>
#include <sys/syscall.h>
#include <unistd.h>

using work_t = void (*)();

extern "C" int guarded(work_t work)
{
    static const int value = (work(), 7);
    return value;
}

extern "C" void once(work_t work)
{
    static std::once_flag flag;
    std::call_once(flag, work);
}

/* A mutex as Rust's is: 0 if it is free, 1 if it is taken, and 2 if there may be waiters. */
static void lock(std::atomic<int> &word, work_t work)
{
    int free = 0;
    if (!word.compare_exchange_strong(free, 1))
        while (word.exchange(2))
            syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 2, nullptr);
    work();
    if (word.exchange(0) == 2)
        syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
}

extern "C" void futex(work_t work)
{
    static std::atomic<int> word;
    lock(word, work);
}

/* It has the symbol that Rust gives to demo::TABLE. */
std::atomic<int> table __asm__("_RNvCs1a2b_4demo5TABLE");

extern "C" void again(work_t work)
{
    lock(table, work);
}

/* A condition as Rust's is, whose counter has come to a mutex's value. */
extern "C" void counted(work_t work)
{
    static std::atomic<int> calls, counter;
    if (calls++ % 2) {
        syscall(SYS_futex, &counter, FUTEX_WAIT_PRIVATE, 2, nullptr);
        return;
    }
    counter = 2;
    work();
    counter++;
    syscall(SYS_futex, &counter, FUTEX_WAKE_PRIVATE, 1);
}

extern "C" void inheriting(work_t work)
{
    static int word;
    syscall(SYS_futex, &word, FUTEX_LOCK_PI_PRIVATE, 0, nullptr);
    work();
    syscall(SYS_futex, &word, FUTEX_UNLOCK_PI_PRIVATE);
}

/* The first caller keeps the promise, and the second waits for that. */
extern "C" void promised(work_t work)
{
    static std::promise<void> promise;
    static std::atomic<bool> is_begun;
    if (is_begun.exchange(true))
        return promise.get_future().wait();
    work();
    promise.set_value();
}

/* Two initialisers each throw once, and are run again. Returns how often that was caught. */
extern "C" int throwing()
{
    static std::once_flag flag;
    int runs = 0, caught = 0;
    auto initialise = [&] { return runs++ % 2 ? 1 : throw std::runtime_error("not yet"); };
    for (int turn = 0; turn < 4; turn++) {
        try {
            [[maybe_unused]] static const int value = initialise();
            std::call_once(flag, initialise);
        } catch (const std::runtime_error &) {
            caught++;
        }
    }
    return runs == 4 ? caught : -1;
}
