// The sorts of column that tables have.

import { data } from "./data.js";
import { html, svg } from "./dom.js";
import { counted, duration, estimate } from "./words.js";

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number | null} value
 * @param {(value: number, row: Row) => string} words
 * @returns {Column<Row>}
 */
export function figure(title, value, words = (ns) => estimate(duration(ns))) {
  /** @param {Row} row */
  function show(row) {
    const number = value(row);
    return number ? words(number, row) : html("span", { class: "nil" }, number === 0 ? "0" : "–");
  }
  return { title, value, show };
}

/** @returns {Column<{pid: number}>[]} */
export const pidColumn = () =>
  data.processes.length > 1 ? [figure("Process", ({ pid }) => pid, String)] : [];

/**
 * @template Row
 * @param {string} title @param {(row: Row) => string} name @param {(row: Row) => string} note
 * @returns {Column<Row>}
 */
export function nameColumn(title, name, note = () => "") {
  /** @param {Row} row */
  const show = (row) =>
    html("div", {}, html("bdi", {}, name(row)), " ", html("span", { class: "hint" }, note(row)));
  return { title, value: name, show, text: true };
}

/**
 * All of a column's histograms share one axis, with a bar for each doubling.
 * @template Row
 * @param {string} title @param {Row[]} rows @param {(row: Row) => HistogramBar[]} barsOf
 * @param {string} ink @param {string} noun
 * @returns {Column<Row>}
 */
export function histogramColumn(title, rows, barsOf, ink, noun = "wait") {
  const [width, height] = [130, 26];
  const all = rows.flatMap(barsOf);
  const high = Math.max(...all.map(([, to]) => to));
  const low = Math.max(Math.min(high / 2 ** 10, ...all.map(([from]) => from)), 1);
  /** @param {number} ns */
  const place = (ns) => (width * Math.log(Math.max(ns, low) / low)) / Math.log(high / low);

  /** @param {Row} row */
  function show(row) {
    const tallest = Math.max(...barsOf(row).map(([, , waits]) => waits));
    const bars = barsOf(row).map(([from, to, waits]) => {
      const tall = Math.max((height * waits) / tallest, 1.5);
      const box = { x: place(from), y: height - tall, width: place(to) - place(from) - 1 };
      const words = `${counted(waits, noun)} of ${duration(from)} to ${duration(to)}`;
      const look = { height: tall, fill: `var(--${ink})`, "data-count": waits };
      return svg("rect", { ...box, ...look }, svg("title", {}, words));
    });
    return bars.length ? svg("svg", { class: "histogram", width, height }, ...bars) : "";
  }
  const range = `${duration(low)} to ${duration(high)}`.replaceAll(" ", "\u00a0");
  return { title: all.length ? `${title}, ${range}` : "", show };
}
