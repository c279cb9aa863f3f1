"""One wait of each sort, which the thread "NAME-waker" ends from its function let_go()."""

import ctypes
import queue
import threading
import time
from functools import partial

libc = ctypes.CDLL(None)


def let_go(act):
    act()


def meet(name, wait, act, prepare=int):
    def wake():
        prepare()
        waiter.start()
        while not began:
            time.sleep(0.01)
        time.sleep(0.15)
        let_go(act)

    began = []
    waiter = threading.Thread(target=lambda: (began.append(True), wait()), name=name)
    threading.Thread(target=wake, name=f"{name}-waker").start()


def contend(name, take, give):
    meet(name, lambda: (take(), give()), give, take)


def memory():
    return ctypes.create_string_buffer(64)


def meet_on_condition(name, take, wait, give, signal):
    mutex, changed = memory(), memory()
    meet(name, lambda: (take(mutex), wait(changed, mutex), give(mutex)), partial(signal, changed))


for name, lock in (("Lock", threading.Lock()), ("RLock", threading.RLock())):
    contend(name, lock.acquire, lock.release)
for name, take, give in (
    ("mutex", libc.pthread_mutex_lock, libc.pthread_mutex_unlock),
    ("rwlock", libc.pthread_rwlock_wrlock, libc.pthread_rwlock_unlock),
    ("mtx_t", libc.mtx_lock, libc.mtx_unlock),
):
    lock = memory()
    contend(name, partial(take, lock), partial(give, lock))
pthread = (libc.pthread_mutex_lock, libc.pthread_cond_wait, libc.pthread_mutex_unlock)
meet_on_condition("signal", *pthread, libc.pthread_cond_signal)
meet_on_condition("broadcast", *pthread, libc.pthread_cond_broadcast)
meet_on_condition("cnd_t", libc.mtx_lock, libc.cnd_wait, libc.mtx_unlock, libc.cnd_signal)
semaphore, event, inbox = memory(), threading.Event(), queue.SimpleQueue()
meet("sem_t", partial(libc.sem_wait, semaphore), partial(libc.sem_post, semaphore))
meet("Event", event.wait, event.set)
meet("SimpleQueue", inbox.get, partial(inbox.put, 1))
print("{}")
