// The timeline's elements, and what can be done with it.

import { recall, remember } from "./address.js";
import { data } from "./data.js";
import { detailsOf } from "./details.js";
import { button, byId, fill, headerBottom, html } from "./dom.js";
import { drawTimeline } from "./draw.js";
import { focusOf } from "./focus.js";
import { allItemsOf } from "./items.js";
import { showLabels } from "./labels.js";
import { allLanes, arrangeLanes, buildLanes, lanes, middleOf } from "./lanes.js";
import { stateLegend, swatch } from "./states.js";
import { hideTip } from "./tip.js";
import { setRange, ticks, view, xOf, zoomTo } from "./view.js";
import { duration, moment } from "./words.js";

const TICK_WIDTH = 50;
/** Lanes in focus stay in their places if they lie within so many pixels of the top. */
const NEAR_THE_TOP = 260;

let drawingIsDue = false;
/** The range as the address has it. */
let keptRange = "";

export const timelineCanvas = () => /** @type {HTMLCanvasElement} */ (byId("canvas"));

function drawNow() {
  drawingIsDue = false;
  const canvas = timelineCanvas();
  view.scroll = Math.round(byId("lanes").scrollTop);
  drawTimeline(canvas);
  const { step, times } = ticks();
  fill(
    "ticks",
    ...times
      .filter((at) => xOf(at) < view.width - TICK_WIDTH)
      .map((at) => html("span", { style: `left:${xOf(at)}px` }, moment(at, step))),
  );
  fill("range", `${duration(view.end - view.start)} of ${duration(data.duration_ns)}`);
  Object.assign(canvas.dataset, { start: view.start, end: view.end });
}

export function redraw() {
  if (!drawingIsDue) requestAnimationFrame(drawNow);
  drawingIsDue = true;
}

function fitCanvas() {
  const [frame, labels, canvas] = [byId("lanes"), byId("labels"), timelineCanvas()];
  view.width = Math.max(frame.clientWidth - labels.offsetWidth, 1);
  view.height = Math.max(frame.clientHeight, 1);
  frame.style.setProperty("--width", `${frame.clientWidth}px`);
  canvas.width = Math.round(view.width * devicePixelRatio);
  canvas.height = Math.round(view.height * devicePixelRatio);
  canvas.style.width = `${view.width}px`;
  canvas.style.height = `${view.height}px`;
  drawNow();
}

/**
 * Where a lane's middle is in the window.
 * @param {Lane} lane
 */
export const levelOf = (lane) =>
  byId("lanes").getBoundingClientRect().top + middleOf(lane) - byId("lanes").scrollTop;

/** @param {Lane} lane */
export function scrollToLane(lane) {
  const frame = byId("lanes");
  if (lane.top < frame.scrollTop || lane.top + lane.height > frame.scrollTop + frame.clientHeight)
    frame.scrollTop = lane.top - frame.clientHeight / 2;
}

/** Scrolls no further than brings the lanes in focus into the window. */
export function revealFocus() {
  const frame = byId("lanes");
  frame.scrollTop = 0;
  const depth = Math.max(0, ...(view.focus?.lanes ?? []).map(({ top, height }) => top + height));
  const bottom = frame.getBoundingClientRect().top + Math.min(depth, frame.clientHeight) + 12;
  const top = byId("timeline").getBoundingClientRect().top - headerBottom();
  scrollBy(0, Math.min(Math.max(bottom - innerHeight, 0), top));
}

/** @param {Lane | undefined} lane @param {Item} [item] */
export function moveCursor(lane, item) {
  view.cursor = lane ? { lane, item } : null;
  byId("labels").querySelector(".current")?.classList.remove("current");
  if (lane) byId("labels").children[lanes.indexOf(lane)].classList.add("current");
  hideTip();
  redraw();
}

/** In nanoseconds, or empty for the whole recording. */
function rangeWords() {
  const isWhole = view.end - view.start >= data.duration_ns;
  return isWhole ? "" : `${Math.round(view.start)}-${Math.round(view.end)}`;
}

/** After anything that may have panned or zoomed. */
export function keepRange() {
  if (rangeWords() !== keptRange) remember({ at: "timeline", range: rangeWords() }, true);
  keptRange = rangeWords();
  redraw();
}

function showRange() {
  const [start, end] = (recall("range") ?? "").split("-").map(Number);
  if (Number.isFinite(end - start)) setRange(start, end);
  else setRange(0, data.duration_ns);
  keptRange = rangeWords();
}

function showFocus() {
  view.focus = focusOf(recall("focus") ?? `${data.findings[0]?.focus}`);
  view.cursor = null;
  const marked = view.focus?.lanes ?? [];
  arrangeLanes([], "");
  const lifted = marked.some(({ top, height }) => top + height > NEAR_THE_TOP) ? marked : [];
  arrangeLanes(lifted, view.focus?.title ?? "");
  showLabels(lifted, clearFocus);
}

function showChosen() {
  const [laneIndex, itemIndex] = (recall("item") ?? "").split("-").map(Number);
  const lane = allLanes[laneIndex];
  const item = lane && allItemsOf(lane)[itemIndex];
  view.chosen = item ? { lane, item } : null;
  fill("choice", view.chosen && detailsOf(view.chosen));
  redraw();
}

export function showTimeline() {
  showRange();
  showFocus();
  showChosen();
  if (view.chosen) scrollToLane(view.chosen.lane);
  else byId("lanes").scrollTop = 0;
  fitCanvas();
}

/** @param {Mark | null} mark */
export function chooseItem(mark) {
  const item = mark && `${allLanes.indexOf(mark.lane)}-${allItemsOf(mark.lane).indexOf(mark.item)}`;
  remember({ at: "timeline", item });
  showChosen();
}

function clearFocus() {
  remember({ at: "timeline", focus: "none" });
  showFocus();
  redraw();
}

/** The chosen item first, and the next time the focus. */
export const clearMarks = () => (view.chosen ? chooseItem(null) : clearFocus());

/**
 * Zooms to it, marks it, and brings it into the window.
 * @param {number | "path"} focus
 * @param {Record<string, number>} changes to the address that go with it
 * @param {() => void} showChanges
 */
export function chooseFocus(focus, changes = {}, showChanges = () => {}) {
  zoomTo(focusOf(`${focus}`)?.period ?? { start: 0, end: data.duration_ns });
  remember({ at: "focus", ...changes, focus, range: rangeWords(), item: null });
  showChanges();
  showTimeline();
  revealFocus();
}

/** @param {number | "path"} focus */
export const focusButton = (focus) =>
  button(() => chooseFocus(focus), { class: "link" }, "Show it in the timeline");

export function buildTimeline() {
  buildLanes();
  const mix = swatch("muted");
  mix.classList.add("striped");
  fill(
    "timeline-legend",
    ...stateLegend(),
    html("li", { title: "Paler where no wait for it was recorded" }, swatch("hold"), "Lock held"),
    html("li", { title: "A garbage collection" }, swatch("gc"), "GC"),
    html("li", { title: "Known only from totals: shares are right, order is unknown" }, mix, "Mix"),
    data.focuses.length > 0 &&
      html("li", { title: "A finding's worst incident, or a request" }, swatch("band"), "Chosen"),
  );
  if (data.merged.length) fill("merged", html("b", {}, "To fit the page: "), data.merged.join(" "));
  new ResizeObserver(fitCanvas).observe(byId("lanes"));
  byId("lanes").addEventListener("scroll", redraw);
}
