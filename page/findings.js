import { drawCycle } from "./cycle.js";
import { data } from "./data.js";
import { byId, fill, hint, html } from "./dom.js";
import { describeStack, stackCard } from "./stacks.js";
import { showIncident } from "./timeline.js";
import { count, duration, moment, threadName } from "./words.js";

/** @type {Record<string, string>} */
const FINDING_TITLES = {
  deadlock: "Deadlock",
  lock_contention: "Lock contention",
  gil_contention: "GIL contention",
  gil_stall: "GIL stall",
  gc_pause: "GC pause",
  queue_full: "Queue full",
  pool_exhausted: "Pool exhausted",
  lock_order: "Lock order",
  hang: "Hang",
  starved: "Starved",
  backlog: "Backlog",
  oversubscribed: "Oversubscribed",
  long_wait: "Long wait",
};

/** @type {Record<string, string>} */
const CULPRIT_DEEDS = {
  gil_contention: "held the GIL",
  gil_stall: "held the GIL",
  gc_pause: "collected",
  queue_full: "fell behind",
  pool_exhausted: "used the pool",
  hang: "was stuck",
  starved: "set the pace",
  backlog: "fell behind",
  long_wait: "was awaited",
};

/** @param {"holder" | "waiter"} role @param {Side | null} side @param {string} doing */
function sideCard(role, side, doing) {
  if (!side) return html("div", { class: `stack ${role}` }, hint(`The ${role} is unknown.`));
  const words = side.usual ? `${doing}, mostly here` : `${doing} here`;
  return stackCard(role, threadName(side.thread), words, side.stack);
}

/** @param {Edge} edge */
function edgeCard(edge) {
  const taken = edge.hold_words && describeStack(edge.hold_stack);
  const waits = edge.stack >= 0 || edge.want_words;
  const card = waits
    ? stackCard("waiter", threadName(edge.thread), edge.want_words ?? "was last here", edge.stack)
    : stackCard("holder", threadName(edge.thread), edge.hold_words ?? "", edge.hold_stack);
  if (waits && taken) card.firstChild?.after(hint(`It ${edge.hold_words}, from ${taken}`));
  return card;
}

/** @param {Link} link */
function chainItem({ words, stack }) {
  return html("li", {}, `${words} `, html("span", { class: "hint" }, describeStack(stack)));
}

/** @param {Finding} finding */
function showEvidence(finding) {
  const cards = finding.edges.length
    ? finding.edges.map(edgeCard)
    : [
        sideCard("holder", finding.holder, CULPRIT_DEEDS[finding.kind] ?? "held it"),
        sideCard("waiter", finding.waiter, "waited"),
      ];
  const when = finding.duration_ns
    ? `Worst incident: ${duration(finding.duration_ns)}, at ${moment(finding.start_ns, 1e6)}`
    : "No single incident was recorded.";
  fill(
    "evidence",
    finding.edges.some(({ awaits }) => awaits >= 0)
      ? html("div", { class: "scrolls" }, drawCycle(finding.edges))
      : hint(when),
    finding.chain.length > 0 && html("ol", { class: "chain" }, ...finding.chain.map(chainItem)),
    html("div", { class: "stacks" }, ...cards),
  );
}

/** @param {number} index @param {boolean} zoom */
function chooseFinding(index, zoom) {
  byId("finding-list")
    .querySelectorAll("button")
    .forEach((button, i) => {
      button.setAttribute("aria-pressed", `${i === index}`);
    });
  showEvidence(data.findings[index]);
  showIncident(index, zoom);
}

/** @param {Finding} finding @param {number} index */
function findingItem(finding, index) {
  const button = html(
    "button",
    { type: "button", "data-kind": finding.kind },
    html("b", {}, `${index + 1}. ${FINDING_TITLES[finding.kind] ?? finding.kind}`),
    html("span", { class: "cost" }, finding.cost_ns ? duration(finding.cost_ns) : "a risk"),
    data.process_count > 1 && html("span", { class: "hint" }, `Process ${finding.pid}`),
    html("span", { class: "summary" }, finding.summary),
    html("span", { class: "advice" }, finding.advice),
  );
  button.addEventListener("click", () => chooseFinding(index, true));
  return html("li", {}, button);
}

/** @param {UnexplainedPlace} place */
function unexplainedCard({ threads, what, why, time_ns, unfinished, stack }) {
  const until = unfinished ? "; still waiting at the end" : "";
  const words = `${what}: ${duration(time_ns)}${until}`;
  return stackCard("waiter", threads, why ? `${words}. ${why}` : words, stack);
}

function showUnexplained() {
  const { summary, places } = data.unexplained;
  const details = html(
    "details",
    data.findings.length ? {} : { open: "" },
    html("summary", {}, html("b", {}, "Unexplained. "), summary),
    html("div", { class: "stacks" }, ...places.map(unexplainedCard)),
  );
  fill("unexplained", details);
}

export function showFindings() {
  if (data.findings.length) {
    fill("finding-list", ...data.findings.map(findingItem));
    if (data.findings.length > 1)
      fill("finding-count", `${count(data.findings.length)}, worst first`);
    chooseFinding(0, false);
  } else {
    fill("finding-list", html("li", { class: "panel empty" }, data.unexplained.no_findings));
  }
  if (data.unexplained.places.length) showUnexplained();
}
