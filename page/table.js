// A table that can be sorted. Where it is too wide, each row flows over several lines.

import { recall, remember } from "./address.js";
import { byId, fill, html } from "./dom.js";

/** @type {Map<string, () => void>} By the id of each table's panel. */
const tableSorters = new Map();

/**
 * Unknown values come last either way.
 * @param {number | string | null} a @param {number | string | null} b @param {number} direction
 */
function compareCells(a, b, direction) {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  if (typeof a === "number" && typeof b === "number") return (a - b) * direction;
  return `${a}`.localeCompare(`${b}`, "en", { numeric: true }) * direction;
}

/** @template Row @param {Column<Row>[]} columns @param {Row} row */
function tableRow(columns, row) {
  const cells = columns.map(({ title, value, show, text }) => {
    const attributes = { class: !!text && "text", "data-title": title };
    return html("td", { ...attributes, "data-value": value?.(row) ?? "" }, show(row));
  });
  return html("tr", {}, ...cells);
}

/**
 * The address has the number of the column, from 1, with a minus for the largest first.
 * @template Row
 * @param {string} id of its panel @param {Column<Row>[]} columns @param {Row[]} rows
 */
export function buildTable(id, columns, rows) {
  byId(id).hidden = !rows.length;
  const lines = rows.map((row) => ({ row, element: tableRow(columns, row) }));
  const body = html("tbody", {}, ...lines.map(({ element }) => element));

  const headers = columns.map(({ title, value, text }, index) => {
    const label = value ? html("button", { type: "button" }, title) : title;
    const header = html("th", { scope: "col", class: !!text && "text" }, label);
    if (!value) return header;
    header.addEventListener("click", () => {
      const before = Number(recall(id));
      const first = text ? index + 1 : -index - 1;
      const at = byId(id).closest("section")?.id ?? null;
      remember({ at, [id]: before === first ? -first : first });
      sort();
    });
    return header;
  });

  function sort() {
    const order = Number(recall(id));
    const value = columns[Math.abs(order) - 1]?.value;
    for (const header of headers) header.removeAttribute("aria-sort");
    const sorted = [...lines];
    if (value) {
      headers[Math.abs(order) - 1].setAttribute(
        "aria-sort",
        order > 0 ? "ascending" : "descending",
      );
      sorted.sort((a, b) => compareCells(value(a.row), value(b.row), Math.sign(order)));
    }
    body.append(...sorted.map(({ element }) => element));
  }
  tableSorters.set(id, sort);
  fill(id, html("table", {}, html("thead", {}, html("tr", {}, ...headers)), body));
}

export function fitTables() {
  const panels = [...tableSorters.keys()].map(byId);
  for (const panel of panels) panel.classList.remove("flows");
  const tooWide = panels.filter((panel) => panel.scrollWidth > panel.clientWidth);
  for (const panel of tooWide) panel.classList.add("flows");
}

export function showOrders() {
  for (const sort of tableSorters.values()) sort();
  fitTables();
}
