// What part of the timeline is in sight, and what is marked in it.

import { data } from "./data.js";

const NARROWEST_NS = 10000;
export const ZOOM_STEP = 1.6;

export const view = {
  start: 0,
  end: 1,
  /** Of the canvas, in CSS pixels. */
  width: 1,
  height: 1,
  scroll: 0,
  /** @type {Focus | null} */
  focus: null,
  /** @type {Mark | null} */
  chosen: null,
  /** @type {{lane: Lane, item?: Item} | null} Under the mouse, or where the keyboard is. */
  cursor: null,
};

/** @param {number} time */
export const xOf = (time) => ((time - view.start) / (view.end - view.start)) * view.width;

/** @param {number} x */
export const timeOf = (x) => view.start + (x / view.width) * (view.end - view.start);

/**
 * Goes as near as the recording allows.
 * @param {number} start
 * @param {number} end
 */
export function setRange(start, end) {
  const whole = Math.max(data.duration_ns, NARROWEST_NS);
  const length = Math.min(Math.max(end - start, NARROWEST_NS), whole);
  view.start = Math.min(Math.max((start + end - length) / 2, 0), whole - length);
  view.end = view.start + length;
}

/** @param {number} factor above 1 to zoom out @param {number} time stays in its place */
export function zoomAbout(factor, time) {
  const allowed = Math.max(factor, NARROWEST_NS / (view.end - view.start));
  setRange(time - (time - view.start) * allowed, time + (view.end - time) * allowed);
}

/** @param {number} pixels */
export function pan(pixels) {
  setRange(timeOf(pixels), timeOf(view.width + pixels));
}

/** @param {Period} interval */
export function zoomTo({ start, end }) {
  setRange(start - (end - start) * 0.6, end + (end - start) * 0.6);
}

/** Round times to label, and the step between them. */
export function ticks() {
  const least = ((view.end - view.start) / view.width) * 90;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const times = [];
  for (let time = Math.ceil(view.start / step) * step; time < view.end; time += step)
    times.push(time);
  return { step, times };
}
