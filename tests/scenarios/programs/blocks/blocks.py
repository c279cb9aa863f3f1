"""Records blocks of itself, and prints what their reports said."""

import asyncio
import json
import os
import signal
import sys
import threading
import time

import whoheld

lock = threading.Lock()


def keep(taken, seconds):
    with lock:
        taken.set()
        time.sleep(seconds)  # KEEPS


def contend(seconds):
    taken = threading.Event()
    keeper = threading.Thread(target=keep, args=(taken, seconds), name="keeper")
    keeper.start()
    taken.wait()
    start = time.monotonic_ns()
    with lock:
        waited = time.monotonic_ns() - start
    keeper.join()
    return waited


def has_children():
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


def contention():
    contend(0.12)  # before the block, so not in its report
    with whoheld.recording() as block:
        start = time.monotonic_ns()
        waited = contend(0.25)
        children = has_children()
        lasted = time.monotonic_ns() - start
    report = block.report
    (finding,) = block.findings
    return {
        "exact": block.exact,
        "waited": waited,
        "lasted": lasted,
        "children": children,
        "duration_ns": report.duration_ns,
        "notices": [it.kind for it in report.notices],
        "kind": finding.kind,
        "cost_ns": finding.cost_ns,
        "culprit": [finding.culprits[0].thread, finding.culprits[0].frame.source],
        "victim": finding.victims[0].thread,
        "text": finding.summary[:30] in str(report) and finding.summary[:30] in str(finding),
        "page": report.page[:15],
        "places": [it.frame.file for it in report.unexplained.places if it.frame],
    }


def exception():
    try:
        with whoheld.recording(sys.argv[1], page=False) as block:
            raise KeyError("mine")
    except KeyError as error:
        return [error.args[0], len(block.findings), block.report.page]


def interrupt():
    """The main thread is half of the cycle, so the interrupt undoes it."""
    other = threading.Lock()
    both = threading.Barrier(2)

    def cross():
        with other:
            both.wait()
            with lock:
                pass

    signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with whoheld.recording(page=False) as block:
            threading.Thread(target=cross, name="crosser").start()
            with lock:
                both.wait()
                signal.setitimer(signal.ITIMER_REAL, 0.8)
                with other:
                    pass
    except KeyboardInterrupt:
        return [[it.kind, sorted(edge.thread for edge in it.edges)] for it in block.findings[:1]]


def on_a_loop():
    """What whoheld itself takes of a loop, in another recording, is no finding."""

    async def tick():
        while True:
            await asyncio.sleep(0.005)

    async def main():
        ticker = asyncio.create_task(tick())
        await asyncio.sleep(0.05)
        with whoheld.recording():
            await asyncio.sleep(0.05)
        await asyncio.sleep(0.05)
        ticker.cancel()

    with whoheld.recording(page=False) as outer:
        asyncio.run(main())
    return [it.kind for it in outer.findings] + [
        it.kind for it in outer.report.notices if outer.exact
    ]


def misuse():
    messages = []
    block = whoheld.recording(sys.argv[1])
    for attempt in (lambda: block.report, block.__enter__):
        try:
            attempt()
        except whoheld.RecordingError as error:
            messages.append(str(error))
    return messages


steps = (contention, exception, interrupt, on_a_loop, misuse)
chosen = [step for step in steps if step.__name__ in sys.argv[2:] or not sys.argv[2:]]
print(json.dumps({step.__name__: step() for step in chosen}))
