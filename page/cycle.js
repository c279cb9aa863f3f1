// A deadlock or a lock order as a ring of threads. An arrow leads to whom a thread waits for.

import { svg } from "./dom.js";
import { threadName } from "./words.js";

const MOST_IN_RING = 8;
const NODE = { width: 300, height: 56 };
const RING_ROW = 88;

/** @param {string | null} text @param {number} most */
function clipped(text, most) {
  const characters = [...(text ?? "")];
  return characters.length > most ? `${characters.slice(0, most - 1).join("")}…` : (text ?? "");
}

/** @typedef {{x: number, y: number}} Point */

/**
 * Where the line from a node's centre to a point leaves it.
 * @param {Point} node
 * @param {Point} to
 */
function rim(node, to) {
  const [dx, dy] = [to.x - node.x, to.y - node.y];
  const part = Math.min((NODE.width / 2 + 4) / Math.abs(dx), (NODE.height / 2 + 4) / Math.abs(dy));
  return `${node.x + dx * part} ${node.y + dy * part}`;
}

/** @param {Point} from @param {Point} to @param {number} bulge */
function link(from, to, bulge) {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const bend = {
    x: (from.x + to.x) / 2 + ((to.y - from.y) / length) * bulge,
    y: (from.y + to.y) / 2 - ((to.x - from.x) / length) * bulge,
  };
  const path = length
    ? `M ${rim(from, bend)} Q ${bend.x} ${bend.y} ${rim(to, bend)}`
    : `M ${from.x + NODE.width / 2 + 4} ${from.y - 16} c 60 -14 60 46 0 32`;
  return svg("path", { d: path, class: "link", "marker-end": "url(#arrowhead)" });
}

/** @param {Edge} edge @param {Point} at */
function threadNode(edge, { x, y }) {
  const lines = [threadName(edge.thread), edge.hold_words ?? "", edge.want_words ?? ""].filter(
    Boolean,
  );
  const texts = lines.map((line, i) => {
    const attributes = { x, y: y + 4 + 15 * (i - (lines.length - 1) / 2), class: i ? "" : "name" };
    return svg("text", attributes, clipped(line, i ? 44 : 36));
  });
  return svg(
    "g",
    {},
    svg("title", {}, lines.join(", ")),
    svg("rect", { x: x - NODE.width / 2, y: y - NODE.height / 2, rx: 8, ...NODE }),
    ...texts,
  );
}

/**
 * Where the arrow of an edge leads. One thread can make several links of a lock order, so the
 * search starts at the next. With no single thread to wait for, any of the ring could end the wait.
 * @param {Edge[]} edges
 * @param {number} index
 */
function awaitedBy(edges, index) {
  const { from, wants } = edges[index];
  const order = edges.map((_, step) => (index + 1 + step) % edges.length);
  if (from >= 0) return order.find((i) => edges[i].thread === from);
  return wants < 0 ? undefined : (order.find((i) => edges[i].holds === wants) ?? order[0]);
}

/**
 * Clockwise, in two columns.
 * @param {Edge[]} allEdges
 */
export function drawCycle(allEdges) {
  const edges = allEdges.slice(0, MOST_IN_RING);
  const more = allEdges.length - edges.length;
  const rows = Math.ceil(edges.length / 2);
  const [width, height] = [740, rows * RING_ROW - 14 + (more ? 20 : 0)];
  const points = edges.map((_, i) => {
    const right = i > 0 && i <= rows;
    const alone = edges.length % 2 === 1 && i === (edges.length > 1 ? rows : 0);
    const row = i === 0 ? 0 : right ? i - 1 : edges.length - i;
    return { x: width / 2 + (alone ? 0 : right ? 200 : -200), y: row * RING_ROW + 34 };
  });
  const links = edges.map((_, i) => {
    const next = awaitedBy(allEdges, i) ?? edges.length;
    return next < edges.length && link(points[i], points[next], edges.length === 2 ? 30 : 0);
  });
  const head = { id: "arrowhead", viewBox: "0 0 8 8", refX: 6, refY: 4, orient: "auto" };
  return svg(
    "svg",
    { class: "cycle", viewBox: `0 0 ${width} ${height}`, height, role: "img" },
    svg("title", {}, "Who waits for whom"),
    svg("marker", { ...head, markerWidth: 5, markerHeight: 5 }, svg("path", { d: "M0 0L8 4L0 8" })),
    ...links,
    ...edges.map((edge, i) => threadNode(edge, points[i])),
    more > 0 && svg("text", { x: width / 2, y: height - 8 }, `and on through ${more} more`),
  );
}
