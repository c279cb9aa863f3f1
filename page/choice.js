// Draws what is chosen in the timeline, and arrows from a wait to the threads behind it.

import { causesOf } from "./data.js";
import { laneOfThread, lanes } from "./lanes.js";
import { colour, outline } from "./pen.js";
import { view, xOf } from "./view.js";

const MOST_ARROWS = 24;

/** @typedef {{time: number, from: Lane, to: Lane}} Arrow */

/** @param {Pen} pen @param {Arrow} arrow */
function drawArrow(pen, { time, from, to }) {
  const x = xOf(time);
  const down = Math.sign(to.top - from.top);
  const [tail, tip] = [from.top + from.height / 2, to.top + to.height / 2 - down * 3];
  const path = new Path2D(`M${x} ${tail}V${tip}m-4 ${-down * 8}h8L${x} ${tip}z`);
  path.moveTo(x, tail);
  path.arc(x, tail, 2, 0, 2 * Math.PI);
  pen.lineJoin = "round";
  pen.lineWidth = 4.5;
  pen.strokeStyle = colour("panel");
  pen.stroke(path);
  pen.lineWidth = 1.5;
  pen.strokeStyle = pen.fillStyle = colour("text");
  pen.stroke(path);
  pen.fill(path);
}

/**
 * A moment in sight that the intervals share, if there is one.
 * @param {Interval[]} intervals
 * @param {number} place from 0 to 1, which keeps the arrows of several waits apart
 */
function sharedMoment(intervals, place) {
  const start = Math.max(view.start, ...intervals.map((it) => it.start));
  const end = Math.min(view.end, ...intervals.map((it) => it.end));
  return start < end ? [start + (end - start) * place] : [];
}

/**
 * Outlines the holds, and returns the arrows to them.
 * @param {Pen} pen @param {Lane} from @param {Wait} wait @param {number} place
 * @returns {Arrow[]}
 */
function markHolds(pen, from, wait, place) {
  const holds = causesOf(wait).filter(({ start, end }) => end > view.start && start < view.end);
  return holds.slice(0, MOST_ARROWS).flatMap((hold) => {
    const lock = lanes.find((it) => it.resource === hold.resource && it.holds.includes(hold));
    const to = laneOfThread(hold.thread) ?? lock;
    for (const lane of [lock, to]) if (lane) outline(pen, lane, hold, 1);
    return to ? sharedMoment([hold, wait], place).map((time) => ({ time, from, to })) : [];
  });
}

/** @param {Lane} from @param {Wait} wait @param {number} place @returns {Arrow[]} */
function arrowsToWaker(from, wait, place) {
  const to = laneOfThread(wait.waker);
  if (!to || to === from) return [];
  const times = wait.unfinished ? sharedMoment([wait], place) : [wait.woken];
  return times
    .filter((it) => it >= view.start && it <= view.end)
    .map((time) => ({ time, from, to }));
}

/**
 * Returns how many arrows it drew.
 * @param {Pen} pen
 */
export function drawChoice(pen) {
  const arrows = view.chosen.flatMap(({ lane, item }, index) => {
    outline(pen, lane, item, 2);
    if (item.type !== "wait") return [];
    const place = (index + 1) / (view.chosen.length + 1);
    return item.chiefHold ? markHolds(pen, lane, item, place) : arrowsToWaker(lane, item, place);
  });
  for (const arrow of arrows) drawArrow(pen, arrow);
  return arrows.length;
}
