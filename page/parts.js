// A time divided into parts: a request, the critical path, or a wait among its holders.

import { STATES } from "./data.js";
import { hint, html } from "./dom.js";
import { stackLine } from "./stacks.js";
import { counted, duration, estimate, percent } from "./words.js";

/** Parts past the first few that are less than this share are folded. */
const LEAST_SHARE = 0.02;
const FEW_PARTS = 3;

/** @param {Part} part @param {number} whole */
function partRow({ time_ns, state, words, stack, estimated }, whole) {
  const share = time_ns / whole;
  const ink = STATES[state]?.key ?? "quiet-hold";
  const bar = html("i", { style: `width: ${100 * share}%; background: var(--${ink})` });
  return html(
    "li",
    { "data-value": time_ns },
    html("b", { class: "time" }, estimate(duration(time_ns), estimated)),
    html("span", { class: "share" }, estimate(percent(share), estimated)),
    html("span", { class: "track" }, bar),
    stackLine(stack, words),
  );
}

/** @param {Part[]} parts longest first @param {number} whole */
export function partList(parts, whole) {
  if (!parts.length) return hint("The trace says nothing of this time.");
  const rows = parts.map((part) => partRow(part, whole));
  const first = parts.findIndex(
    ({ time_ns }, i) => i >= FEW_PARTS && time_ns < whole * LEAST_SHARE,
  );
  const small = first < 0 ? [] : rows.splice(first);
  const summary = html("summary", { class: "hint" }, counted(small.length, "smaller part"));
  return html(
    "div",
    {},
    html("ol", { class: "parts" }, ...rows),
    small.length > 0 && html("details", {}, summary, html("ol", { class: "parts" }, ...small)),
  );
}
