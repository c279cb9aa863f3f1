// The names to the left of the lanes.

import { hasManyProcesses, pidOf } from "./actors.js";
import { button, fill, html } from "./dom.js";
import { lanes } from "./lanes.js";
import { view } from "./view.js";

/** So many characters at a name's end are never cut: they tell the threads of a pool apart. */
const KEPT_ENDING = 4;

/** @param {Lane} lane @param {boolean} isLifted away from its process's heading */
function laneLabel(lane, isLifted) {
  const characters = [...lane.label];
  const cut = /\d\D?$/.test(lane.label) ? -KEPT_ENDING : characters.length;
  const pieces = [characters.slice(0, cut), characters.slice(cut)];
  const name = html("bdi", {}, ...pieces.map((piece) => html("span", {}, piece.join(""))));
  const pid = isLifted && hasManyProcesses && lane.actor >= 0 && pidOf(lane.actor);
  const note = [lane.note, pid && `pid ${pid}`].filter(Boolean).join(", ");
  const attributes = {
    class: lane.kind + (view.focus?.lanes.includes(lane) ? " marked" : ""),
    title: `${lane.label} ${note}`,
    style: `height: ${lane.height}px`,
  };
  return html("div", attributes, name, html("small", {}, note));
}

/** @param {Lane[]} lifted @param {() => void} putBack */
export function showLabels(lifted, putBack) {
  const labels = lanes.map((lane) => laneLabel(lane, lifted.includes(lane)));
  if (lifted.length) labels[0].append(button(putBack, { class: "link" }, "Put them back"));
  fill("labels", ...labels);
}
