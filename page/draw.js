// Draws the part of the timeline that is in sight.

import { causesOf, data, STATES } from "./data.js";
import { GC_HEIGHT, laneOfThread, lanes } from "./lanes.js";
import { INKS, inkOfHold, paintLane, pixelOf } from "./pixels.js";
import { ticks, view, xOf } from "./view.js";
import { printable, resourceName, threadName } from "./words.js";

export const MOST_ARROWS = 24;
const LANE_FONT = "11px system-ui, sans-serif";

/** @typedef {CanvasRenderingContext2D} Pen */

/** @type {Map<string, string>} Emptied for each frame, since the theme can change. */
const colours = new Map();

/** @param {string} name */
function colour(name) {
  if (!colours.has(name))
    colours.set(name, getComputedStyle(document.body).getPropertyValue(`--${name}`).trim());
  return colours.get(name) ?? "";
}

/** @param {string} ink */
function colourOn(ink) {
  const rgb = Number.parseInt(colour(ink).slice(1), 16);
  const light = 0.3 * (rgb >> 16) + 0.59 * ((rgb >> 8) & 255) + 0.11 * (rgb & 255);
  return light > 135 ? "#14181f" : "#ffffff";
}

/**
 * Kept near the canvas, as huge coordinates draw badly.
 * @param {{start: number, end: number}} interval
 */
function extent({ start, end }) {
  const left = Math.min(Math.max(xOf(start), -4), view.width + 4);
  return [left, Math.max(Math.min(xOf(end), view.width + 4) - left, 1)];
}

/**
 * Those in sight, at most one to a pixel.
 * @template {Item} T
 * @param {T[]} items
 */
function inSight(items) {
  /** @type {T[]} */
  const found = [];
  let reached = Number.NEGATIVE_INFINITY;
  for (const item of items) {
    if (item.start >= view.end) break;
    const right = xOf(item.end);
    if (right > 0 && Math.abs(right - reached) >= 1) {
      found.push(item);
      reached = right;
    }
  }
  return found;
}

/**
 * @param {Pen} pen
 * @param {Interval} item
 * @param {number} top
 * @param {string} ink
 * @param {string} text
 */
function caption(pen, item, top, ink, text) {
  const [left, width] = extent(item);
  if (width < 32) return;
  let characters = [...printable(text)].slice(0, 80);
  const over = pen.measureText(characters.join("")).width / (width - 12);
  if (over > 1) {
    const room = Math.floor(characters.length / over) - 1;
    characters = room > 6 ? [...characters.slice(0, room), "…"] : [];
  }
  pen.fillStyle = colourOn(ink);
  pen.fillText(characters.join(""), Math.max(left, 0) + 4, top + 15);
}

/** @param {Pen} pen @param {Lane} lane */
function drawDepths(pen, lane) {
  const bottom = lane.top + lane.height - 2;
  const scale = (lane.height - 4) / lane.mostDepth;
  const [peaks, readings] = [new Path2D(), new Path2D()];
  for (const step of lane.steps) {
    if (step.end < view.start || step.start > view.end) continue;
    const [left, width] = extent(step);
    peaks.rect(left, bottom, width, -step.most * scale);
    readings.rect(left + width - 2, bottom, 2, -step.depth * scale - 1);
  }
  pen.fillStyle = `${colour("queue_wait")}66`;
  pen.fill(peaks);
  pen.fillStyle = colour("accent");
  pen.fill(readings);
}

/** @param {Pen} pen @param {Lane} lane */
function drawMarks(pen, lane) {
  if (lane.kind === "queue") drawDepths(pen, lane);
  for (const bar of inSight([...lane.holds, ...lane.spans])) {
    const [left, width] = extent(bar);
    if (width < 5) continue;
    pen.fillStyle = colour("panel");
    pen.fillRect(Math.round(left), lane.top + 2, 1, lane.height - 4);
    if (bar.type === "span") caption(pen, bar, lane.top, "span", bar.name);
    else caption(pen, bar, lane.top, inkOfHold(lane, bar), threadName(bar.thread));
  }
  for (const wait of inSight(lane.waits)) {
    const [left, width] = extent(wait);
    const ink = STATES[wait.state].key;
    pen.fillStyle = colour(ink);
    // A wait that is too short for a stretch shows only as this line.
    if (width > 1) pen.fillRect(left, lane.top + lane.height - 4, width, 2);
    const op = data.ops[wait.op] === "acquire" ? "" : `${data.ops[wait.op]}: `;
    caption(pen, wait, lane.top, ink, op + resourceName(wait.resource));
  }
  pen.fillStyle = colour("gc");
  for (const gc of inSight(lane.gcs)) {
    const [left, width] = extent(gc);
    pen.fillRect(left, lane.top + 1, width, GC_HEIGHT);
  }
}

/** @param {Pen} pen @param {Lane} lane @param {Interval} item @param {number} weight */
function outline(pen, lane, item, weight) {
  const [left, width] = extent(item);
  pen.lineWidth = weight;
  pen.strokeStyle = colour("text");
  pen.strokeRect(left, lane.top + 1.5, width, lane.height - 3);
}

/** @param {Pen} pen @param {number} x @param {Lane} from @param {Lane} to */
function drawArrow(pen, x, from, to) {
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
 * Returns how many arrows it drew.
 * @param {Pen} pen
 */
function drawChoice(pen) {
  const arrows = [];
  for (const [index, { lane, item }] of view.chosen.entries()) {
    outline(pen, lane, item, 2);
    const place = (index + 1) / (view.chosen.length + 1);
    for (const hold of item.type === "wait" ? causesOf(item).slice(0, MOST_ARROWS) : []) {
      const lock = lanes.find((it) => it.resource === hold.resource && it.holds.includes(hold));
      const holder = laneOfThread(hold.thread) ?? lock;
      for (const target of [lock, holder]) if (target) outline(pen, target, hold, 1);
      const start = Math.max(hold.start, item.start, view.start);
      const end = Math.min(hold.end, item.end, view.end);
      if (holder && start < end)
        arrows.push({ x: xOf(start + (end - start) * place), lane, holder });
    }
  }
  for (const { x, lane, holder } of arrows) drawArrow(pen, x, lane, holder);
  return arrows.length;
}

/** The lanes at one pixel to a CSS pixel. */
const sheet = document.createElement("canvas");

/** @param {Lane[]} shown */
function paintLanes(shown) {
  const image = new ImageData(view.width, view.height);
  const inks = {
    solid: Int32Array.from(INKS, (ink) => pixelOf(colour(ink), 255)),
    faint: Int32Array.from(INKS, (ink) => pixelOf(colour(ink), 130)),
  };
  const pixels = new Int32Array(image.data.buffer);
  for (const lane of shown) paintLane(pixels, lane, inks);
  if (sheet.width !== view.width || sheet.height !== view.height)
    [sheet.width, sheet.height] = [view.width, view.height];
  sheet.getContext("2d")?.putImageData(image, 0, 0);
  return sheet;
}

/** @param {HTMLCanvasElement} canvas */
export function drawTimeline(canvas) {
  const pen = /** @type {Pen} */ (canvas.getContext("2d"));
  const scale = canvas.width / view.width;
  colours.clear();
  pen.setTransform(scale, 0, 0, scale, 0, 0);
  pen.clearRect(0, 0, view.width, view.height);
  pen.fillStyle = colour("line");
  for (const time of ticks().times) pen.fillRect(Math.round(xOf(time)), 0, 1, view.height);
  if (view.instance) {
    const [left, width] = extent(view.instance);
    pen.fillStyle = colour("band");
    pen.fillRect(left, 0, width, view.height);
  }

  const shown = lanes.filter(
    ({ top, height }) => top + height > view.scroll && top < view.scroll + view.height,
  );
  pen.imageSmoothingEnabled = false;
  pen.drawImage(paintLanes(shown), 0, 0);
  pen.translate(0, -view.scroll);
  pen.font = LANE_FONT;
  for (const lane of shown) drawMarks(pen, lane);
  canvas.dataset.arrows = `${drawChoice(pen)}`;
  if (view.cursor?.item) outline(pen, view.cursor.lane, view.cursor.item, 1);
}
