// Figures in the words of the text report.

import { data } from "./data.js";

/** @type {[number, string][]} */
const UNITS = [
  [1e3, "µs"],
  [1e6, "ms"],
  [1e9, "s"],
  [60e9, "min"],
  [3600e9, "h"],
];

/** @param {number} ns */
export function duration(ns) {
  if (ns < 1000) return ns ? `${Math.round(ns)} ns` : "0";
  const [size, unit] = UNITS.find(([size]) => ns / size < 999.5) ?? UNITS[UNITS.length - 1];
  const value = ns / size;
  return `${value.toFixed(Number(value < 9.995) + Number(value < 99.95))} ${unit}`;
}

/**
 * A figure with the mark of an estimate, which all have in a recording that was sampled.
 * @param {string} words
 */
export const estimate = (words, isEstimated = false) =>
  isEstimated || data.estimated ? `~${words}` : words;

/**
 * A time from the recording's start, exact to `step`.
 * @param {number} ns
 * @param {number} step
 */
export function moment(ns, step) {
  return `${(ns / 1e9).toFixed(Math.max(0, Math.ceil(9 - Math.log10(step) - 1e-9)))} s`;
}

/** @param {number} number */
export const count = (number) => number.toLocaleString("en-US");

/** @param {number} number @param {string} one */
export const counted = (number, one, many = `${one}s`) =>
  `${count(number)} ${number === 1 ? one : many}`;

/** @param {number} share */
export const percent = (share) =>
  share > 0 && share <= 0.005 ? "<1%" : `${Math.round(share * 100)}%`;

/**
 * Makes control characters and overrides of direction visible.
 * @param {string} text
 */
export function printable(text) {
  return text.replace(
    /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`,
  );
}

/**
 * "app.py", or "logging/__init__.py"
 * @param {string} path
 */
export const shortPath = (path) =>
  path
    .split("/")
    .slice(path.endsWith("/__init__.py") ? -2 : -1)
    .join("/");

/** @param {ProcessData} process */
export const commandOf = (process) =>
  process.argv.map((word, i) => (i < 2 && /^\S+$/.test(word) ? shortPath(word) : word)).join(" ");

/** @param {number} resource */
export const resourceName = (resource) => data.resources[resource];
