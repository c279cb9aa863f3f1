// A flame graph, with the root at the top. The trees come with every sum in them.

import { actorWords } from "./actors.js";
import { recall, recallIndex, remember } from "./address.js";
import { boxMatcher, FIRST_STATE, MEASURES, pathToBox, placeBoxes, timeIn } from "./boxes.js";
import { data, STATES } from "./data.js";
import { button, byId, controlById, fill, hint, html } from "./dom.js";
import { functionAt, placeOf } from "./stacks.js";
import { stateBar, stateLines } from "./states.js";
import { hideTip, showTip } from "./tip.js";
import { count, counted, duration } from "./words.js";

const [BOX_HEIGHT, NARROWEST_BOX] = [24, 5];

/** @param {number} actor */
const flameTitle = (actor) => (actor < 0 ? "All threads" : actorWords(actor));

function currentFlame() {
  const tree = recallIndex("thread", data.flames.length);
  const { actor, boxes } = data.flames[tree];
  const measure = recallIndex("measure", MEASURES.length);
  const search = recall("search") ?? "";
  const path = pathToBox(boxes, recallIndex("box", boxes.length), measure);
  return {
    tree,
    title: flameTitle(actor),
    boxes,
    measure,
    search,
    path,
    matches: boxMatcher(search, measure),
  };
}

/** @typedef {ReturnType<currentFlame>} Flame */

/** @param {number} index of the box that is to fill the width */
function zoomFlame(index) {
  remember({ at: "flame", box: index || null });
  showFlame();
}

/** @param {Flame} flame @param {ReturnType<placeBoxes>[0]} place */
function boxElement({ title, boxes, measure, matches }, { index, depth, left, width }) {
  const box = boxes[index];
  const func = box[0] < 0 ? null : functionAt(box[0]);
  const times = STATES.map((_, state) =>
    !measure || measure === FIRST_STATE + state ? timeIn(box, FIRST_STATE + state) : 0,
  );
  const ink = `var(--${STATES[times.indexOf(Math.max(...times))].key})`;
  function choose() {
    zoomFlame(index);
    /** @type {HTMLElement} */ (byId("flame-boxes").children[depth]).focus();
  }
  const element = button(
    choose,
    {
      class: `${func?.own ? "own" : ""} ${matches(box) ? "match" : ""}`,
      style: `left: ${left * 100}%; width: ${width * 100}%; top: ${depth * BOX_HEIGHT}px; --ink: ${ink}`,
      "data-value": timeIn(box, measure),
    },
    html("bdi", {}, func?.name ?? title),
    html("span", { class: "place" }, duration(timeIn(box, measure))),
    stateBar(times),
  );
  const tip = () => [
    func?.name ?? title,
    func && placeOf(func),
    `${duration(timeIn(box, measure))} of ${duration(timeIn(boxes[0], measure))}`,
    ...(measure ? [] : stateLines(times)),
  ];
  element.addEventListener("pointermove", ({ x, y }) => showTip(tip(), x, y));
  element.addEventListener("focus", () => {
    const { x, y } = element.getBoundingClientRect();
    showTip(tip(), x, y + 10);
  });
  element.addEventListener("pointerleave", hideTip);
  element.addEventListener("blur", hideTip);
  return element;
}

/** @param {Flame} flame @param {Box[]} shown */
function showMatches({ boxes, search, matches, path }, shown) {
  const found = shown.filter(matches).length;
  const hidden = boxes.filter(matches).length - found;
  const why = path.length > 1 ? "outside this zoom or too narrow" : "too narrow to show";
  fill("flame-matches", search.trim() && counted(found, "match", "matches"));
  fill("flame-hidden", hidden > 0 && `(${count(hidden)} ${why})`);
}

export function showFlame() {
  const flame = currentFlame();
  const { tree, boxes, measure, search, path } = flame;
  controlById("flame-thread").value = `${tree}`;
  controlById("flame-measure").value = `${measure}`;
  if (controlById("flame-search").value !== search) controlById("flame-search").value = search;
  byId("flame-out").hidden = path.length === 1;
  hideTip();

  const placed = placeBoxes(boxes, path, measure, NARROWEST_BOX / Math.max(innerWidth, 320));
  showMatches(
    flame,
    placed.map(({ index }) => boxes[index]),
  );
  const depth = placed[placed.length - 1]?.depth;
  byId("flame-boxes").style.height = placed.length ? `${(depth + 1) * BOX_HEIGHT}px` : "";
  byId("flame-boxes").className = measure && measure < FIRST_STATE ? "caused" : "";
  if (placed.length) fill("flame-boxes", ...placed.map((place) => boxElement(flame, place)));
  else fill("flame-boxes", hint("There are no samples of this."));
}

/** @param {KeyboardEvent} event */
function zoomOutOnEscape(event) {
  const isElsewhere =
    event.target !== document.body && !byId("flame").contains(/** @type {Node} */ (event.target));
  if (event.key !== "Escape" || isElsewhere || byId("flame-out").hidden) return;
  event.preventDefault(); // which would clear the search
  zoomFlame(0);
}

export function buildFlame() {
  const threads = data.flames.map(({ actor }) => flameTitle(actor));
  for (const [key, titles] of Object.entries({ thread: threads, measure: MEASURES })) {
    const id = `flame-${key}`;
    fill(id, ...titles.map((title, value) => html("option", { value }, title)));
    byId(id).addEventListener("change", () => {
      remember({ at: "flame", [key]: Number(controlById(id).value) || null, box: null });
      showFlame();
    });
  }
  byId("flame-search").addEventListener("input", () => {
    remember({ at: "flame", search: controlById("flame-search").value }, true);
    showFlame();
  });
  byId("flame-out").addEventListener("click", () => zoomFlame(0));
  addEventListener("resize", showFlame);
  addEventListener("keydown", zoomOutOnEscape);
}
