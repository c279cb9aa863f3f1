// The timeline's keys, and the buttons that stand for some.

import { data } from "./data.js";
import { tipOf } from "./describe.js";
import { byId, headerBottom } from "./dom.js";
import { itemsOf } from "./items.js";
import { lanes } from "./lanes.js";
import {
  chooseItem,
  clearMarks,
  keepRange,
  levelOf,
  moveCursor,
  scrollToLane,
  timelineCanvas,
} from "./timeline.js";
import { hideTip, showTip } from "./tip.js";
import { pan, setRange, timeOf, view, xOf, ZOOM_STEP, zoomAbout } from "./view.js";

/**
 * Chooses what is under the cursor, or else the marked wait. Then it scrolls the details into the
 * window, as far as leaves that lane in it.
 */
function chooseByKey() {
  const { lane, item } = view.cursor?.item
    ? view.cursor
    : (view.chosen ?? view.focus?.marks[0] ?? {});
  if (!lane || !item) return;
  chooseItem({ lane, item });
  const hidden = byId("choice").getBoundingClientRect().bottom - innerHeight + 8;
  scrollBy(0, Math.max(Math.min(hidden, levelOf(lane) - headerBottom() - 2 * lane.height), 0));
}

/** @param {1 | -1} direction */
function stepLane(direction) {
  const choices = lanes.filter(({ kind }) => kind !== "heading");
  const current = view.cursor ? choices.indexOf(view.cursor.lane) : -1;
  const lane = choices[Math.min(Math.max(current + direction, 0), choices.length - 1)];
  moveCursor(lane);
  if (lane) scrollToLane(lane);
}

/** @param {1 | -1} direction */
function stepItem(direction) {
  if (!view.cursor) stepLane(1);
  if (!view.cursor) return;
  const { lane, item: current } = view.cursor;
  const items = direction > 0 ? itemsOf(lane) : itemsOf(lane).reverse();
  const item = current
    ? (items[items.indexOf(current) + 1] ?? current)
    : items.find(({ start, end }) => (direction > 0 ? end > view.start : start < view.end));
  if (!item) return;
  if (item.start >= view.end || item.end <= view.start) pan(xOf(item.start) - view.width / 3);
  moveCursor(lane, item);
  const { left } = timelineCanvas().getBoundingClientRect();
  showTip(tipOf(lane, item), left + Math.max(xOf(item.start), 0), levelOf(lane));
}

/**
 * Zooms about the cursor's item if that is in sight.
 * @param {number} factor
 */
function zoomBy(factor) {
  const item = view.cursor?.item ?? (view.chosen ?? view.focus?.marks[0])?.item;
  const middle = item ? (item.start + item.end) / 2 : -1;
  zoomAbout(factor, middle > view.start && middle < view.end ? middle : timeOf(view.width / 2));
}

/** @type {Record<string, () => void>} */
const KEYS = {
  arrowleft: () => pan(-view.width / 8),
  arrowright: () => pan(view.width / 8),
  arrowup: () => stepLane(-1),
  arrowdown: () => stepLane(1),
  "+": () => zoomBy(1 / ZOOM_STEP),
  "=": () => zoomBy(1 / ZOOM_STEP),
  "-": () => zoomBy(ZOOM_STEP),
  0: () => setRange(0, data.duration_ns),
  n: () => stepItem(1),
  p: () => stepItem(-1),
  enter: chooseByKey,
  escape: () => clearMarks(),
};

/** @param {string} key */
function press(key) {
  hideTip();
  KEYS[key]();
  keepRange();
}

export function listenToKeys() {
  byId("lanes").addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const isForUs = event.target === byId("lanes") && Object.keys(KEYS).includes(key);
    if (!isForUs || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    press(key);
  });
  byId("lanes").addEventListener("blur", () => moveCursor(undefined));
  byId("zoom-in").addEventListener("click", () => press("+"));
  byId("zoom-out").addEventListener("click", () => press("-"));
  byId("zoom-all").addEventListener("click", () => press("0"));
}
