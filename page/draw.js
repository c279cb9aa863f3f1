// Draws the part of the timeline that is in sight.

import { actorName } from "./actors.js";
import { data, STATES } from "./data.js";
import { drawQueue } from "./depths.js";
import { GC_HEIGHT, lanes } from "./lanes.js";
import { drawMarks } from "./marks.js";
import { colour, extent, forgetColours, outline } from "./pen.js";
import { INKS, inkOfBar, paintLane, pixelOf } from "./pixels.js";
import { ticks, view, xOf } from "./view.js";
import { printable, resourceName } from "./words.js";

const LANE_FONT = "11px system-ui, sans-serif";

/** @param {string} ink */
function colourOn(ink) {
  const rgb = Number.parseInt(colour(ink).slice(1), 16);
  const light = 0.3 * (rgb >> 16) + 0.59 * ((rgb >> 8) & 255) + 0.11 * (rgb & 255);
  return light > 135 ? "#14181f" : "#ffffff";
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
 * @param {Item} item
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
    // The end of a thread's name tells those of a pool apart.
    const tail = "actor" in item ? characters.slice(-3) : [];
    const room = Math.floor(characters.length / over) - 1;
    characters = room > 8 ? [...characters.slice(0, room - tail.length), "…", ...tail] : [];
  }
  pen.fillStyle = colourOn(ink);
  pen.fillText(characters.join(""), Math.max(left, 0) + 4, top + 15);
}

/**
 * Parts an item from a like one before it.
 * @param {Pen} pen @param {Lane} lane @param {Interval} item
 */
function drawEdge(pen, lane, item) {
  const [left, width] = extent(item);
  pen.fillStyle = colour("panel");
  if (width >= 5) pen.fillRect(Math.round(left), lane.top + 2, 1, lane.height - 4);
}

/** @param {Pen} pen @param {Lane} lane */
function drawItems(pen, lane) {
  if (lane.queue) drawQueue(pen, lane, lane.queue);
  for (const bar of inSight(lane.bars)) {
    drawEdge(pen, lane, bar);
    const text = bar.type === "span" ? bar.name : actorName(bar.actor);
    caption(pen, bar, lane.top, inkOfBar(lane, bar), text);
  }
  for (const wait of inSight(lane.waits)) {
    const [left, width] = extent(wait);
    const ink = STATES[wait.state].key;
    pen.fillStyle = colour(ink);
    // A wait that is too short for a stretch shows only as this line.
    if (width > 1) pen.fillRect(left, lane.top + lane.height - 4, width, 2);
    drawEdge(pen, lane, wait);
    const op = data.ops[wait.op] === "acquire" ? "" : `${data.ops[wait.op]}: `;
    caption(pen, wait, lane.top, ink, op + resourceName(wait.resource));
  }
  pen.fillStyle = colour("gc");
  for (const gc of inSight(lane.gcs)) {
    const [left, width] = extent(gc);
    pen.fillRect(left, lane.top + 1, width, GC_HEIGHT);
  }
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
  forgetColours();
  pen.setTransform(scale, 0, 0, scale, 0, 0);
  pen.clearRect(0, 0, view.width, view.height);
  pen.fillStyle = colour("line");
  for (const time of ticks().times) pen.fillRect(Math.round(xOf(time)), 0, 1, view.height);
  if (view.focus?.period) {
    const [left, width] = extent(view.focus.period);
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
  for (const lane of shown) drawItems(pen, lane);
  canvas.dataset.arrows = `${drawMarks(pen)}`;
  if (view.cursor?.item) outline(pen, view.cursor.lane, view.cursor.item, 1);
}
