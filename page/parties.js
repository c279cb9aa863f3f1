// Threads and tasks with a time each, gathered by the line that they were at.

import { actorWords } from "./actors.js";
import { hint, html } from "./dom.js";
import { describeStack, stackLine } from "./stacks.js";
import { count, duration, estimate } from "./words.js";

const MOST_NAMED = 4;

/** @param {Party[]} parties at one line @param {number} pid */
function placeOfParties(parties, pid) {
  /** @param {Party} party */
  const partyWords = ({ actor, request, time_ns }) =>
    `${actorWords(actor, pid)}${request ? `, in ${request}` : ""}: ${estimate(duration(time_ns))}`;
  const [named, rest] = [parties.slice(0, MOST_NAMED), parties.slice(MOST_NAMED)];
  const more = rest.length ? ` · ${count(rest.length)} more` : "";
  const line = stackLine(parties[0].stack, named.map(partyWords).join(" · ") + more);
  if (rest.length) line.firstChild?.after(hint(`Also ${rest.map(partyWords).join(" · ")}`));
  return line;
}

/** @param {string} title @param {Parties} parties @param {number} pid of most of them */
export function partyList(title, { list, omitted }, pid) {
  /** @type {Map<string, Party[]>} */
  const places = new Map();
  for (const party of list) {
    const place = describeStack(party.stack);
    places.set(place, [...(places.get(place) ?? []), party]);
  }
  return html(
    "div",
    { class: "card parties" },
    html("b", {}, title),
    html(
      "div",
      {},
      ...[...places.values()].map((parties) => placeOfParties(parties, pid)),
      omitted > 0 && hint(`and ${count(omitted)} more`),
    ),
  );
}
