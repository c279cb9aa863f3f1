// The boxes of a flame graph: what each measures, which a search finds, and where they lie.

import { data, STATES } from "./data.js";
import { functionAt } from "./stacks.js";

/** Places in a Box. */
const [FIRST_MEASURE, FIRST_LINE] = [3, 14];

/** In the order of a Box. */
export const MEASURES = [
  "All states",
  "Wait caused",
  "Lock wait caused",
  "GIL wait caused",
  ...STATES.map(({ title }) => title),
];
export const FIRST_STATE = MEASURES.length - STATES.length;

/** @param {Box} box @param {number} measure */
export const timeIn = (box, measure) => box[FIRST_MEASURE + measure];

/** @param {string} text */
const foldCase = (text) => text.normalize("NFKC").toLowerCase();

/** @param {Box} box @param {number} line @param {number} measure */
function wasAtLine(box, line, measure) {
  for (let i = FIRST_LINE; i < box.length; i += 2)
    if (box[i] === line && box[i + 1] & (1 << measure)) return true;
  return functionAt(box[0]).line === line;
}

/**
 * @param {string} search part of a function's name or file, or "app.py:12"
 * @param {number} measure
 * @returns {(box: Box) => boolean}
 */
export function boxMatcher(search, measure) {
  const [, text, line] = /^(.*?)(?::(\d+)(?: in .*)?|:)?$/s.exec(foldCase(search.trim())) ?? [];
  if (!text && !line) return () => false;
  const named = data.functions.map((_, index) => {
    const { name, file } = functionAt(index);
    return foldCase(`${name} ${file}`).includes(text);
  });
  return (box) =>
    named[box[0]] && timeIn(box, measure) > 0 && (!line || wasAtLine(box, Number(line), measure));
}

/**
 * The boxes from the root to this one, which is the root itself if it has no time.
 * @param {Box[]} boxes @param {number} index @param {number} measure
 */
export function pathToBox(boxes, index, measure) {
  const path = [timeIn(boxes[index], measure) ? index : 0];
  while (path[0]) path.unshift(boxes.findIndex((box) => box[1] <= path[0] && path[0] < box[2]));
  return path;
}

/**
 * Those that are wide enough to show, when the last of the path fills the width.
 * @param {Box[]} boxes @param {number[]} path @param {number} measure
 * @param {number} narrowest as a share of the width
 */
export function placeBoxes(boxes, path, measure, narrowest) {
  const whole = timeIn(boxes[path[path.length - 1]], measure);
  if (!whole) return [];
  const placed = path.map((index, depth) => ({ index, depth, left: 0, width: 1 }));
  for (let i = placed.length - 1; i < placed.length; i++) {
    const [, firstChild, endChild] = boxes[placed[i].index];
    for (let index = firstChild, { left, depth } = placed[i]; index < endChild; index++) {
      const width = timeIn(boxes[index], measure) / whole;
      if (width >= narrowest) placed.push({ index, depth: depth + 1, left, width });
      left += width;
    }
  }
  return placed;
}
