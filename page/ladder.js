// Actors one under the other, each of which waits for the next: a chain, or a cycle.

import { actorLabel, actorWords } from "./actors.js";
import { hint, html } from "./dom.js";
import { stackLine } from "./stacks.js";

/** @param {string} classes @param {Child} who @param {Child[]} lines */
const rung = (classes, who, ...lines) =>
  html("li", { class: classes }, html("div", { class: "who" }, who), html("div", {}, ...lines));

/** @param {Link[]} links from victim to culprit */
export function chainLadder(links) {
  const rungs = links.map(({ actor, words, stack }, index) =>
    rung(
      index < links.length - 1 ? "waits" : "culprit",
      actor < 0 ? "The victims" : actorLabel(actor),
      stackLine(stack, words),
    ),
  );
  return html("ol", { class: "ladder chain" }, ...rungs);
}

/** @param {Edge[]} edges */
export function cycleLadder(edges) {
  const isRing = edges[edges.length - 1].awaits === 0;
  const rungs = edges.map(({ actor, awaits, hold_words, hold_stack, want_words, stack }, index) => {
    const isDrawn = awaits === index + 1 || (isRing && index === edges.length - 1);
    return rung(
      awaits === index + 1 ? "waits" : awaits < 0 ? "culprit" : "",
      actorLabel(actor),
      hold_words && stackLine(hold_stack, hold_words),
      (want_words || stack >= 0) && stackLine(stack, want_words ?? "was last seen"),
      awaits >= 0 && !isDrawn && hint(`So it waits for ${actorWords(edges[awaits].actor)}.`),
    );
  });
  return html("ol", { class: `ladder cycle${isRing ? " ring" : ""}` }, ...rungs);
}
