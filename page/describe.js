// What the timeline says of an item: briefly under the cursor, and in full once it is chosen.

import { causesOf, data, STATES } from "./data.js";
import { hint, html, swatch } from "./dom.js";
import { MOST_ARROWS } from "./draw.js";
import { describeStack, stackCard } from "./stacks.js";
import { count, counted, duration, moment, resourceName, threadName } from "./words.js";

/** @param {Wait} wait */
function awaited(wait) {
  const op = data.ops[wait.op];
  return op === "acquire"
    ? `for ${resourceName(wait.resource)}`
    : `in ${op}() of ${resourceName(wait.resource)}`;
}

/** @param {Item} item */
function lasted(item) {
  return `${item.unfinished ? "at least " : ""}${duration(item.end - item.start)}`;
}

/** @param {Wait} wait */
const waitWords = (wait) =>
  `waited ${lasted(wait)} ${awaited(wait)}${wait.gaveUp ? ", and gave up" : ""}`;

/** @param {Hold} hold */
const holdWords = (hold) => `held ${resourceName(hold.resource)} for ${lasted(hold)}`;

/** @param {Hold} hold */
const whereHeld = (hold) => (hold.runningStack >= 0 ? hold.runningStack : hold.stack);

/** @param {Lane} lane @param {Item} item @returns {(string | Node | false)[]} */
function linesOf(lane, item) {
  switch (item.type) {
    case "wait":
      return [`${lane.label} ${waitWords(item)}`, describeStack(item.stack)];
    case "hold":
      return [
        `${threadName(item.thread)} ${holdWords(item)}`,
        describeStack(whereHeld(item)),
        item.caused > 0 && `It cost others ${duration(item.caused)}.`,
      ];
    case "stretch":
      return [`${lane.label} ${STATES[item.state].label}, for ${lasted(item)}`];
    case "gc":
      return [
        `${lane.label} collected generation ${item.generation} for ${lasted(item)}`,
        describeStack(item.stack),
      ];
    case "span":
      return [
        `${item.name} took ${lasted(item)}`,
        `${lane.label} waited ${duration(item.waited)} of that.`,
      ];
    case "depth":
      return [`${lane.label}: up to ${count(item.most)} deep, and ${count(item.depth)} at the end`];
    case "mix":
      return [
        `${lane.label}: what only totals tell of these ${lasted(item)}`,
        ...STATES.map(
          ({ key, title }, state) =>
            item.times[state] > 0 &&
            html("span", {}, swatch(key), `${title} ${duration(item.times[state])}`),
        ),
      ];
  }
}

/** @param {Lane} lane @param {Item} item */
export function tipOf(lane, item) {
  const end = item.unfinished ? ", until the recording ended" : "";
  return [...linesOf(lane, item), `From ${moment(item.start, 1e3)}${end}`];
}

/** @param {Hold} hold */
function holdCard(hold) {
  const card = stackCard("holder", threadName(hold.thread), holdWords(hold), whereHeld(hold));
  if (hold.stack >= 0 && hold.runningStack >= 0)
    card.firstChild?.after(hint(`Acquired at ${describeStack(hold.stack)}`));
  return card;
}

/** @param {Hold[]} holds */
function holdChooser(holds) {
  let card = holdCard(holds[0]);
  const options = holds
    .slice(0, MOST_ARROWS)
    .map((hold) => html("option", {}, `${threadName(hold.thread)}: ${lasted(hold)}`));
  const select = /** @type {HTMLSelectElement} */ (html("select", {}, ...options));
  select.addEventListener("change", () => {
    const next = holdCard(holds[select.selectedIndex]);
    card.replaceWith(next);
    card = next;
  });
  const cut = holds.length > MOST_ARROWS ? `; the ${MOST_ARROWS} longest have arrows` : "";
  const words = `It waited through ${counted(holds.length, "recorded hold")}${cut}: `;
  return { card, chooser: html("label", { class: "hint" }, words, select) };
}

/** @param {Lane} lane @param {Item} item */
export function detailsOf(lane, item) {
  if (item.type === "hold") return [html("div", { class: "stacks" }, holdCard(item))];
  if (item.type === "gc") {
    const card = stackCard("holder", lane.label, `collected for ${lasted(item)}`, item.stack);
    return [html("div", { class: "stacks" }, card)];
  }
  if (item.type !== "wait") return tipOf(lane, item).map((line) => line && html("div", {}, line));

  const waiter = stackCard("waiter", lane.label, waitWords(item), item.stack);
  const holds = causesOf(item);
  if (!holds.length) {
    const none = html("div", { class: "stack holder" }, hint("No hold is recorded for this wait."));
    return [html("div", { class: "stacks" }, none, waiter)];
  }
  const { card, chooser } = holdChooser(holds);
  return [chooser, html("div", { class: "stacks" }, card, waiter)];
}
