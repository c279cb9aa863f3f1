"""Writes CTF as LTTng does, for recordings that are too long or too exact to be made.

Thread "holder" has "the_lock" for 60% of the time, and each waiter waits for it for 40%. Each
sleeper waits for "never" throughout, and is `still` but in full keyframes.
"""

from __future__ import annotations

import heapq
import itertools
import struct
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

Packet = tuple[int, int, bytes]  # Its start, end and events.

MS = 1_000_000
BOOT_NS = 1_000_000 * MS  # The clock when a recording starts.
CPUS = 2
PACKET_BYTES = 256 * 1024
FLUSH_NS = 1000 * MS
LOCK, EVENT = 2, 15
WAIT, LOCK_WAIT, SYNC_WAIT = 3, 2, 4

# Only these fields are written, since a reader takes the others as 0. Text comes last.
EVENTS = {
    "keyframe": "I:format I:number Q:time_ns B:full B:fresh",
    "keyframe_end": "I:number Q:time_ns B:reason",
    "process": "Q:start_ns I:sample_hz s:python",
    "function": "I:function s:name",
    "frame": "I:stack I:function I:line",
    "resource": "I:resource B:kind Q:instances s:name",
    "thread": "I:thread I:tid s:name",
    "thread_totals": "I:thread Q:start_ns Q:end_ns Q:lock_wait_ns Q:sync_wait_ns Q:blocked_ns",
    "usage": "I:thread I:resource B:op Q:acquisitions Q:contentions Q:wait_ns Q:held_ns",
    "open_wait": "I:thread I:resource I:instance B:op B:state Q:start_ns",
    "still": "I:first_thread I:threads Q:end_ns",
    "blame": "I:resource I:holder I:waiter I:stack Q:count Q:time_ns",
    "sample": "I:thread I:stack B:state Q:count Q:time_ns",
    "wait": "I:thread I:resource I:instance B:state Q:start_ns Q:duration_ns I:stack",
    "hold": "I:thread I:resource I:instance Q:start_ns Q:duration_ns I:stack",
}
FIELDS = {
    name: [field.split(":") for field in f"I:pid I:process Q:seq {fields}".split()]
    for name, fields in EVENTS.items()
}
LAYOUTS = {
    name: (number, struct.Struct("<HQ" + "".join(code for code, _ in fields if code != "s")).pack)
    for number, (name, fields) in enumerate(FIELDS.items())
}
PACKET_HEADER = struct.Struct("<I16sIQQQQQQQI")
METADATA = """/* CTF 1.8 */
typealias integer { size = 8; align = 8; signed = false; } := B;
typealias integer { size = 16; align = 8; signed = false; } := H;
typealias integer { size = 32; align = 8; signed = false; } := I;
typealias integer { size = 64; align = 8; signed = false; } := Q;
trace {
    major = 1; minor = 8; uuid = "%s"; byte_order = le;
    packet.header := struct { I magic; B uuid[16]; I stream_id; Q stream_instance_id; };
};
clock { name = monotonic; freq = 1000000000; offset = %d; };
typealias integer { size = 64; align = 8; signed = false; map = clock.monotonic.value; } := T;
stream {
    id = 0;
    event.header := struct { H id; T timestamp; };
    packet.context := struct {
        T timestamp_begin; T timestamp_end; Q content_size; Q packet_size; Q packet_seq_num;
        Q events_discarded; I cpu_id;
    };
};
"""


@dataclass
class Process:
    pid: int
    moments_ms: Sequence[int]  # Of its keyframes.
    waiters: int = 2
    sleepers: int = 0
    full_every_ms: int = 1000
    exits: bool = True
    put_off_ms: Sequence[int] = ()  # Those of the moments whose keyframes have no body.
    lost_ms: Sequence[int] = ()  # Those whose keyframes never reach the trace.
    blames_late: bool = False  # Only in full keyframes, as if the holder were unknown till then.
    seq: int = 0

    def event(self, name: str, at_ns: int, *values: int, text: str = "") -> bytes:
        number, pack = LAYOUTS[name]
        self.seq += 1
        data = pack(number, at_ns, self.pid, self.pid, self.seq - 1, *values)
        return data + text.encode() + b"\0" if text else data

    def definitions(self, now: int, born: int) -> Iterator[bytes]:
        yield self.event("process", now, born, 100, text="3.13.0")
        yield self.event("function", now, 1, text="work")
        yield self.event("frame", now, 2, 1, 12)
        yield self.event("resource", now, 1, LOCK, 1, text="the_lock")
        yield self.event("resource", now, 2, EVENT, 1, text="never")
        names = ["holder", *(f"waiter-{n}" for n in range(self.waiters))]
        names += [f"sleeper-{n}" for n in range(self.sleepers)]
        for thread, name in enumerate(names, 1):
            yield self.event("thread", now, thread, thread, text=name)

    def body(self, now: int, born: int, before: int, full: bool) -> Iterator[bytes]:
        event, life, step = self.event, now - born, now - before
        uses, waited, lately = life // MS, life * 2 // 5, step * 2 // 5
        blamed = full * self.full_every_ms * MS * 2 // 5 if self.blames_late else lately
        yield event("thread_totals", now, 1, born, now, 0, 0, life)
        yield event("usage", now, 1, 1, 0, uses, 0, 0, life - waited)
        first_sleeper = 2 + self.waiters
        for thread in range(2, first_sleeper):
            yield event("thread_totals", now, thread, born, now, waited, 0, life - waited)
            yield event("usage", now, thread, 1, 0, uses, uses, waited, 0)
            if blamed:
                yield event("blame", now, 1, 1, thread, 2, 1, blamed)
            yield event("sample", now, thread, 2, LOCK_WAIT, 1, lately)
            yield event("wait", now, thread, 1, 1, LOCK_WAIT, now - lately, lately, 2)
        for thread in range(first_sleeper, first_sleeper + self.sleepers) if full else ():
            yield event("thread_totals", now, thread, born, now, 0, life, 0)
            yield event("usage", now, thread, 2, WAIT, 0, 1, life, 0)
            yield event("open_wait", now, thread, 2, 1, WAIT, SYNC_WAIT, born)
        if self.sleepers and not full:
            yield event("still", now, first_sleeper, self.sleepers, now)

    def keyframes(self) -> Iterator[tuple[int, bytes]]:
        self.seq = number = 0
        born = before = full_due = BOOT_NS + self.moments_ms[0] * MS
        for at_ms in self.moments_ms:
            now = BOOT_NS + at_ms * MS
            is_put_off = at_ms in self.put_off_ms
            full = now >= full_due and not is_put_off
            events = [self.event("keyframe", now, 1, number, now, full, now == born)]
            if full:
                events += self.definitions(now, born)
                full_due = now + self.full_every_ms * MS
            if not is_put_off:
                events += self.body(now, born, before, full)
                exits = self.exits and at_ms == self.moments_ms[-1]
                events.append(self.event("keyframe_end", now, number, now, exits))
                before, number = now, number + 1
            if at_ms not in self.lost_ms:
                yield now, b"".join(events)


def metadata(name: uuid.UUID, offset_ns: int) -> str:
    text = METADATA % (name, offset_ns)
    for number, (event, fields) in enumerate(FIELDS.items()):
        members = " ".join(f"{code.replace('s', 'string')} _{field};" for code, field in fields)
        text += f'event {{ name = "whoheld:{event}"; id = {number}; stream_id = 0;\n'
        text += f"    fields := struct {{ {members} }}; }};\n"
    return text


def packets(processes: Sequence[Process]) -> Iterator[Packet]:
    begin = end = 0
    content = bytearray()
    for now, events in heapq.merge(*(process.keyframes() for process in processes)):
        if content and (now - begin >= FLUSH_NS or len(content) + len(events) > PACKET_BYTES):
            yield begin, end, bytes(content)
            content.clear()
        begin, end = begin if content else now, now
        content += events
    yield begin, end, bytes(content)


def write_chunk(folder: Path, name: uuid.UUID, numbered: Iterable[tuple[int, Packet]]) -> None:
    (folder / "index").mkdir(parents=True)
    with ExitStack() as files:
        paths = [f"whoheld_{cpu}" for cpu in range(CPUS)]
        streams = [files.enter_context((folder / path).open("wb")) for path in paths]
        indexes = [files.enter_context((folder / f"index/{p}.idx").open("wb")) for p in paths]
        for index in indexes:
            index.write(struct.pack(">4I", 0xC1F1DCC1, 1, 1, 72))
        for count, (begin, end, events) in numbered:
            number, cpu = divmod(count, CPUS)
            used = PACKET_HEADER.size + len(events)
            size = used + -used % 4096
            record = (streams[cpu].tell(), size * 8, used * 8, begin, end, 0, 0, cpu, number)
            indexes[cpu].write(struct.pack(">9Q", *record))
            context = (begin, end, used * 8, size * 8, number, 0, cpu)
            header = PACKET_HEADER.pack(0xC1FC1FC1, name.bytes, 0, cpu, *context)
            streams[cpu].write((header + events).ljust(size, b"\0"))


def write(
    folder: Path, *processes: Process, offset_ns: int = 1_700_000_000_000 * MS, rotation: int = 0
) -> Path:
    """One trace, whose packets go to each CPU's stream in turn. The processes share its buffers.

    With `rotation`, each folder 0, 1... in it has that many packets.
    """
    name = uuid.uuid4()
    chunks = itertools.groupby(
        enumerate(packets(processes)), lambda it: str(it[0] // rotation) if rotation else ""
    )
    for chunk, numbered in chunks:
        write_chunk(folder / chunk, name, numbered)
        (folder / chunk / "metadata").write_text(metadata(name, offset_ns))
    return folder
