"""A bare greenlet waits before the main one has ever switched to the hub."""

import gevent
import gevent.event
import greenlet

main, event = greenlet.getcurrent(), gevent.event.Event()


def wait():
    event.wait()
    print("woken")
    main.switch()


def sleep_at_depth(depth):
    return list(map(sleep_at_depth, [depth - 1])) if depth else gevent.sleep(0.001)


gevent.get_hub().loop.run_callback(main.switch)
waiter = greenlet.greenlet(wait)
waiter.switch()
for depth in range(20):  # over the C stack that the waiter has left
    sleep_at_depth(depth)
event.set()
gevent.get_hub().switch()
