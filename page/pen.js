// What all drawing on the timeline's canvas shares.

import { view, xOf } from "./view.js";

/** @type {Map<string, string>} */
const colours = new Map();

/** Before each frame, since the theme can change. */
export const forgetColours = () => colours.clear();

/** @param {string} name */
export function colour(name) {
  if (!colours.has(name))
    colours.set(name, getComputedStyle(document.body).getPropertyValue(`--${name}`).trim());
  return colours.get(name) ?? "";
}

/**
 * Kept near the canvas, as huge coordinates draw badly.
 * @param {Period} interval
 */
export function extent({ start, end }) {
  const left = Math.min(Math.max(xOf(start), -4), view.width + 4);
  return [left, Math.max(Math.min(xOf(end), view.width + 4) - left, 1)];
}

/** @param {Pen} pen @param {Lane} lane @param {Period} item @param {number} weight */
export function outline(pen, lane, item, weight) {
  const [left, width] = extent(item);
  pen.lineWidth = weight;
  pen.strokeStyle = colour("text");
  pen.strokeRect(left, lane.top + 1.5, width, lane.height - 3);
}
