// Requests: a table of their names, and the story of the chosen one.

import { actorLabel } from "./actors.js";
import { recallIndex, remember } from "./address.js";
import { figure } from "./columns.js";
import { data } from "./data.js";
import { button, byId, fill, hint, html, pressOne } from "./dom.js";
import { partList } from "./parts.js";
import { buildTable } from "./table.js";
import { focusButton } from "./timeline.js";
import { count, duration, moment } from "./words.js";

/** @typedef {{title: string, note: string, tell: () => Child[]}} Story */

/** @param {RequestData} request @param {string} verb @returns {Story} */
function storyOfRequest({ name, actor, duration_ns, parts, focus }, verb) {
  const title = `${name} ${verb} ${duration(duration_ns)}`;
  const note = `from ${moment(data.focuses[focus].start, 1e6)}`;
  const tell = () => [
    html("h3", {}, `${title} in `, actorLabel(actor)),
    partList(parts, duration_ns),
    hint(focusButton(focus)),
  ];
  return { title, note, tell };
}

/** @param {RequestName} requests @returns {Story} */
function storyOfTail({ name, tail, slow_ns, median_ns }) {
  const note = `${duration(slow_ns)} against ${duration(median_ns)}`;
  const tell = () => [
    html("h3", {}, `What the slowest 1% of ${name} spent more than the median: ${note}`),
    partList(tail, slow_ns),
  ];
  return { title: "Slow against median", note, tell };
}

/** The name whose slowest request took longest comes up first. */
const namesBySlowest = () => [...data.requests.names].sort((a, b) => b.max_ns - a.max_ns);

const chosenName = () => namesBySlowest()[recallIndex("route", data.requests.names.length)];

function storiesOnOffer() {
  const name = chosenName();
  return [
    ...(name?.slowest ?? []).map((request) => storyOfRequest(request, "took")),
    ...(name?.tail.length ? [storyOfTail(name)] : []),
    ...data.requests.unfinished.map((request) => storyOfRequest(request, "is unfinished after")),
  ];
}

function showStory() {
  const stories = storiesOnOffer();
  const chosen = recallIndex("request", stories.length);
  pressOne("request-list", chosen);
  fill("story", ...(stories[chosen]?.tell() ?? [hint("No request of this name was kept.")]));
}

/** @param {Story} story @param {number} index */
function storyItem({ title, note }, index) {
  function choose() {
    remember({ at: "requests", request: index || null });
    showStory();
  }
  return html("li", {}, button(choose, {}, title, html("span", { class: "place" }, note)));
}

export function showRequest() {
  if (byId("requests").hidden) return;
  for (const each of byId("request-table").querySelectorAll("td button"))
    each.setAttribute("aria-pressed", `${each.getAttribute("value") === chosenName().name}`);
  fill("request-list", ...storiesOnOffer().map(storyItem));
  showStory();
}

/** @param {RequestName} row */
function nameButton(row) {
  function choose() {
    remember({ at: "requests", route: namesBySlowest().indexOf(row) || null, request: null });
    showRequest();
  }
  return html("div", {}, button(choose, { class: "link", value: row.name }, row.name));
}

export function buildRequests() {
  const { names, unfinished } = data.requests;
  byId("requests").hidden = !names.length && !unfinished.length;
  /** @type {Column<RequestName>[]} */
  const columns = [
    { title: "Request", value: ({ name }) => name, show: nameButton, text: true },
    figure("Count", (name) => name.count, count),
    figure("Median", (name) => name.median_ns),
    figure("p99", (name) => name.p99_ns),
    figure("Slowest", (name) => name.max_ns),
    figure("In all", (name) => name.total_ns),
  ];
  buildTable("request-table", columns, namesBySlowest());
}
