// A deadlock or a lock order as its cycle. An arrow leads to whom a thread waits for.

import { svg } from "./dom.js";
import { threadName } from "./words.js";

const MOST_IN_RING = 6;
const CYCLE_WIDTH = 740;
const NODE = { width: 300, height: 56 };
const RING_ROW = 88;
const RUNG = { left: 32, height: 22, pitch: 36 };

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
function ringPath(from, to, bulge) {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const bend = {
    x: (from.x + to.x) / 2 + ((to.y - from.y) / length) * bulge,
    y: (from.y + to.y) / 2 - ((to.x - from.x) / length) * bulge,
  };
  return length
    ? `M ${rim(from, bend)} Q ${bend.x} ${bend.y} ${rim(to, bend)}`
    : `M ${from.x + NODE.width / 2 + 4} ${from.y - 16} c 60 -14 60 46 0 32`;
}

/** @param {Edge} edge @param {Point} at */
function ringNode(edge, { x, y }) {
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
 * Clockwise, in two columns.
 * @param {Edge[]} edges
 */
function asRing(edges) {
  const rows = Math.ceil(edges.length / 2);
  const points = edges.map((_, i) => {
    const right = i > 0 && i <= rows;
    const alone = edges.length % 2 === 1 && i === (edges.length > 1 ? rows : 0);
    const row = i === 0 ? 0 : right ? i - 1 : edges.length - i;
    return { x: CYCLE_WIDTH / 2 + (alone ? 0 : right ? 200 : -200), y: row * RING_ROW + 34 };
  });
  const bulge = edges.length === 2 ? 30 : 0;
  return {
    height: rows * RING_ROW - 14,
    paths: edges.map(({ awaits }, i) => awaits >= 0 && ringPath(points[i], points[awaits], bulge)),
    nodes: edges.map((edge, i) => ringNode(edge, points[i])),
  };
}

/** @param {Edge} edge @param {number} y */
function ladderNode(edge, y) {
  const { left, height } = RUNG;
  const words = [edge.hold_words, edge.want_words].filter(Boolean).join(", and ");
  return svg(
    "g",
    { class: "rung" },
    svg("title", {}, `${threadName(edge.thread)} ${words}`),
    svg("rect", { x: left, y: y - height / 2, width: CYCLE_WIDTH - left - 4, height, rx: 6 }),
    svg(
      "text",
      { x: left + 10, y: y + 4 },
      svg("tspan", { class: "name" }, clipped(threadName(edge.thread), 30)),
      svg("tspan", { dx: 8 }, clipped(words, 72)),
    ),
  );
}

/**
 * A line for each thread. An arrow that goes further than the next line runs down the margin.
 * @param {Edge[]} edges
 */
function asLadder(edges) {
  const { left, height, pitch } = RUNG;
  /** @param {number} index */
  const level = (index) => index * pitch + height / 2 + 2;
  const paths = edges.map(({ awaits }, i) => {
    if (awaits === i + 1)
      return `M ${left + 40} ${level(i) + height / 2} V ${level(awaits) - height / 2 - 2}`;
    return awaits >= 0 && `M ${left} ${level(i) + 4} H 8 V ${level(awaits) - 4} H ${left - 3}`;
  });
  const nodes = edges.map((edge, i) => ladderNode(edge, level(i)));
  return { height: edges.length * pitch, paths, nodes };
}

/** @param {Edge[]} edges */
export function drawCycle(edges) {
  const { height, paths, nodes } = edges.length > MOST_IN_RING ? asLadder(edges) : asRing(edges);
  const head = { id: "arrowhead", viewBox: "0 0 8 8", refX: 6, refY: 4, orient: "auto" };
  return svg(
    "svg",
    { class: "cycle", viewBox: `0 0 ${CYCLE_WIDTH} ${height}`, height, role: "img" },
    svg("title", {}, "Who waits for whom"),
    svg("marker", { ...head, markerWidth: 4, markerHeight: 4 }, svg("path", { d: "M0 0L8 4L0 8" })),
    ...paths.map((d) => d && svg("path", { d, class: "link", "marker-end": "url(#arrowhead)" })),
    ...nodes,
  );
}
