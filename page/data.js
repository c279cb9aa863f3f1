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

/** @type {(rows: Rows) => Stretch[]} */
export const decodeStretches = (rows) =>
  decode(rows, (row, start, end, unfinished) => {
    return { type: "stretch", start, end, unfinished, state: row[3], stack: row[4] };
  });

/** @type {(rows: Rows) => Wait[]} */
export const decodeWaits = (rows) =>
  decode(rows, (row, start, end, unfinished) => ({
    type: "wait",
    start,
    end,
    unfinished,
    resource: row[3],
    stack: row[4],
    state: row[5],
    op: row[6],
    gaveUp: row[7] === 1,
    waker: row[8],
    wakerStack: row[9],
    woken: start + row[10],
    row,
  }));

/** @type {(rows: Rows) => Hold[]} */
const decodeHolds = (rows) =>
  decode(rows, (row, start, end, unfinished) => ({
    type: "hold",
    start,
    end,
    unfinished,
    resource: row[3],
    stack: row[4],
    actor: row[5],
    runningStack: row[6],
    caused: row[7],
    waiter: row[8],
    waited: row[9],
  }));

/** @type {(rows: Rows) => Collection[]} */
export const decodeCollections = (rows) =>
  decode(rows, (row, start, end, unfinished) => {
    return { type: "gc", start, end, unfinished, stack: row[3], generation: row[4] };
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
    return { type: "depth", start, end, unfinished, depth: row[3], most: row[4], full: row[5] };
  });

/** @type {(rows: Rows) => Leg[]} */
export const decodeLegs = (rows) =>
  decode(rows, (row, start, end, unfinished) => {
    return { type: "leg", start, end, unfinished, actor: row[3] };
  });

/** For each process. */
export const holdsByProcess = data.processes.map(({ holds }) => decodeHolds(holds));

/**
 * Who had the lock or the GIL during a wait, longest first, and how many more did.
 * @param {Wait} wait
 */
export function holdersOf({ row }) {
  /** @type {Holder[]} */
  const holders = [];
  for (let i = 13; i < row.length; i += 5) {
    const hold = holdsByProcess[row[i + 3]]?.[row[i + 4]];
    holders.push({ actor: row[i], share: row[i + 1] / 1000, estimated: row[i + 2] === 1, hold });
  }
  return { holders, others: row[11], othersShare: row[12] / 1000 };
}
