// What is shown of the chosen finding.

import { actorLabel } from "./actors.js";
import { data } from "./data.js";
import { hint, html } from "./dom.js";
import { gainChart } from "./gain.js";
import { chainLadder, cycleLadder } from "./ladder.js";
import { partyList } from "./parties.js";
import { stackCard } from "./stacks.js";
import { focusButton } from "./timeline.js";
import { duration, estimate, moment, percent } from "./words.js";

/** @type {Record<string, string>} */
const CULPRIT_DEEDS = {
  lock_contention: "held it",
  gil_contention: "held the GIL",
  gil_stall: "stalled the others",
  gc_pause: "collected",
  queue_full: "fell behind",
  pool_exhausted: "used the pool",
  hang: "was stuck",
  starved: "set the pace",
  backlog: "fell behind",
  long_wait: "was awaited",
  oversubscribed: "ran",
  loop_blocked: "kept the loop",
};

/** @param {Finding} finding */
function victimDeed({ kind, waiter, delays_work }) {
  if (kind === "oversubscribed") return "lacked a core";
  if (kind !== "loop_blocked") return delays_work ? "handed over the work that waited" : "waited";
  return waiter && data.actors[waiter.actor].on === null
    ? "could not get back to its poll"
    : "was held up";
}

/** @param {"holder" | "waiter"} role @param {Side | null} side @param {string} doing */
function sideCard(role, side, doing) {
  const words = side?.usual ? `${doing}, mostly here` : `${doing} here`;
  return side && stackCard(role, actorLabel(side.actor), words, side.stack);
}

/** @param {Finding} finding */
function sideCards(finding) {
  const { kind, holder, waiter } = finding;
  const isAlone = holder?.actor === waiter?.actor && holder?.stack === waiter?.stack;
  const cards = [
    !isAlone && sideCard("holder", holder, CULPRIT_DEEDS[kind] ?? "held it up"),
    sideCard("waiter", waiter, victimDeed(finding)),
  ];
  return [
    html("div", { class: "stacks" }, ...cards),
    !holder && hint("The trace does not name a thread or task that is to blame."),
  ];
}

/** @param {Chain} chain @param {number} index */
function chainPanel({ share, links }, index) {
  const title = index ? "Another chain" : "From victim to culprit";
  const extent =
    share === null
      ? "in the worst incident"
      : `for ${percent(share)} of the time that was followed`;
  return html(
    "details",
    { class: "card", open: index === 0 },
    html("summary", {}, html("b", {}, title), " ", html("span", { class: "hint" }, extent)),
    chainLadder(links),
  );
}

/** @param {Finding} finding */
function incidentLine(finding) {
  const { start, end } = data.focuses[finding.focus];
  if (start === end) return hint("No single incident was recorded.");
  const words = `Worst incident: ${estimate(duration(end - start))}, at ${moment(start, 1e6)}. `;
  return hint(words, focusButton(finding.focus));
}

/**
 * Those that the cards or the ladder do not already name.
 * @param {string} title @param {Parties} parties @param {number} pid
 * @param {(number | undefined)[]} named
 */
const moreParties = (title, parties, pid, named) =>
  (parties.omitted > 0 || parties.list.some(({ actor }) => !named.includes(actor))) &&
  partyList(title, parties, pid);

/** @param {Finding} finding */
function cycleEvidence({ edges, victims, pid }) {
  const list = victims.list.filter(({ actor }) => !edges.some((edge) => edge.actor === actor));
  return [
    html("div", { class: "card" }, cycleLadder(edges)),
    moreParties("Stuck behind them", { ...victims, list }, pid, []),
  ];
}

/** @param {Finding} finding */
function waitEvidence(finding) {
  const { chains, culprits, victims, holder, waiter, pid } = finding;
  const linked = chains[0]?.links.map(({ actor }) => actor);
  return [
    ...(linked ? chains.map(chainPanel) : sideCards(finding)),
    moreParties("Culprits", culprits, pid, linked ?? [holder?.actor]),
    moreParties("Victims", victims, pid, linked ?? [waiter?.actor]),
  ];
}

/** @param {Finding} finding */
export const evidenceOf = (finding) => [
  incidentLine(finding),
  ...(finding.edges.length ? cycleEvidence(finding) : waitEvidence(finding)),
  finding.prediction && gainChart(finding.prediction),
];
