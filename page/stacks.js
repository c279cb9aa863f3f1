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
 * "app.py:12 in handle", for the user's own code if there is any.
 * @param {number} stack
 */
export function describeStack(stack) {
  const frames = framesOf(stack);
  const frame = frames.find(({ own }) => own) ?? frames[0];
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
 * @param {"holder" | "waiter"} role
 * @param {string} name
 * @param {string} doing
 * @param {number} stack
 */
export function stackCard(role, name, doing, stack) {
  const title = html("h3", {}, html("bdi", {}, name), " ", html("span", {}, doing));
  return html("div", { class: `stack ${role}` }, title, frameList(stack));
}
