// What the mouse and the keyboard can reach in a lane.

import { byStart, GC_HEIGHT } from "./lanes.js";

/**
 * The one that began last, so the innermost.
 * @param {Item[]} items
 * @param {number} time
 */
function lastAt(items, time, slack = 0) {
  let found;
  for (const item of items) {
    if (item.start > time + slack) break;
    if (item.end >= time - slack) found = item;
  }
  return found;
}

/** @param {Lane} lane @param {number} time @param {number} y @param {number} slack a near miss */
export function itemAt(lane, time, y, slack) {
  return (
    (y - lane.top <= GC_HEIGHT + 2 ? lastAt(lane.gcs, time, slack) : undefined) ??
    lastAt(lane.waits, time) ??
    lastAt(lane.holds, time) ??
    lastAt(lane.waits, time, slack) ??
    lastAt(lane.holds, time, slack) ??
    lastAt(lane.spans, time) ??
    lastAt(lane.spans, time, slack) ??
    lastAt(lane.stretches, time) ??
    lastAt(lane.mixes, time) ??
    lastAt(lane.steps, time)
  );
}

/**
 * What the keyboard steps through. A wait stands for its stretches.
 * @param {Lane} lane
 */
export function itemsOf(lane) {
  const waited = new Set(lane.waits.map(({ state }) => state));
  const stretches = lane.stretches.filter(({ state }) => !waited.has(state));
  return [
    ...lane.waits,
    ...lane.holds,
    ...lane.gcs,
    ...lane.spans,
    ...stretches,
    ...lane.mixes,
    ...lane.steps,
  ].sort(byStart);
}
