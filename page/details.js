// What is shown under the timeline of the chosen item.

import { actorLabel, actorWords, pidOf } from "./actors.js";
import { holdersOf } from "./data.js";
import {
  holdWords,
  lasted,
  SOLE_SHARE,
  tipOf,
  victimWords,
  waitWords,
  whereHeld,
} from "./describe.js";
import { button, hint, html } from "./dom.js";
import { laneOfActor } from "./lanes.js";
import { partList } from "./parts.js";
import { describeStack, stackCard } from "./stacks.js";
import { chooseItem, scrollToLane } from "./timeline.js";
import { counted, moment } from "./words.js";

/** @param {Hold} hold @param {Child} note */
function holdCard(hold, note) {
  const isSampled = hold.stack >= 0 && hold.runningStack >= 0;
  const acquired = isSampled && hint(`Acquired at ${describeStack(hold.stack)}`);
  return stackCard(
    "holder",
    actorLabel(hold.actor),
    holdWords(hold),
    whereHeld(hold),
    acquired,
    note,
  );
}

/**
 * A step along the chain, if whoever held a wait up was itself waiting for most of it.
 * @param {Wait} wait @param {number} actor
 */
function nextLink(wait, actor) {
  const lane = laneOfActor(actor);
  const item = lane?.waits.find(
    ({ start, end }) =>
      Math.min(end, wait.end) - Math.max(start, wait.start) > (wait.end - wait.start) / 2,
  );
  if (!lane || !item || item === wait) return null;
  const follow = () => {
    chooseItem({ lane, item });
    scrollToLane(lane);
  };
  return hint(
    `Meanwhile it ${waitWords(item)}. `,
    button(follow, { class: "link" }, "Follow that wait"),
  );
}

/** @param {Wait} wait @param {number} pid of the waiter */
function sharesCard(wait, pid) {
  const { holders, others, othersShare } = holdersOf(wait);
  const whole = wait.end - wait.start;
  const estimated = holders.some((holder) => holder.estimated);
  /** @type {Part[]} */
  const parts = holders.map(({ actor, share, estimated, hold }) => ({
    time_ns: share * whole,
    state: wait.state,
    words: actorWords(actor, pid),
    stack: hold ? whereHeld(hold) : -1,
    estimated,
  }));
  const rest = holders.reduce((left, { share }) => left - share, 1 - othersShare);
  /** @param {number} share @param {number} state @param {string} words */
  const addRest = (share, state, words) =>
    share >= 0.02 && parts.push({ time_ns: share * whole, state, words, stack: -1, estimated });
  addRest(othersShare, wait.state, counted(others, "other holder"));
  addRest(rest, -1, "hand-overs, or holds that were not recorded");
  return html(
    "div",
    { class: "card holder" },
    html("h3", {}, "Its holders, by share"),
    partList(parts, whole),
    estimated &&
      hint(
        "~ marks holds too brief or too many to record, estimated from each holder's totals at about that time.",
      ),
  );
}

/** @param {Wait} wait */
function wakerCard(wait) {
  const { waker, wakerStack, woken, unfinished, gaveUp } = wait;
  const next = nextLink(wait, waker);
  if (waker >= 0 && !unfinished)
    return stackCard(
      "holder",
      actorLabel(waker),
      `woke it at ${moment(woken, 1e3)}`,
      wakerStack,
      next,
    );
  let words = "The trace does not say who ended this wait.";
  if (gaveUp) words = "Nobody woke it: it timed out or was interrupted.";
  if (unfinished)
    words = `It was still waiting${waker >= 0 ? ` for ${actorWords(waker)}` : ""} at the end.`;
  return html("div", { class: "card holder" }, hint(words), next);
}

/** @param {Wait} wait @param {number} pid of the waiter */
function culpritCard(wait, pid) {
  const [chief] = holdersOf(wait).holders;
  if (!chief) return wakerCard(wait);
  const { hold, actor } = chief;
  const shared = hold ? Math.min(hold.end, wait.end) - Math.max(hold.start, wait.start) : 0;
  const isSole = hold && shared >= SOLE_SHARE * (wait.end - wait.start);
  return isSole ? holdCard(hold, nextLink(wait, actor)) : sharesCard(wait, pid);
}

/** @param {Mark} mark @returns {Child[]} */
function cardsOf({ lane, item }) {
  const who = lane.actor >= 0 && actorLabel(lane.actor);
  if (item.type === "wait")
    return [
      culpritCard(item, pidOf(lane.actor)),
      stackCard("waiter", who, waitWords(item), item.stack),
    ];
  if (item.type === "hold") return [holdCard(item, hint(victimWords(item)))];
  if (item.type === "gc")
    return [stackCard("holder", who, `collected for ${lasted(item)}`, item.stack)];
  const lines = tipOf(lane, item).map((line) => line && html("div", {}, line));
  const stack = "stack" in item ? item.stack : -1;
  return [
    html("div", { class: "card" }, ...lines),
    stack >= 0 && stackCard("holder", who, "was mostly sampled here", stack),
  ];
}

/** @param {Mark} mark */
export const detailsOf = (mark) => html("div", { class: "stacks" }, ...cardsOf(mark));
