// What the timeline says of the item under the cursor.

import { actorName, actorWords, pidOf } from "./actors.js";
import { data, holdersOf, STATES } from "./data.js";
import { describeStack } from "./stacks.js";
import { stateLines } from "./states.js";
import { count, counted, duration, estimate, moment, percent, resourceName } from "./words.js";

/** A holder with this share of a wait stands for all of it. */
export const SOLE_SHARE = 0.9;

/** @param {Wait} wait */
function awaited(wait) {
  const op = data.ops[wait.op];
  return op === "acquire"
    ? `for ${resourceName(wait.resource)}`
    : `in ${op}() of ${resourceName(wait.resource)}`;
}

/** @param {Item} item */
export function lasted(item) {
  return `${item.unfinished ? "at least " : ""}${estimate(duration(item.end - item.start))}`;
}

/** @param {Wait} wait */
export const waitWords = (wait) =>
  `waited ${lasted(wait)} ${awaited(wait)}${wait.gaveUp ? ", and gave up" : ""}`;

/** @param {Wait} wait @param {number} pid of the waiter */
function culpritWords(wait, pid) {
  const { holders } = holdersOf(wait);
  if (holders[0]?.share >= SOLE_SHARE) return `${actorWords(holders[0].actor, pid)} held it.`;
  const shares = holders
    .slice(0, 3)
    .map((it) => `${actorWords(it.actor, pid)} ${estimate(percent(it.share), it.estimated)}`);
  if (shares.length)
    return `Held by ${shares.join(", ")}${holders.length > 3 ? " and others" : ""}.`;
  const verb = wait.unfinished ? "It still waits for" : "Woken by";
  return wait.waker >= 0 && `${verb} ${actorWords(wait.waker, pid)}.`;
}

/** @param {Hold} hold */
export function victimWords({ actor, waiter, waited, caused }) {
  const inAll = caused > waited * 1.1 ? `It cost others ${duration(caused)} in all.` : "";
  return waiter < 0
    ? inAll
    : `${actorWords(waiter, pidOf(actor))} waited ${duration(waited)} for it. ${inAll}`;
}

/** @param {QueueLane} queue @param {DepthStep} step */
function depthLines({ resource, capacity, has_workers }, step) {
  const depths = `up to ${count(step.most)}${has_workers ? " jobs were queued" : " deep"}`;
  const full = has_workers
    ? `With ${counted(capacity, "worker")}, none was free`
    : `It was at its capacity of ${count(capacity)}`;
  return [
    `${resourceName(resource)}: ${depths}, and ${count(step.depth)} at the end`,
    capacity > 0 && `${full} for ${duration(step.full)} of these ${lasted(step)}.`,
  ];
}

/** @param {number} stack */
const sampledWords = (stack) => stack >= 0 && `Sampled at ${describeStack(stack)}`;

/** @type {Record<string, string>} In a step, a task does whatever its thread does. */
const TASK_STATES = { gil_held: "runs on its thread", blocked: "is suspended in a sleep or I/O" };

/** @param {Lane} lane @param {Stretch} stretch */
function stateWords(lane, stretch) {
  const { key, label } = STATES[stretch.state];
  return `${(lane.kind === "task" && TASK_STATES[key]) || label}, for ${lasted(stretch)}`;
}

/** @param {Hold} hold */
export const holdWords = (hold) => `held ${resourceName(hold.resource)} for ${lasted(hold)}`;

/** @param {Hold} hold */
export const whereHeld = (hold) => (hold.runningStack >= 0 ? hold.runningStack : hold.stack);

/** @param {Lane} lane @param {Item} item @returns {Child[]} */
function linesOf(lane, item) {
  switch (item.type) {
    case "wait":
      return [
        `${lane.label} ${waitWords(item)}`,
        describeStack(item.stack),
        culpritWords(item, pidOf(lane.actor)),
      ];
    case "hold":
      return [
        `${actorName(item.actor)} ${holdWords(item)}`,
        describeStack(whereHeld(item)),
        victimWords(item),
      ];
    case "stretch":
      return [`${lane.label} ${stateWords(lane, item)}`, sampledWords(item.stack)];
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
    case "leg":
      return [`The critical path ran through ${actorName(item.actor)} for ${lasted(item)}`];
    case "depth":
      return lane.queue ? depthLines(lane.queue, item) : [];
    case "mix":
      return [
        `${lane.label}: what only totals tell of these ${lasted(item)}`,
        sampledWords(item.stack),
        ...stateLines(item.times),
      ];
  }
}

/** @param {Lane} lane @param {Item} item */
export function tipOf(lane, item) {
  const end = item.unfinished ? `, until the ${data.window ? "window" : "recording"} ended` : "";
  return [...linesOf(lane, item), `From ${moment(item.start, 1e3)}${end}`];
}
