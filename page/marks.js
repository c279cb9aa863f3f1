// Outlines what is chosen or in focus, with arrows from a wait to those behind it.

import { holdersOf } from "./data.js";
import { laneOfActor, middleOf } from "./lanes.js";
import { colour, extent, outline } from "./pen.js";
import { view, xOf } from "./view.js";

/** @typedef {{time: number, from: Lane, to: Lane}} Arrow */

/** @param {Pen} pen @param {Path2D} path */
function strokeBoldly(pen, path) {
  pen.lineJoin = "round";
  pen.lineWidth = 4.5;
  pen.strokeStyle = colour("panel");
  pen.stroke(path);
  pen.lineWidth = 1.5;
  pen.strokeStyle = pen.fillStyle = colour("text");
  pen.stroke(path);
}

/** @param {Pen} pen @param {Arrow} arrow */
function drawArrow(pen, { time, from, to }) {
  const x = xOf(time);
  const down = Math.sign(to.top - from.top);
  const [tail, tip] = [middleOf(from), middleOf(to) - down * 3];
  const path = new Path2D(`M${x} ${tail}V${tip}m-4 ${-down * 8}h8L${x} ${tip}z`);
  path.moveTo(x, tail);
  path.arc(x, tail, 2, 0, 2 * Math.PI);
  strokeBoldly(pen, path);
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
 * Outlines their holds, and returns the arrows to them.
 * @param {Pen} pen @param {Lane} from @param {Wait} wait @param {Holder[]} holders
 * @param {number} place
 * @returns {Arrow[]}
 */
function markHolders(pen, from, wait, holders, place) {
  return holders.flatMap(({ actor, hold, estimated }, index) => {
    const to = laneOfActor(actor) ?? hold?.lane;
    for (const lane of [hold?.lane, to]) if (lane && hold) outline(pen, lane, hold, 1);
    const during = hold && !estimated ? [hold, wait] : [wait];
    const times = sharedMoment(during, (index + place) / holders.length);
    return to ? times.map((time) => ({ time, from, to })) : [];
  });
}

/** @param {Lane} from @param {Wait} wait @param {number} place @returns {Arrow[]} */
function arrowsToWaker(from, wait, place) {
  const to = laneOfActor(wait.waker);
  if (!to || to === from) return [];
  const times = wait.unfinished ? sharedMoment([wait], place) : [wait.woken];
  return times
    .filter((it) => it >= view.start && it <= view.end)
    .map((time) => ({ time, from, to }));
}

/**
 * One line through the lanes of its threads.
 * @param {Pen} pen @param {Leg[]} legs
 */
function drawLegs(pen, legs) {
  const path = new Path2D();
  for (const leg of legs) {
    const lane = leg.end > view.start && leg.start < view.end && laneOfActor(leg.actor);
    if (!lane) continue;
    const [left, width] = extent(leg);
    path.lineTo(left, middleOf(lane));
    path.lineTo(left + width, middleOf(lane));
  }
  strokeBoldly(pen, path);
}

/**
 * Returns how many arrows it drew.
 * @param {Pen} pen
 */
export function drawMarks(pen) {
  if (view.focus) drawLegs(pen, view.focus.legs);
  const marks = view.chosen ? [view.chosen] : (view.focus?.marks ?? []);
  const arrows = marks.flatMap(({ lane, item }, index) => {
    outline(pen, lane, item, 2);
    if (item.type !== "wait") return [];
    const place = (index + 1) / (marks.length + 1);
    const { holders } = holdersOf(item);
    if (!holders.length) return arrowsToWaker(lane, item, place);
    const shown = holders.filter(
      ({ actor }) => view.chosen || view.focus?.lanes.some((it) => it.actor === actor),
    );
    return markHolders(pen, lane, item, shown, place);
  });
  for (const arrow of arrows) drawArrow(pen, arrow);
  return arrows.length;
}
