// A deadlock or a lock order as a ring of threads. An arrow leads to whom a thread waits for.

import { svg } from "./dom.js";
import { threadName } from "./words.js";

const MOST_IN_RING = 8;
const NODE = { width: 190, height: 44 };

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

/** @param {Point} from @param {Point} to @param {string | null} words @param {number} bulge */
function link(from, to, words, bulge) {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const bend = {
    x: (from.x + to.x) / 2 + ((to.y - from.y) / length) * bulge,
    y: (from.y + to.y) / 2 - ((to.x - from.x) / length) * bulge,
  };
  const top = from.y - NODE.height / 2 - 3;
  const path = length
    ? `M ${rim(from, bend)} Q ${bend.x} ${bend.y} ${rim(to, bend)}`
    : `M ${from.x - 40} ${top} c 0 -34 80 -34 80 0`;
  const middle = length
    ? { x: bend.x, y: (from.y + to.y + 10 * bend.y) / 12 + 4 }
    : { x: from.x, y: top - 32 };
  return [
    svg("path", { d: path, class: "link", "marker-end": "url(#arrowhead)" }),
    svg("text", { ...middle, class: "wants" }, clipped(words, 44)),
  ];
}

/** @param {Edge} edge @param {Point} at */
function threadNode(edge, { x, y }) {
  const name = threadName(edge.thread);
  return svg(
    "g",
    { class: "node" },
    svg("title", {}, [name, edge.hold_words, edge.want_words].filter(Boolean).join(", ")),
    svg("rect", { x: x - NODE.width / 2, y: y - NODE.height / 2, rx: 8, ...NODE }),
    svg("text", { x, y: y + (edge.hold_words ? -3 : 4), class: "name" }, clipped(name, 24)),
    svg("text", { x, y: y + 13 }, clipped(edge.hold_words, 29)),
  );
}

/** @param {Edge[]} allEdges */
export function drawCycle(allEdges) {
  const edges = allEdges.slice(0, MOST_IN_RING);
  const few = edges.length <= 2;
  const [width, height] = [720, few ? 130 : 130 + edges.length * 30];
  const points = edges.map((_, i) => {
    const angle = (few ? Math.PI : -Math.PI / 2) + (2 * Math.PI * i) / edges.length;
    return {
      x: width / 2 + (edges.length > 1 ? (few ? 190 : 250) * Math.cos(angle) : 0),
      y: height / 2 + (edges.length > 1 ? (height / 2 - 34) * Math.sin(angle) : 20),
    };
  });
  const links = edges.flatMap((edge, i) => {
    // One thread can make several links of a lock order, so the search starts at the next.
    const order = edges.map((_, step) => (i + 1 + step) % edges.length);
    const next =
      order.find((j) => edge.wants >= 0 && edges[j].holds === edge.wants && edge.from < 0) ??
      order.find((j) => edges[j].thread === edge.from);
    return next === undefined ? [] : link(points[i], points[next], edge.want_words, few ? 62 : 14);
  });
  const head = { id: "arrowhead", viewBox: "0 0 8 8", refX: 6, refY: 4, orient: "auto" };
  const more = allEdges.length - edges.length;
  return svg(
    "svg",
    { class: "cycle", viewBox: `0 0 ${width} ${height}`, height, role: "img" },
    svg("title", {}, "Who waits for whom"),
    svg("marker", { ...head, markerWidth: 5, markerHeight: 5 }, svg("path", { d: "M0 0L8 4L0 8" })),
    ...links,
    ...edges.map((edge, i) => threadNode(edge, points[i])),
    more > 0 && svg("text", { x: width / 2, y: height / 2 }, `and on through ${more} more`),
  );
}
