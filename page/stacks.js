// Stacks: as a place, as a line that unfolds, and as a card.

import { data } from "./data.js";
import { hint, html } from "./dom.js";
import { shortPath } from "./words.js";

/** @param {number} index */
export function functionAt(index) {
  const [name, file, line, own] = data.functions[index];
  return { name: data.texts[name], file: data.texts[file], line, own: own === 1 };
}

/**
 * Innermost first.
 * @param {number} stack
 */
function framesOf(stack) {
  const frames = [];
  for (let index = stack; index >= 0; index = data.frames[index][0]) {
    const [, func, line, source] = data.frames[index];
    frames.push({ ...functionAt(func), line, source: data.texts[source] ?? "" });
  }
  return frames;
}

/**
 * A built-in has the file "~".
 * @param {{file: string, line: number}} frame
 */
export const placeOf = ({ file, line }) =>
  file === "~" ? "" : shortPath(file) + (line ? `:${line}` : "");

/**
 * The user's own code if there is any.
 * @param {number} stack
 */
function chiefFrame(stack) {
  const frames = framesOf(stack);
  return frames.find(({ own }) => own) ?? frames[0];
}

/**
 * "app.py:12 in handle"
 * @param {number} stack
 */
export function describeStack(stack) {
  const frame = chiefFrame(stack);
  return frame ? [placeOf(frame), frame.name].filter(Boolean).join(" in ") : "";
}

/** @param {number} stack */
function frameList(stack) {
  const frames = framesOf(stack);
  if (!frames.length) return hint("No stack was recorded.");
  const items = frames.map((frame, depth) =>
    html(
      "li",
      { class: frame.own ? "own" : "" },
      html("span", { class: "function" }, frame.name),
      html("span", { class: "place", title: frame.file }, placeOf(frame)),
      (frame.own || depth === 0) && frame.source && html("code", {}, frame.source),
    ),
  );
  return html("ol", { class: "frames", tabindex: 0 }, ...items);
}

/**
 * Words, their place and its source. Choosing it unfolds the whole stack.
 * @param {number} stack @param {string} words
 */
export function stackLine(stack, words) {
  const frame = chiefFrame(stack);
  if (!frame) return html("div", { class: "line" }, html("div", {}, words));
  const isPlaced = words.includes(` at ${placeOf(frame)}`);
  const summary = html(
    "summary",
    {},
    `${words} `,
    !isPlaced && html("span", { class: "hint" }, `at ${describeStack(stack)} `),
    frame.source && html("code", {}, frame.source),
  );
  return html("details", { class: "line" }, summary, frameList(stack));
}

/**
 * @param {"holder" | "waiter"} role
 * @param {Child} who @param {string} doing @param {number} stack @param {Child[]} notes
 */
export function stackCard(role, who, doing, stack, ...notes) {
  const title = html("h3", {}, who, " ", html("span", { class: "doing" }, doing));
  return html("div", { class: `card ${role}` }, title, ...notes, frameList(stack));
}
