// The timeline's elements, and what can be done with it.

import { data } from "./data.js";
import { detailsOf } from "./describe.js";
import { byId, fill, hideTip, html, stateLegend, swatch } from "./dom.js";
import { drawTimeline } from "./draw.js";
import { buildLanes, laneOfThread, lanes } from "./lanes.js";
import { setRange, ticks, view, xOf, zoomTo } from "./view.js";
import { duration, moment } from "./words.js";

const TICK_WIDTH = 50;

let drawingIsDue = false;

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
  canvas.width = Math.round(view.width * devicePixelRatio);
  canvas.height = Math.round(view.height * devicePixelRatio);
  canvas.style.width = `${view.width}px`;
  canvas.style.height = `${view.height}px`;
  drawNow();
}

/** @param {Lane} lane */
export function scrollToLane(lane) {
  const frame = byId("lanes");
  if (lane.top < frame.scrollTop || lane.top + lane.height > frame.scrollTop + view.height)
    frame.scrollTop = lane.top - view.height / 2;
}

/** @param {Lane | undefined} lane @param {Item} [item] */
export function moveCursor(lane, item) {
  view.cursor = lane ? { lane, item } : null;
  byId("labels").querySelector(".current")?.classList.remove("current");
  if (lane) byId("labels").children[lanes.indexOf(lane)].classList.add("current");
  hideTip();
  redraw();
}

/** @param {Lane | undefined} lane @param {Item | undefined} item */
export function chooseItem(lane, item) {
  view.chosen = lane && item ? [{ lane, item }] : [];
  fill("choice", ...(lane && item ? detailsOf(lane, item) : []));
  redraw();
}

/** @param {number} index of a finding */
function waitsOfFinding(index) {
  const marks = data.processes.flatMap(({ marks }) => marks);
  return marks.flatMap(([finding, thread, wait]) => {
    const lane = finding === index && laneOfThread(thread);
    return lane ? [{ lane, item: lane.waits[wait] }] : [];
  });
}

/**
 * Marks a finding's worst instance.
 * @param {number} index
 * @param {boolean} zoom
 */
export function showIncident(index, zoom) {
  const finding = data.findings[index];
  const instance = { start: finding.start_ns, end: finding.start_ns + finding.duration_ns };
  view.instance = finding.duration_ns ? instance : null;
  view.chosen = waitsOfFinding(index);
  fill("choice");
  if (zoom) {
    zoomTo(view.instance ?? { start: 0, end: data.duration_ns });
    const lane = view.chosen[0]?.lane ?? laneOfThread(finding.holder?.thread ?? -1);
    if (lane) scrollToLane(lane);
  }
  redraw();
}

/** @param {Lane} lane */
function laneLabel(lane) {
  const attributes = { class: lane.kind, title: lane.label, style: `height: ${lane.height}px` };
  return html("div", attributes, html("bdi", {}, lane.label), html("span", {}, lane.note));
}

export function showTimeline() {
  buildLanes();
  fill("labels", ...lanes.map(laneLabel));
  const mix = swatch("muted");
  mix.classList.add("striped");
  fill(
    "timeline-legend",
    ...stateLegend(),
    html("li", { title: "Paler where nobody waited" }, swatch("hold"), "Lock held"),
    html("li", { title: "A garbage collection" }, swatch("gc"), "GC"),
    html("li", { title: "Known only from totals: shares are right, order is unknown" }, mix, "Mix"),
    data.findings.length > 0 &&
      html("li", { title: "The chosen finding's worst instance" }, swatch("band"), "Worst"),
  );
  if (data.merged.length) fill("merged", html("b", {}, "To fit the page: "), data.merged.join(" "));
  setRange(0, data.duration_ns);
  fitCanvas();
  new ResizeObserver(fitCanvas).observe(byId("lanes"));
  byId("lanes").addEventListener("scroll", redraw);
}
