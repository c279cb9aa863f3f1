// Threads and tasks, named so that namesakes in other processes can be told apart.

import { data } from "./data.js";
import { html } from "./dom.js";

/** One that is not traced can be blamed too. */
export const hasManyProcesses = data.processes.length > 1 || data.actors.some(isStranger);

/** @param {Actor} actor */
function isStranger({ pid }) {
  return pid !== data.processes[0]?.pid;
}

/** @param {number} actor */
export const actorName = (actor) => data.actors[actor].name;

/** @param {number} actor */
export const pidOf = (actor) => data.actors[actor].pid;

/**
 * The name of one that is not traced already says which process it is.
 * @param {number} actor
 */
const lacksProcess = (actor) =>
  hasManyProcesses && !actorName(actor).includes(`process ${pidOf(actor)}`);

/**
 * "worker", or "worker of process 57"
 * @param {number} actor @param {number} [pid] of the process that goes without saying
 */
export const actorWords = (actor, pid) =>
  actorName(actor) +
  (lacksProcess(actor) && pidOf(actor) !== pid ? ` of process ${pidOf(actor)}` : "");

/**
 * Its name, and what it runs in.
 * @param {number} actor
 */
export function actorLabel(actor) {
  const { name, on, pid, process } = data.actors[actor];
  const addsName = process !== null && !name.includes(process) && process !== "MainProcess";
  const tags = [
    on !== null && `task on ${on}`,
    lacksProcess(actor) && `process ${pid}${addsName ? `, ${process}` : ""}`,
  ];
  return html(
    "span",
    { class: "actor" },
    html("bdi", {}, name),
    ...tags.flatMap((tag) => (tag ? [" ", html("span", { class: "tag" }, tag)] : [])),
  );
}
