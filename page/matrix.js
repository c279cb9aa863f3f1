// Who blocked whom: a row for each holder, a column for each waiter.

import { data } from "./data.js";
import { fill, hint, html } from "./dom.js";
import { commandOf, duration, resourceName } from "./words.js";

/** @param {string} name @param {"row" | "col"} scope */
const partyHeader = (name, scope) =>
  html("th", { scope, title: name }, html("div", {}, html("bdi", {}, name)));

/** @param {ProcessData} process @param {number} hottest the time that gets the strongest colour */
function matrixOf(process, hottest) {
  const { names, cells } = process.matrix;
  const rows = names.map((holder, row) => {
    const own = cells.slice(row * names.length, (row + 1) * names.length);
    const boxes = own.map(([time, chiefly], column) => {
      if (!time) return html("td", { "data-value": 0 });
      const title = `${holder} kept ${names[column]} waiting, chiefly for ${resourceName(chiefly)}`;
      const style = `background: rgb(var(--heat) / ${0.04 + (0.56 * time) / hottest})`;
      return html("td", { title, style, "data-value": time }, duration(time));
    });
    return html("tr", {}, partyHeader(holder, "row"), ...boxes);
  });
  const corner = html("th", { class: "corner" }, "holder ↓  waiter →");
  const table = html(
    "table",
    { class: "matrix", style: `--parties: ${names.length}` },
    html("thead", {}, html("tr", {}, corner, ...names.map((name) => partyHeader(name, "col")))),
    html("tbody", {}, ...rows),
  );
  return html(
    "div",
    {},
    data.process_count > 1 && hint(`Process ${process.pid}: ${commandOf(process)}`),
    html("div", { class: "panel scrolls" }, table),
  );
}

export function showMatrices() {
  const processes = data.processes.filter(({ matrix }) => matrix.names.length);
  // One scale for all, on which a wait that is nothing beside the recording stays pale.
  const hottest = processes
    .flatMap(({ matrix }) => matrix.cells)
    .reduce((most, [time]) => Math.max(most, time), data.duration_ns / 20);
  const pooled = processes.some(({ matrix }) => matrix.names.some((name) => name.includes("*")));
  const pools = pooled ? " A name with * is the sum of a pool of threads." : "";
  const legend = `How long each row's thread kept each column's waiting, for locks and the GIL.${pools}`;
  fill(
    "matrices",
    ...processes.map((process) => matrixOf(process, hottest)),
    hint(processes.length ? legend : "No wait had a known holder."),
  );
}
