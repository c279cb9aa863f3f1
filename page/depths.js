// Draws a queue's two lanes: how deep it was, and how much of the time it was full.

import { colour, extent } from "./pen.js";
import { view } from "./view.js";

/** A capacity that is further than this many times the greatest depth is not drawn. */
const CAPACITY_IN_SIGHT = 4;

/** @param {Pen} pen @param {Lane} lane @param {DepthStep[]} steps */
function drawFullness(pen, lane, steps) {
  const bars = new Path2D();
  for (const step of steps) {
    const [left, width] = extent(step);
    const share = step.full / Math.max(step.end - step.start, 1);
    bars.rect(left, lane.top + lane.height - 2, width, -share * (lane.height - 4));
  }
  pen.fillStyle = colour("hold");
  pen.fill(bars);
}

/** @param {Pen} pen @param {Lane} lane @param {DepthStep[]} steps @param {QueueLane} queue */
function drawDepths(pen, lane, steps, { max_depth, capacity, has_workers }) {
  const bound = has_workers || capacity > CAPACITY_IN_SIGHT * max_depth ? 0 : capacity;
  const bottom = lane.top + lane.height - 2;
  const scale = (lane.height - 6) / Math.max(max_depth, bound);
  const [peaks, readings] = [new Path2D(), new Path2D()];
  for (const step of steps) {
    const [left, width] = extent(step);
    peaks.rect(left, bottom, width, -step.most * scale);
    readings.rect(left + width - 2, bottom, 2, -step.depth * scale - 1);
  }
  pen.fillStyle = `${colour("queue_wait")}66`;
  pen.fill(peaks);
  pen.fillStyle = colour("accent");
  pen.fill(readings);
  pen.fillStyle = colour("lock_wait");
  for (let x = 0; bound && x < view.width; x += 8)
    pen.fillRect(x, Math.round(bottom - bound * scale) - 1, 5, 1);
}

/** @param {Pen} pen @param {Lane} lane @param {QueueLane} queue */
export function drawQueue(pen, lane, queue) {
  const steps = lane.steps.filter(({ start, end }) => end >= view.start && start <= view.end);
  if (lane.kind === "full") drawFullness(pen, lane, steps);
  else drawDepths(pen, lane, steps, queue);
}
