// The waits that no finding accounts for.

import { data } from "./data.js";
import { fill, html } from "./dom.js";
import { stackCard } from "./stacks.js";
import { duration } from "./words.js";

/** @param {UnexplainedPlace} place */
function unexplainedCard({ threads, what, why, time_ns, unfinished, stack }) {
  const until = unfinished ? "; still waiting at the end" : "";
  const words = `${what}: ${duration(time_ns)}${until}`;
  return stackCard("waiter", html("bdi", {}, threads), why ? `${words}. ${why}` : words, stack);
}

export function buildUnexplained() {
  const { summary, places } = data.unexplained;
  if (!places.length) return;
  const details = html(
    "details",
    { open: !data.findings.length },
    html("summary", {}, html("b", {}, "Unexplained. "), summary),
    html("div", { class: "stacks" }, ...places.map(unexplainedCard)),
  );
  fill("unexplained", details);
}
