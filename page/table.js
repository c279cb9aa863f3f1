import { hint, html } from "./dom.js";

/**
 * Unknown values come last either way.
 * @param {number | string | null} a @param {number | string | null} b @param {number} direction
 */
function compareCells(a, b, direction) {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  if (typeof a === "number" && typeof b === "number") return (a - b) * direction;
  return `${a}`.localeCompare(`${b}`, "en", { numeric: true }) * direction;
}

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {string} ifEmpty
 */
export function sortableTable(columns, rows, ifEmpty) {
  if (!rows.length) return hint(ifEmpty);
  const lines = rows.map((row) => {
    const cells = columns.map(({ value, show, text }) =>
      html("td", { class: text ? "text" : "", "data-value": value?.(row) ?? "" }, show(row)),
    );
    return { row, element: html("tr", {}, ...cells) };
  });
  const body = html("tbody", {}, ...lines.map(({ element }) => element));

  const headers = columns.map(({ title, value, text }) => {
    const header = html("th", { scope: "col", class: text ? "text" : "" });
    header.append(value ? html("button", { type: "button" }, title) : title);
    if (!value) return header;
    header.addEventListener("click", () => {
      const before = header.getAttribute("aria-sort");
      const ascending = before ? before === "descending" : text;
      for (const other of headers) other.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
      lines.sort((a, b) => compareCells(value(a.row), value(b.row), ascending ? 1 : -1));
      body.append(...lines.map(({ element }) => element));
    });
    return header;
  });
  return html("table", {}, html("thead", {}, html("tr", {}, ...headers)), body);
}
