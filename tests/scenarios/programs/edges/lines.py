"""Makes locks under awkward code, and prints the stack that Python itself gives for each."""

import asyncio
import json
import sys
import threading

stacks = {}


def mark(*_):
    """The lock is made in a file of its own, so that it gets a row of its own."""
    file, frame = f"<mark {len(stacks)}>", sys._getframe(1)
    stacks[file] = [
        [each.f_code.co_filename, each.f_code.co_name, each.f_lineno]
        for each in (frame, frame.f_back)
    ]
    exec(compile("with Lock(): pass", file, "exec"), {"Lock": threading.Lock})
    return Marker()


class Marker:
    __enter__ = __exit__ = __add__ = __call__ = method = mark


def calls_over_many_lines():
    mark(
        mark(),
        [mark() for _ in range(1)],
        mark(
            1,
        ),
    ).method(
        2,
    )
    with mark() + 1:
        pass


def generator():
    mark()
    try:
        yield mark()
        yield from (mark() for _ in range(1))
    finally:
        mark()


async def coroutine():
    await asyncio.sleep(0)
    mark()


def handlers():
    try:
        raise ValueError(mark())
    except ValueError:
        mark()
    finally:
        mark()

    @mark()
    class Decorated:
        mark()


def once_specialised():
    for turn in range(5000):
        if turn % 2499 == 0:
            mark()


def execute(source, file):
    exec(compile(source, file, "exec"), {"mark": mark})


calls_over_many_lines()
list(generator())
asyncio.run(coroutine())
handlers()
once_specialised()
for gap in ("\n" * lines for lines in (1, 127, 128, 255, 256, 5000, 70_000)):
    execute(f"for _ in mark(), mark():{gap} mark({gap}mark({gap}),{gap}){gap}mark()", "<jumps>")
execute("x = 1\n" * 20_000 + "mark()\n" + "x = x + 1; " * 500 + "mark()\nmark()", "<long>")
for name, file in [("größe", "café.py"), ("追跡", "追 跡.py"), ("𠮷", "🔒.py")]:
    execute(f"def {name}():\n mark()\n\n{name}()", file)
print(json.dumps(stacks))
