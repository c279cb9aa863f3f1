// The timeline's lanes, top to bottom.

import {
  data,
  decodeCollections,
  decodeHolds,
  decodeMixes,
  decodeSpans,
  decodeSteps,
  decodeStretches,
  decodeWaits,
} from "./data.js";
import { commandOf, count, percent, resourceName } from "./words.js";

const LANE_HEIGHTS = { process: 26, gil: 22, lock: 22, queue: 34, thread: 22, spans: 22 };
const MOST_LAYERS = 4;
export const GC_HEIGHT = 6;

/** @type {Lane[]} */
export const lanes = [];

/** @param {Lane["kind"]} kind @param {string} label @param {Partial<Lane>} contents */
function addLane(kind, label, contents) {
  const above = lanes[lanes.length - 1];
  lanes.push({
    kind,
    label,
    note: "",
    top: above ? above.top + above.height : 0,
    height: LANE_HEIGHTS[kind],
    thread: -1,
    resource: -1,
    stretches: [],
    waits: [],
    holds: [],
    gcs: [],
    spans: [],
    mixes: [],
    steps: [],
    mostDepth: 0,
    ...contents,
  });
}

/** @type {(a: Interval, b: Interval) => number} */
export const byStart = (a, b) => a.start - b.start;

/**
 * Deals out items so that those in a layer do not overlap, except in the last.
 * @template {Interval} T
 * @param {T[]} items by start
 */
function layersOf(items) {
  /** @type {T[][]} */
  const layers = [];
  for (const item of items) {
    const free = layers.find(
      (layer, depth) => depth === MOST_LAYERS - 1 || layer[layer.length - 1].end <= item.start,
    );
    if (free) free.push(item);
    else layers.push([item]);
  }
  return layers;
}

/** @param {ProcessData} process */
function processNote(process) {
  const held = process.gil === "disabled" ? "" : `, held ${percent(process.gil_held_share)}`;
  const parts = [
    `GIL ${process.gil}${held}`,
    process.lacked_cores && "short of cores",
    process.python && `Python ${process.python}`,
    data.processes.some(({ host }) => host !== process.host) && process.host,
    commandOf(process),
  ];
  return parts.filter(Boolean).join("  ·  ");
}

/** @param {ProcessData} process */
function addProcess(process) {
  const holds = decodeHolds(process.holds);
  /** @param {number} resource */
  const holding = (resource) => ({
    resource,
    holds: holds.filter((hold) => hold.resource === resource).sort(byStart),
  });
  addLane("process", `Process ${process.pid}`, { note: processNote(process) });
  for (const gil of process.gil_lanes) {
    const mixes = process.gil_lanes.length === 1 ? decodeMixes(process.gil_mixes) : [];
    addLane("gil", resourceName(gil), { ...holding(gil), mixes, note: "held by" });
  }
  for (const resource of process.lock_lanes) {
    const [first, ...others] = layersOf(holding(resource).holds);
    addLane("lock", resourceName(resource), { resource, holds: first ?? [], note: "held by" });
    for (const holds of others)
      addLane("lock", resourceName(resource), { resource, holds, note: "and by" });
  }
  for (const { resource, steps, max_depth } of process.queue_lanes) {
    const contents = { resource, steps: decodeSteps(steps), mostDepth: max_depth };
    addLane("queue", resourceName(resource), { ...contents, note: `depth ≤ ${count(max_depth)}` });
  }
  for (const { name, thread, is_task, stretches, waits, gcs, mixes, spans } of process.lanes) {
    addLane("thread", name, {
      thread,
      note: is_task ? "task" : "",
      stretches: decodeStretches(stretches, thread),
      waits: decodeWaits(waits, thread, holds),
      gcs: decodeCollections(gcs, thread),
      mixes: decodeMixes(mixes),
    });
    for (const layer of layersOf(decodeSpans(spans)))
      addLane("spans", name, { spans: layer, note: "spans" });
  }
}

export function buildLanes() {
  data.processes.forEach(addProcess);
}

/** @param {number} thread */
export const laneOfThread = (thread) =>
  lanes.find((lane) => lane.kind === "thread" && lane.thread === thread);
