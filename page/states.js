// The colours of a thread's states, as elements.

import { STATES } from "./data.js";
import { html } from "./dom.js";
import { duration } from "./words.js";

/** @param {string} ink */
export const swatch = (ink) => html("i", { class: "swatch", style: `--ink: var(--${ink})` });

/** @param {number[]} times for each state */
export function stateBar(times) {
  const parts = STATES.map(
    ({ key }, state) =>
      times[state] > 0 && html("i", { style: `flex: ${times[state]}; background: var(--${key})` }),
  );
  return html("span", { class: "state-bar" }, ...parts);
}

/** @param {number[]} times for each state */
export const stateLines = (times) =>
  STATES.map(
    ({ key, title }, state) =>
      times[state] > 0 && html("span", {}, swatch(key), `${title} ${duration(times[state])}`),
  );

export const stateLegend = () =>
  STATES.map(({ key, title, label }) =>
    html("li", { title: `The thread ${label}` }, swatch(key), title),
  );
