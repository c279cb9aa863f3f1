// The page's data, and its rows as objects.

/** @type {PageData} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** In the order of the trace format. */
export const STATES = [
  { key: "gil_held", label: "holds the GIL", title: "GIL held" },
  { key: "gil_wait", label: "waits for the GIL", title: "GIL wait" },
  { key: "lock_wait", label: "waits for a lock", title: "Lock wait" },
  { key: "queue_wait", label: "waits in a queue", title: "Queue wait" },
  { key: "sync_wait", label: "waits for an event, a future or a join", title: "Sync wait" },
  { key: "nogil_cpu", label: "computes without the GIL", title: "CPU, no GIL" },
  { key: "blocked", label: "sleeps, does I/O or waits for a core", title: "Blocked" },
];

/**
 * @template T
 * @param {Rows} rows
 * @param {(row: number[], start: number, end: number, unfinished: boolean) => T} make
 */
function decode(rows, make) {
  let start = 0;
  return rows.map((row) => {
    start += row[0];
    return make(row, start, start + row[1], row[2] === 1);
  });
}

/** @type {(rows: Rows, thread: number) => Stretch[]} */
export const decodeStretches = (rows, thread) =>
  decode(rows, (row, start, end, unfinished) => {
    return { type: "stretch", start, end, unfinished, thread, state: row[3], stack: row[4] };
  });

/** @type {(rows: Rows, thread: number, holds: Hold[]) => Wait[]} */
export const decodeWaits = (rows, thread, holds) =>
  decode(rows, (row, start, end, unfinished) => ({
    type: "wait",
    start,
    end,
    unfinished,
    thread,
    resource: row[3],
    stack: row[4],
    state: row[5],
    op: row[6],
    gaveUp: row[7] === 1,
    holds,
    firstHold: row[8],
    holdCount: row[9],
    causeCount: row[10],
    chiefHold: row[10] ? holds[row[8] + row[11]] : undefined,
    waker: row[12],
    wakerStack: row[13],
    woken: start + row[14],
  }));

/** @type {(rows: Rows) => Hold[]} */
export const decodeHolds = (rows) =>
  decode(rows, (row, start, end, unfinished) => ({
    type: "hold",
    start,
    end,
    unfinished,
    resource: row[3],
    stack: row[4],
    thread: row[5],
    runningStack: row[6],
    caused: row[7],
  }));

/** @type {(rows: Rows, thread: number) => Collection[]} */
export const decodeCollections = (rows, thread) =>
  decode(rows, (row, start, end, unfinished) => {
    return { type: "gc", start, end, unfinished, thread, stack: row[3], generation: row[4] };
  });

/** @type {(rows: Rows) => Span[]} */
export const decodeSpans = (rows) =>
  decode(rows, (row, start, end, unfinished) => {
    return { type: "span", start, end, unfinished, name: data.texts[row[3]], waited: row[4] };
  });

/** @type {(rows: Rows) => Mix[]} */
export const decodeMixes = (rows) =>
  decode(rows, (row, start, end, unfinished) => {
    return {
      type: "mix",
      start,
      end,
      unfinished,
      stack: row[3],
      state: row[4],
      times: row.slice(5),
    };
  });

/** @type {(rows: Rows) => DepthStep[]} */
export const decodeSteps = (rows) =>
  decode(rows, (row, start, end, unfinished) => {
    return { type: "depth", start, end, unfinished, depth: row[3], most: row[4] };
  });

/**
 * The recorded holds that a wait waited for: the chief one, then the others by start.
 * @param {Wait} wait
 */
export function causesOf({ holds, firstHold, holdCount, chiefHold, thread, start }) {
  const others = holds
    .slice(firstHold, firstHold + holdCount)
    .filter((hold) => hold !== chiefHold && hold.thread !== thread && hold.end > start);
  return chiefHold ? [chiefHold, ...others] : [];
}
