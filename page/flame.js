// A flame graph, with the root at the top. The trees come with every sum in them.

import { data, STATES } from "./data.js";
import { byId, fill, hideTip, hint, html, showTip, stateBar, swatch } from "./dom.js";
import { functionAt, placeOf } from "./stacks.js";
import { counted, duration, threadName } from "./words.js";

const BOX_HEIGHT = 24;
const NARROWEST_BOX = 0.004;
/** Places in a Box. */
const [TOTAL, CAUSED, FIRST_STATE] = [3, 4, 5];

/** The boxes from the root to the one that fills the width. */
let flamePath = [0];

/** @param {string} id */
const inputValue = (id) => /** @type {HTMLInputElement} */ (byId(id)).value;

/** @param {string} text */
const foldCase = (text) => text.normalize("NFKC").toLowerCase();

function currentFlame() {
  const { thread, boxes } = data.flames[Number(inputValue("flame-thread"))];
  const measure = Number(inputValue("flame-measure"));
  const search = foldCase(inputValue("flame-search").trim());
  const matches = data.functions.map((_, index) => {
    const { name, file } = functionAt(index);
    return search !== "" && foldCase(`${name} ${file}`).includes(search);
  });
  const title = thread < 0 ? "All threads" : threadName(thread);
  return { title, boxes, measure, search, matches };
}

/** @typedef {ReturnType<currentFlame>} Flame */

/** @param {Flame} flame @param {Box} box */
function boxTip({ title, boxes, measure }, box) {
  const func = box[0] < 0 ? null : functionAt(box[0]);
  const states = STATES.map(
    ({ key, title }, state) =>
      measure === TOTAL &&
      box[FIRST_STATE + state] > 0 &&
      html("span", {}, swatch(key), `${title} ${duration(box[FIRST_STATE + state])}`),
  );
  return [
    func?.name ?? title,
    func && placeOf(func),
    `${duration(box[measure])} of ${duration(boxes[0][measure])}`,
    ...states,
  ];
}

/** @param {Flame} flame @param {number[]} path @param {number} left @param {number} width */
function boxElement(flame, path, left, width) {
  const { boxes, measure, matches } = flame;
  const box = boxes[path[path.length - 1]];
  const func = box[0] < 0 ? null : functionAt(box[0]);
  const top = (path.length - 1) * BOX_HEIGHT;
  const times = STATES.map((_, state) =>
    measure === TOTAL || measure === FIRST_STATE + state ? box[FIRST_STATE + state] : 0,
  );
  const ink = `var(--${STATES[times.indexOf(Math.max(...times))].key})`;
  const element = html(
    "button",
    {
      type: "button",
      class: `${func?.own ? "own" : ""} ${matches[box[0]] ? "match" : ""}`,
      style: `left: ${left * 100}%; width: ${width * 100}%; top: ${top}px; --ink: ${ink}`,
      "data-value": box[measure],
    },
    html("bdi", {}, func?.name ?? flame.title),
    html("span", { class: "place" }, duration(box[measure])),
    stateBar(times),
  );
  element.addEventListener("click", () => {
    flamePath = path;
    drawFlame();
    /** @type {HTMLElement} */ (byId("flame-boxes").children[path.length - 1]).focus();
  });
  element.addEventListener("pointermove", ({ x, y }) => showTip(boxTip(flame, box), x, y));
  element.addEventListener("focus", () => {
    const { x, y } = element.getBoundingClientRect();
    showTip(boxTip(flame, box), x, y + 10);
  });
  element.addEventListener("pointerleave", hideTip);
  element.addEventListener("blur", hideTip);
  return element;
}

function drawFlame() {
  const flame = currentFlame();
  const { boxes, measure, search, matches } = flame;
  const found = boxes.filter((box) => box[measure] && matches[box[0]]).length;
  fill("flame-matches", search && counted(found, "match", "matches"));
  hideTip();

  const whole = boxes[flamePath[flamePath.length - 1]][measure];
  const placed = flamePath.map((_, i) => ({ path: flamePath.slice(0, i + 1), left: 0, width: 1 }));
  for (let i = placed.length - 1; i < placed.length; i++) {
    const { path } = placed[i];
    const [, firstChild, endChild] = boxes[path[path.length - 1]];
    for (let child = firstChild, left = placed[i].left; child < endChild; child++) {
      const width = boxes[child][measure] / whole;
      if (width >= NARROWEST_BOX) placed.push({ path: [...path, child], left, width });
      left += width;
    }
  }
  const depth = placed[placed.length - 1].path.length;
  byId("flame-boxes").style.height = whole ? `${depth * BOX_HEIGHT}px` : "";
  byId("flame-boxes").className = measure === CAUSED ? "caused" : "";
  if (whole)
    fill("flame-boxes", ...placed.map((at) => boxElement(flame, at.path, at.left, at.width)));
  else fill("flame-boxes", hint("There are no samples of this."));
}

export function showFlame() {
  const pids = new Map(
    data.processes.flatMap(({ pid, lanes }) => lanes.map(({ thread }) => [thread, pid])),
  );
  const threads = data.flames.map(({ thread }, value) => {
    const process = data.process_count > 1 ? ` (${pids.get(thread)})` : "";
    return html("option", { value }, thread < 0 ? "All threads" : threadName(thread) + process);
  });
  fill("flame-thread", ...threads);
  fill(
    "flame-measure",
    html("option", { value: TOTAL }, "All states"),
    html("option", { value: CAUSED }, "Wait caused"),
    ...STATES.map(({ title }, state) => html("option", { value: FIRST_STATE + state }, title)),
  );
  for (const id of ["flame-thread", "flame-measure"]) {
    byId(id).addEventListener("change", () => {
      flamePath = [0];
      drawFlame();
    });
  }
  byId("flame-search").addEventListener("input", drawFlame);
  drawFlame();
}
