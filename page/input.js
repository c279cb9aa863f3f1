// The timeline's mouse, keyboard and buttons.

import { data } from "./data.js";
import { tipOf } from "./describe.js";
import { byId, hideTip, showTip } from "./dom.js";
import { itemAt, itemsOf, lanes } from "./lanes.js";
import { chooseItem, redraw, scrollToLane, timelineCanvas } from "./timeline.js";
import { pan, setRange, timeOf, view, xOf, zoomAbout, zoomTo } from "./view.js";

const ZOOM_STEP = 1.6;
const NEAR_PIXELS = 2;

/** @param {Lane | undefined} lane @param {Item} [item] */
function moveCursor(lane, item) {
  view.cursor = lane ? { lane, item } : null;
  byId("labels").querySelector(".current")?.classList.remove("current");
  if (lane) byId("labels").children[lanes.indexOf(lane)].classList.add("current");
  hideTip();
  redraw();
}

/** @param {MouseEvent} event */
function pointAt(event) {
  const y = event.offsetY + view.scroll;
  const lane = lanes.find(({ top, height }) => y < top + height);
  const item = lane && itemAt(lane, timeOf(event.offsetX), y, timeOf(NEAR_PIXELS) - view.start);
  moveCursor(lane, item);
  if (lane && item) showTip(tipOf(lane, item), event.clientX, event.clientY);
}

function listenToMouse() {
  const canvas = timelineCanvas();
  /** @type {{x: number, moved: boolean} | null} */
  let drag = null;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    drag = { x: event.clientX, moved: false };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!drag) {
      pointAt(event);
    } else if (drag.moved || Math.abs(event.clientX - drag.x) > 3) {
      pan(drag.x - event.clientX);
      drag = { x: event.clientX, moved: true };
      moveCursor(undefined);
    }
  });
  canvas.addEventListener("pointerup", (event) => {
    if (drag && !drag.moved) {
      pointAt(event);
      chooseItem(view.cursor?.lane, view.cursor?.item);
    }
  });
  canvas.addEventListener("lostpointercapture", () => {
    drag = null;
  });
  canvas.addEventListener("pointerleave", () => moveCursor(undefined));
  canvas.addEventListener("dblclick", () => {
    if (view.cursor?.item) zoomTo(view.cursor.item);
    moveCursor(undefined);
  });
  canvas.addEventListener("wheel", turnWheel, { passive: false });
}

/**
 * By itself, the wheel scrolls.
 * @param {WheelEvent} event
 */
function turnWheel(event) {
  const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
  if (event.ctrlKey || event.metaKey)
    zoomAbout(ZOOM_STEP ** Math.max(-1, Math.min(event.deltaY / 50, 1)), timeOf(event.offsetX));
  else if (sideways || event.shiftKey) pan(sideways ? event.deltaX : event.deltaY);
  else return;
  event.preventDefault();
  moveCursor(undefined);
}

/** @param {1 | -1} direction */
function stepLane(direction) {
  const choices = lanes.filter(({ kind }) => kind !== "process");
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
  const { left, top } = timelineCanvas().getBoundingClientRect();
  const y = top + lane.top + lane.height / 2 - byId("lanes").scrollTop;
  showTip(tipOf(lane, item), left + Math.max(xOf(item.start), 0), y);
}

/**
 * Zooms about the cursor's item if that is in sight.
 * @param {number} factor
 */
function zoomBy(factor) {
  const item = view.cursor?.item ?? view.chosen[0]?.item;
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
  enter: () => chooseItem(view.cursor?.lane, view.cursor?.item),
  escape: () => chooseItem(undefined, undefined),
};

/** @param {string} key */
function press(key) {
  hideTip();
  KEYS[key]();
  redraw();
}

export function listenToTimeline() {
  listenToMouse();
  byId("lanes").addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    if (!(key in KEYS) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    press(key);
  });
  byId("lanes").addEventListener("blur", () => moveCursor(undefined));
  byId("zoom-in").addEventListener("click", () => press("+"));
  byId("zoom-out").addEventListener("click", () => press("-"));
  byId("zoom-all").addEventListener("click", () => press("0"));
}
