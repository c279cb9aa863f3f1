// Paints lanes a column of pixels at a time. A column is split among all that falls in it, so a
// thousand short events look like what they add up to, and cost no more to draw than one.

import { STATES } from "./data.js";
import { view, xOf } from "./view.js";

export const INKS = [...STATES.map(({ key }) => key), "hold", "quiet-hold", "span", "accent"];

/** @typedef {{shares: Float32Array, filled: Float32Array, striped: Uint8Array}} Columns */

/** @param {Columns} columns @param {Interval} interval @param {number} ink */
function cover({ shares, filled }, interval, ink) {
  const left = Math.max(xOf(interval.start), 0);
  const right = Math.min(xOf(interval.end), view.width);
  for (let x = Math.floor(left); x < right; x++) {
    const part = Math.min(right, x + 1) - Math.max(left, x);
    shares[x * INKS.length + ink] += part;
    filled[x] += part;
  }
}

/**
 * A thread is always in some state, but the GIL can be free.
 * @param {Columns} columns
 * @param {Lane} lane
 */
function coverWithMixes({ shares, filled, striped }, lane) {
  for (const mix of lane.mixes) {
    if (mix.end <= view.start) continue;
    if (mix.start >= view.end) break;
    const total = mix.times.reduce((sum, time) => sum + time);
    const whole = lane.kind === "gil" ? mix.end - mix.start : total;
    const certain = lane.kind !== "gil" && mix.state >= 0;
    const left = Math.max(xOf(mix.start), 0);
    const right = Math.min(xOf(mix.end), view.width);
    for (let x = Math.floor(left); x < right; x++) {
      const part = (Math.min(right, x + 1) - Math.max(left, x)) * (1 - filled[x]);
      if (part <= 0.001) continue;
      for (let state = 0; state < STATES.length; state++)
        shares[x * INKS.length + state] += (part * mix.times[state]) / whole;
      if (!certain && filled[x] < 0.5) striped[x] = 1;
    }
  }
}

/** @param {Lane} lane */
function columnsOf(lane) {
  const columns = {
    shares: new Float32Array(view.width * INKS.length),
    filled: new Float32Array(view.width),
    striped: new Uint8Array(view.width),
  };
  for (const stretch of lane.stretches) {
    if (stretch.start >= view.end) break;
    if (stretch.end > view.start) cover(columns, stretch, stretch.state);
  }
  for (const bar of lane.bars) {
    if (bar.start >= view.end) break;
    if (bar.end > view.start) cover(columns, bar, INKS.indexOf(inkOfBar(lane, bar)));
  }
  coverWithMixes(columns, lane);
  return columns;
}

/** @param {Lane} lane @param {Bar} bar */
export function inkOfBar(lane, bar) {
  if (bar.type !== "hold") return bar.type === "leg" ? "accent" : "span";
  if (lane.kind === "gil") return "gil_held";
  return bar.caused || bar.waited || bar.unfinished ? "hold" : "quiet-hold";
}

/**
 * "#rrggbb" as a pixel of an ImageData.
 * @param {string} colour
 * @param {number} alpha
 */
export function pixelOf(colour, alpha) {
  const rgb = Number.parseInt(colour.slice(1), 16);
  return new Int32Array(Uint8Array.of(rgb >> 16, rgb >> 8, rgb, alpha).buffer)[0];
}

/**
 * @param {Int32Array} pixels the canvas
 * @param {Lane} lane
 * @param {{solid: Int32Array, faint: Int32Array}} inks
 */
export function paintLane(pixels, lane, inks) {
  const { shares, striped } = columnsOf(lane);
  const height = lane.height - 4;
  const bottom = lane.top - view.scroll + 2 + height;
  const { width, scroll } = view;
  const lowest = Math.min(bottom, view.height);
  for (let x = 0, first = 0; x < width; x++, first += INKS.length) {
    let total = 0;
    for (let ink = 0; ink < INKS.length; ink++) total += shares[first + ink];
    // Holds of a lock's several instances can overlap.
    const scale = height / Math.max(total, 1);
    for (let ink = 0, reached = 0, y = lowest; reached < total && ink < INKS.length; ink++) {
      if (!shares[first + ink]) continue;
      reached += shares[first + ink];
      const solid = inks.solid[ink];
      const stripe = striped[x] ? inks.faint[ink] : solid;
      for (const top = Math.max(bottom - Math.round(reached * scale), 0); y > top; y--)
        pixels[(y - 1) * width + x] = (x + y + scroll) & 4 ? stripe : solid;
    }
  }
}
