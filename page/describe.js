// What the timeline says of an item: briefly under the cursor, and in full once it is chosen.

import { causesOf, data, STATES } from "./data.js";
import { hint, html, swatch } from "./dom.js";
import { describeStack, stackCard } from "./stacks.js";
import { count, counted, duration, moment, resourceName, threadName } from "./words.js";

const MOST_LISTED_HOLDS = 200;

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

/** @param {Wait} wait */
function culpritWords({ chiefHold, causeCount, waker, unfinished }) {
  if (chiefHold)
    return `${threadName(chiefHold.thread)} held it${causeCount > 1 ? " longest" : ""}.`;
  return waker >= 0 && `${unfinished ? "It still waits for" : "Woken by"} ${threadName(waker)}.`;
}

/** @param {number} stack */
const sampledWords = (stack) => stack >= 0 && `Sampled at ${describeStack(stack)}`;

/** @param {Stretch} stretch */
const stateWords = (stretch) => `${STATES[stretch.state].label}, for ${lasted(stretch)}`;

/** @param {Hold} hold */
const holdWords = (hold) => `held ${resourceName(hold.resource)} for ${lasted(hold)}`;

/** @param {Hold} hold */
const whereHeld = (hold) => (hold.runningStack >= 0 ? hold.runningStack : hold.stack);

/** @param {Lane} lane @param {Item} item @returns {(string | Node | false)[]} */
function linesOf(lane, item) {
  switch (item.type) {
    case "wait":
      return [`${lane.label} ${waitWords(item)}`, describeStack(item.stack), culpritWords(item)];
    case "hold":
      return [
        `${threadName(item.thread)} ${holdWords(item)}`,
        describeStack(whereHeld(item)),
        item.caused > 0 && `It cost others ${duration(item.caused)}.`,
      ];
    case "stretch":
      return [`${lane.label} ${stateWords(item)}`, sampledWords(item.stack)];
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
        sampledWords(item.stack),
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
  const end = item.unfinished ? `, until the ${data.window ? "window" : "recording"} ended` : "";
  return [...linesOf(lane, item), `From ${moment(item.start, 1e3)}${end}`];
}

/** @param {Hold} hold */
function holdCard(hold) {
  const card = stackCard("holder", threadName(hold.thread), holdWords(hold), whereHeld(hold));
  if (hold.stack >= 0 && hold.runningStack >= 0)
    card.firstChild?.after(hint(`Acquired at ${describeStack(hold.stack)}`));
  return card;
}

/** @param {Wait} wait */
function holdChooser(wait) {
  const holds = causesOf(wait).slice(0, MOST_LISTED_HOLDS);
  let card = holdCard(holds[0]);
  const options = holds.map((it) => html("option", {}, `${threadName(it.thread)}: ${lasted(it)}`));
  const select = /** @type {HTMLSelectElement} */ (html("select", {}, ...options));
  select.addEventListener("change", () => {
    const next = holdCard(holds[select.selectedIndex]);
    card.replaceWith(next);
    card = next;
  });
  const words = `It waited through ${counted(wait.causeCount, "recorded hold")}, chiefly the first: `;
  return { card, chooser: holds.length > 1 && html("label", { class: "hint" }, words, select) };
}

/** @param {Wait} wait one with no recorded hold */
function wakerCard({ waker, wakerStack, woken, unfinished, gaveUp }) {
  if (waker >= 0 && !unfinished)
    return stackCard("holder", threadName(waker), `woke it at ${moment(woken, 1e3)}`, wakerStack);
  let words = "The trace does not say who ended this wait.";
  if (gaveUp) words = "Nobody woke it: it timed out or was interrupted.";
  if (unfinished)
    words = `It was still waiting${waker >= 0 ? ` for ${threadName(waker)}` : ""} at the end.`;
  return html("div", { class: "stack holder" }, hint(words));
}

/** @param {(Node | false)[]} cards */
const sideBySide = (...cards) => html("div", { class: "stacks" }, ...cards);

/** @param {Lane} lane @param {Wait} wait */
function waitDetails(lane, wait) {
  const waiter = stackCard("waiter", lane.label, waitWords(wait), wait.stack);
  if (!wait.chiefHold) return [sideBySide(wakerCard(wait), waiter)];
  const { card, chooser } = holdChooser(wait);
  return [chooser, sideBySide(card, waiter)];
}

/** @param {Lane} lane @param {Item} item */
export function detailsOf(lane, item) {
  if (item.type === "wait") return waitDetails(lane, item);
  if (item.type === "hold") return [sideBySide(holdCard(item))];
  if (item.type === "gc")
    return [
      sideBySide(stackCard("holder", lane.label, `collected for ${lasted(item)}`, item.stack)),
    ];
  const lines = tipOf(lane, item).map((line) => line && html("div", {}, line));
  const stack = "stack" in item ? item.stack : -1;
  const sampled = stack >= 0 && stackCard("holder", lane.label, "was mostly sampled here", stack);
  return [sideBySide(html("div", { class: "stack plain" }, ...lines), sampled)];
}
