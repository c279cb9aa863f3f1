"""Symptom: a 10 ms asyncio heartbeat misses beats though the work is in a thread.

Diagnosis: the GIL. "matcher" holds it without a break for each of 3 regex calls
at scan() (0.1-0.4 s each, machine dependent; see match_s). Victim "event-loop"
waits for the GIL for about the same time on waking in heartbeat().
Wrong answers: a blocking callback in the loop; the line after the match, which is
where the matcher finally gives the GIL up. No symptom on free-threaded builds.
"""

import asyncio
import re
import time

from stage import Thread, tell

now = time.perf_counter
PATTERN = re.compile(r"(?:\d+,?)+;")
match_s, late_s = [], []


def scan():
    for _ in range(3):
        time.sleep(0.1)
        start = now()
        PATTERN.match("7" * 21)  # CULPRIT: backtracks in C
        match_s.append(round(now() - start, 3))


async def heartbeat():
    matcher = Thread(target=scan, name="matcher")
    matcher.start()
    while matcher.is_alive():
        start = now()
        await asyncio.sleep(0.01)  # VICTIM
        late_s.append(round(now() - start - 0.01, 3))


loop_thread = Thread(target=lambda: asyncio.run(heartbeat()), name="event-loop")
loop_thread.start()
loop_thread.join()
tell({"match_s": match_s, "worst_late_s": sorted(late_s)[-4:], "beats": len(late_s)})
