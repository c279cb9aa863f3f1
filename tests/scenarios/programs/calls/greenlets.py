"""Ten calls of one function are open at once, in one thread."""

import greenlet

main = greenlet.getcurrent()


def handle():
    main.switch()


handlers = [greenlet.greenlet(handle) for _ in range(10)]
for handler in handlers * 2:
    handler.switch()
