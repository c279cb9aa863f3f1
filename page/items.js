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
    lastAt(lane.waits, time, slack) ??
    lastAt(lane.bars, time) ??
    lastAt(lane.bars, time, slack) ??
    lastAt(lane.stretches, time) ??
    lastAt(lane.mixes, time) ??
    lastAt(lane.steps, time)
  );
}

/** @param {Lane} lane @returns {Item[]} */
export const allItemsOf = ({ waits, bars, gcs, stretches, mixes, steps }) =>
  [waits, bars, gcs, stretches, mixes, steps].flat();

/**
 * What the keyboard steps through. A wait stands for its stretches.
 * @param {Lane} lane
 */
export function itemsOf(lane) {
  const waited = new Set(lane.waits.map(({ state }) => state));
  return allItemsOf(lane)
    .filter((item) => item.type !== "stretch" || !waited.has(item.state))
    .sort(byStart);
}
