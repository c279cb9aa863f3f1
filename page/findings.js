// The list of findings, of which one is chosen.

import { hasManyProcesses } from "./actors.js";
import { recallIndex } from "./address.js";
import { data } from "./data.js";
import { button, byId, fill, html, pressOne, scrollWindowTo } from "./dom.js";
import { evidenceOf } from "./evidence.js";
import { gainWords } from "./gain.js";
import { chooseFocus } from "./timeline.js";
import { count, duration, estimate } from "./words.js";

/**
 * "GIL stall" for gil_stall
 * @param {string} kind
 */
const titleOf = (kind) =>
  kind.replaceAll("_", " ").replace(/^(gil\b|gc\b|.)/, (start) => start.toUpperCase());

export function showFinding() {
  if (!data.findings.length) return;
  const chosen = recallIndex("finding", data.findings.length + 1) || 1;
  pressOne("finding-list", chosen - 1);
  fill("evidence", ...evidenceOf(data.findings[chosen - 1]));
}

/** @param {Finding} finding @param {number} number from 1 */
function chooseFinding(finding, number) {
  chooseFocus(finding.focus, { finding: number }, showFinding);
  // Under the list, the evidence comes before the timeline.
  if (byId("evidence").offsetTop > byId("finding-list").offsetTop) scrollWindowTo(byId("evidence"));
}

/** @param {Finding} finding @param {number} index */
function findingItem(finding, index) {
  const notes = [
    hasManyProcesses && `Process ${finding.pid}`,
    finding.prediction && `Predicted gain: ${gainWords(finding.prediction)}`,
  ].filter(Boolean);
  const choice = button(
    () => chooseFinding(finding, index + 1),
    { "data-kind": finding.kind },
    html("b", {}, `${index + 1}. ${titleOf(finding.kind)}`),
    html("b", {}, finding.cost_ns ? estimate(duration(finding.cost_ns)) : "a risk"),
    notes.length > 0 && html("span", { class: "hint" }, notes.join(" · ")),
    html("span", { class: "summary" }, finding.summary),
    html("span", { class: "advice" }, finding.advice),
  );
  return html("li", {}, choice);
}

export function buildFindings() {
  const none = html("li", { class: "panel empty" }, data.unexplained.no_findings);
  fill("finding-list", ...(data.findings.length ? data.findings.map(findingItem) : [none]));
  if (data.findings.length > 1)
    fill("finding-count", `${count(data.findings.length)}, worst first`);
}
