// The timeline's mouse.

import { tipOf } from "./describe.js";
import { byId } from "./dom.js";
import { itemAt } from "./items.js";
import { lanes } from "./lanes.js";
import { chooseItem, keepRange, moveCursor, timelineCanvas } from "./timeline.js";
import { showTip } from "./tip.js";
import { pan, timeOf, view, ZOOM_STEP, zoomAbout, zoomTo } from "./view.js";

const NEAR_PIXELS = 2;

/** @param {MouseEvent} event */
function pointAt(event) {
  const y = event.offsetY + view.scroll;
  const lane = lanes.find(({ top, height }) => y < top + height);
  const item = lane && itemAt(lane, timeOf(event.offsetX), y, timeOf(NEAR_PIXELS) - view.start);
  moveCursor(lane, item);
  if (lane && item) showTip(tipOf(lane, item), event.clientX, event.clientY);
}

/**
 * The page stays still, or a double click would miss.
 * @param {MouseEvent} event
 */
function chooseByMouse({ clientX, clientY }) {
  const { lane, item } = view.cursor ?? {};
  chooseItem(lane && item ? { lane, item } : null);
  if (lane && item && byId("choice").getBoundingClientRect().top > innerHeight - 60)
    showTip([...tipOf(lane, item), "↓ More is under the timeline."], clientX, clientY);
}

export function listenToMouse() {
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
      keepRange();
      moveCursor(undefined);
    }
  });
  canvas.addEventListener("pointerup", (event) => {
    if (drag && !drag.moved) {
      pointAt(event);
      chooseByMouse(event);
    }
  });
  canvas.addEventListener("lostpointercapture", () => {
    drag = null;
  });
  canvas.addEventListener("pointerleave", () => moveCursor(undefined));
  canvas.addEventListener("dblclick", () => {
    if (view.cursor?.item) zoomTo(view.cursor.item);
    keepRange();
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
  keepRange();
  moveCursor(undefined);
}
