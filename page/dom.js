// Elements are built from nodes and text, never from markup.

import { STATES } from "./data.js";
import { printable } from "./words.js";

/** @typedef {Node | string | null | false} Child */

/** @param {Child[]} children */
const nodesOf = (children) =>
  children.flatMap((child) =>
    child ? [typeof child === "string" ? printable(child) : child] : [],
  );

/**
 * @template {Element} T
 * @param {T} element
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...nodesOf(children));
  return element;
}

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: Child[]) => HTMLElement} */
export const html = (tag, attributes, ...children) =>
  furnish(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes, ...children) =>
  furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id @param {Child[]} children */
export const fill = (id, ...children) => byId(id).replaceChildren(...nodesOf(children));

/** @param {string} text */
export const hint = (text) => html("p", { class: "hint" }, text);

/** @param {string} key */
export const swatch = (key) => html("i", { class: "swatch", style: `--ink: var(--${key})` });

/** @param {number[]} times for each state */
export function stateBar(times) {
  const parts = STATES.map(
    ({ key }, state) =>
      times[state] > 0 && html("i", { style: `flex: ${times[state]}; background: var(--${key})` }),
  );
  return html("span", { class: "state-bar" }, ...parts);
}

export const stateLegend = () =>
  STATES.map(({ key, title, label }) =>
    html("li", { title: `The thread ${label}` }, swatch(key), title),
  );

/** @param {Child[]} lines @param {number} x @param {number} y in the window */
export function showTip(lines, x, y) {
  const tip = byId("tip");
  fill("tip", ...lines.map((line) => line && html("div", {}, line)));
  tip.hidden = false;
  const below = y + 18 + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(8, Math.min(x + 12, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${below ? y + 18 : y - tip.offsetHeight - 12}px`;
}

export function hideTip() {
  byId("tip").hidden = true;
}
