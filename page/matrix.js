// Who blocked whom: a row for each waiter, with a column for each holder if those fit.

import { recall, remember } from "./address.js";
import { data } from "./data.js";
import { button, byId, controlById, fill, hint, html } from "./dom.js";
import { foldMatrix } from "./folding.js";
import { commandOf, count, duration, estimate, resourceName } from "./words.js";

const [NAMES_WIDTH, COLUMN_WIDTH, WIDEST_COLUMN] = [200, 76, 220];
const MOST_LISTED_HOLDERS = 8;

/** @typedef {import("./folding.js").Head} Head */
/** @typedef {import("./folding.js").Blame} Blame */
/** @typedef {ReturnType<foldMatrix>} Folded */
/** @typedef {(waiter: Head, holder: Head, blame: Blame) => Attributes} Painter */

const unfoldedPools = () => recall("unfold")?.split("\n") ?? [];

/** @param {string} pool @param {string} id by which it gets the keyboard back */
function poolButton(pool, id) {
  const others = unfoldedPools().filter((name) => name !== pool);
  const isUnfolded = others.length < unfoldedPools().length;
  function toggle() {
    remember({ at: "blocked", unfold: [...others, ...(isUnfolded ? [] : [pool])].join("\n") });
    showMatrices();
    byId(id).focus({ preventScroll: true });
  }
  return button(
    toggle,
    { id, "aria-expanded": `${isUnfolded}` },
    `${isUnfolded ? "Fold" : "Unfold"} ${pool}`,
  );
}

/** @param {Head} head @param {"row" | "col"} scope */
const partyHeader = ({ name }, scope) => html("th", { scope }, html("bdi", {}, name));

/** @param {Folded} folded @param {Painter} paint */
function asGrid({ rows, holders }, paint) {
  const lines = rows.map(([waiter, row]) => {
    const cells = holders.map((holder) => {
      const blame = row.get(holder);
      return blame
        ? html("td", paint(waiter, holder, blame), estimate(duration(blame.time)))
        : html("td", {});
    });
    return html("tr", {}, partyHeader(waiter, "row"), ...cells);
  });
  const corner = html("th", { class: "corner" }, "waiter ↓  holder →");
  const head = html("tr", {}, corner, ...holders.map((holder) => partyHeader(holder, "col")));
  return [html("thead", {}, head), html("tbody", {}, ...lines)];
}

/** @param {Folded} folded @param {Painter} paint */
function asList({ rows }, paint) {
  const lines = rows.map(([waiter, row]) => {
    const rest = [...row].sort(([, a], [, b]) => b.time - a.time);
    const chips = rest
      .splice(0, MOST_LISTED_HOLDERS)
      .map(([holder, blame]) =>
        html(
          "span",
          paint(waiter, holder, blame),
          `${holder.name}: ${estimate(duration(blame.time))}`,
        ),
      );
    const time = rest.reduce((sum, [, blame]) => sum + blame.time, 0);
    const more = html(
      "span",
      { "data-value": time },
      `${count(rest.length)} more: ${duration(time)}`,
    );
    const cell = html("td", { class: "holders" }, ...chips, rest.length > 0 && more);
    return html("tr", {}, partyHeader(waiter, "row"), cell);
  });
  const titles = [
    html("th", { class: "corner" }, "waiter"),
    html("th", { class: "text" }, "its holders"),
  ];
  return [html("thead", {}, html("tr", {}, ...titles)), html("tbody", {}, ...lines)];
}

/** @param {Matrix} matrix @param {Folded} folded @param {Painter} paint */
function matrixPanel(matrix, folded, paint) {
  const process = data.processes[matrix.process];
  const title = process ? `Process ${process.pid}: ${commandOf(process)}` : "Between processes";
  const fits = NAMES_WIDTH + folded.holders.length * COLUMN_WIDTH <= byId("matrices").clientWidth;
  const widest = NAMES_WIDTH + folded.holders.length * WIDEST_COLUMN;
  const table = html("table", { class: "matrix" }, ...(fits ? asGrid : asList)(folded, paint));
  const buttons = folded.pools.map((pool, i) => poolButton(pool, `pool-${matrix.process}-${i}`));
  return html(
    "div",
    {},
    html("div", { class: "controls" }, data.processes.length > 1 && hint(title), ...buttons),
    html("div", { class: "panel scrolls", style: fits && `max-width: ${widest}px` }, table),
  );
}

/** Whichever of the two caused more waiting comes up first. */
function gilWeighsMore() {
  const cells = data.matrices.flatMap(({ cells }) => cells);
  return cells.reduce((lead, [, , forGil, time]) => lead + (forGil ? time : -time), 0) > 0;
}

export function showMatrices() {
  const ofGil = recall("blame") ? recall("blame") === "gil" : gilWeighsMore();
  controlById("blame").value = ofGil ? "gil" : "locks";
  const shown = data.matrices
    .map((matrix) => ({ matrix, folded: foldMatrix(matrix, ofGil, unfoldedPools()) }))
    .filter(({ folded }) => folded.rows.length);
  // One scale for all, on which a wait that is nothing beside the recording stays pale.
  const hottest = shown
    .flatMap(({ folded }) => folded.rows.flatMap(([, row]) => [...row.values()]))
    .reduce((most, { time }) => Math.max(most, time), data.duration_ns / 20);
  /** @type {Painter} */
  const paint = (waiter, holder, { time, chiefly }) => ({
    title: `${holder.name} kept ${waiter.name} waiting, chiefly for ${resourceName(chiefly)}`,
    style: `background: rgb(var(--heat) / ${0.04 + (0.5 * time) / hottest})`,
    "data-value": time,
  });
  const what = ofGil ? "the GIL" : "locks";
  fill(
    "matrices",
    ...shown.map(({ matrix, folded }) => matrixPanel(matrix, folded, paint)),
    hint(
      shown.length
        ? `How long each waiter waited for ${what} while each holder had ${ofGil ? "it" : "them"}.`
        : `No wait for ${what} had a known holder.`,
    ),
  );
}

export function buildMatrices() {
  byId("blame").addEventListener("change", () => {
    remember({ at: "blocked", blame: controlById("blame").value });
    showMatrices();
  });
  addEventListener("resize", showMatrices);
}
