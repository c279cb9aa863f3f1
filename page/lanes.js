// The timeline's lanes, top to bottom.

import { actorName } from "./actors.js";
import {
  data,
  decodeCollections,
  decodeLegs,
  decodeMixes,
  decodeSpans,
  decodeSteps,
  decodeStretches,
  decodeWaits,
  holdsByProcess,
} from "./data.js";
import { commandOf, count, percent, resourceName } from "./words.js";

const LANE_HEIGHT = 22;
/** @type {Partial<Record<Lane["kind"], number>>} */
const OTHER_HEIGHTS = { heading: 26, depth: 38, full: 18 };
const MOST_LAYERS = 4;
export const GC_HEIGHT = 6;

/** @type {Lane[]} In their usual order. */
export const allLanes = [];
/** @type {Lane[]} As they are now. */
export let lanes = [];
/** @type {Map<number, Lane>} */
const lanesByActor = new Map();

/** @param {number} actor */
export const laneOfActor = (actor) => lanesByActor.get(actor);

/** @param {Lane} lane */
export const middleOf = (lane) => lane.top + lane.height / 2;

/** @param {Lane["kind"]} kind @param {string} label @param {Partial<Lane>} contents @returns {Lane} */
const newLane = (kind, label, contents) => ({
  kind,
  label,
  note: "",
  top: 0,
  height: OTHER_HEIGHTS[kind] ?? LANE_HEIGHT,
  actor: -1,
  stretches: [],
  waits: [],
  bars: [],
  gcs: [],
  mixes: [],
  steps: [],
  ...contents,
});

/** @param {Lane["kind"]} kind @param {string} label @param {Partial<Lane>} contents */
function addLane(kind, label, contents) {
  const lane = newLane(kind, label, contents);
  allLanes.push(lane);
  for (const bar of lane.bars) if (bar.type === "hold") bar.lane = lane;
  if (lane.actor >= 0) lanesByActor.set(lane.actor, lane);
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

/** @param {QueueLane} queue */
function addQueue(queue) {
  const { resource, max_depth, capacity, has_workers, full_share } = queue;
  const contents = { queue, steps: decodeSteps(queue.steps) };
  const bound = capacity ? `capacity ${count(capacity)}, ` : "";
  const note = `${has_workers ? "backlog" : `${bound}depth`} up to ${count(max_depth)}`;
  addLane("depth", resourceName(resource), { ...contents, note });
  const workers = capacity === 1 ? "its worker" : `all ${count(capacity)} workers`;
  const full = has_workers ? `${workers} busy` : "full";
  if (capacity && (has_workers || full_share))
    addLane("full", full, { ...contents, note: percent(full_share) });
}

/** @param {ProcessData} process @param {Hold[]} holds */
function addResources(process, holds) {
  /** @param {number} resource */
  const holding = (resource) => holds.filter((hold) => hold.resource === resource).sort(byStart);
  for (const resource of process.gil_lanes) {
    const mixes = process.gil_lanes.length === 1 ? decodeMixes(process.gil_mixes) : [];
    addLane("gil", resourceName(resource), { bars: holding(resource), mixes, note: "held by" });
  }
  for (const resource of process.lock_lanes) {
    for (const [depth, bars] of layersOf(holding(resource)).entries())
      addLane("lock", resourceName(resource), { bars, note: depth ? "and by" : "held by" });
  }
  process.queue_lanes.forEach(addQueue);
}

/** @param {ActorLane} lane */
function addActor({ actor, stretches, waits, gcs, mixes, spans }) {
  const isTask = data.actors[actor].on !== null;
  addLane(isTask ? "task" : "thread", actorName(actor), {
    actor,
    note: isTask ? "task" : "",
    stretches: decodeStretches(stretches),
    waits: decodeWaits(waits),
    gcs: decodeCollections(gcs),
    mixes: decodeMixes(mixes),
  });
  for (const bars of layersOf(decodeSpans(spans)))
    addLane("spans", actorName(actor), { bars, note: "spans" });
}

export function buildLanes() {
  for (const [index, process] of data.processes.entries()) {
    if (!process.lanes.length) continue;
    addLane("heading", `Process ${process.pid}`, { note: processNote(process) });
    if (data.critical_path?.process === index)
      addLane("path", "Critical path", { bars: decodeLegs(data.critical_path.legs) });
    addResources(process, holdsByProcess[index]);
    process.lanes.forEach(addActor);
  }
}

/** @param {Lane[]} lifted go to the top, under the title @param {string} title */
export function arrangeLanes(lifted, title) {
  const heading = lifted.length
    ? [newLane("heading", title, { note: "its lanes, brought together" })]
    : [];
  lanes = [...heading, ...lifted, ...allLanes.filter((lane) => !lifted.includes(lane))];
  let top = 0;
  for (const lane of lanes) {
    lane.top = top;
    top += lane.height;
  }
}
