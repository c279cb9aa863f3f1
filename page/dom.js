// Elements are built from nodes and text, never from markup.

import { printable } from "./words.js";

/** @param {Child[]} children */
const nodesOf = (children) =>
  children.flatMap((child) =>
    child ? [typeof child === "string" ? printable(child) : child] : [],
  );

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes those that are false are left out
 * @param {Child[]} children
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes))
    if (value !== false) element.setAttribute(name, `${value}`);
  element.append(...nodesOf(children));
  return element;
}

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => HTMLElement} */
export const html = (tag, attributes, ...children) =>
  furnish(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes, ...children) =>
  furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {() => void} action @param {Attributes} attributes @param {Child[]} children */
export function button(action, attributes, ...children) {
  const element = html("button", { type: "button", ...attributes }, ...children);
  element.addEventListener("click", action);
  return element;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const controlById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @param {string} id @param {Child[]} children */
export const fill = (id, ...children) => byId(id).replaceChildren(...nodesOf(children));

/** @param {Child[]} children */
export const hint = (...children) => html("p", { class: "hint" }, ...children);

/**
 * Shows which of the buttons in an element is the chosen one.
 * @param {string} id @param {number} chosen
 */
export function pressOne(id, chosen) {
  const buttons = byId(id).querySelectorAll("button");
  for (const [index, each] of buttons.entries())
    each.setAttribute("aria-pressed", `${index === chosen}`);
}

/** Where in the window the header ends, if it stays there. */
export const headerBottom = () =>
  getComputedStyle(byId("header")).position === "sticky" ? byId("header").offsetHeight : 0;

/**
 * Unlike scrollIntoView(), it leaves a notebook round the page where it is.
 * @param {Element} element
 */
export const scrollWindowTo = (element) =>
  scrollBy(0, element.getBoundingClientRect().top - headerBottom());
