// What the timeline marks for a finding, a request or the critical path.

import { data, holdersOf } from "./data.js";
import { allLanes, laneOfActor } from "./lanes.js";

const MOST_PATH_LANES = 16;

/** @param {(Lane | undefined)[]} lanes */
const distinctLanes = (lanes) => [...new Set(lanes)].flatMap((lane) => lane ?? []);

/** @returns {Focus | null} */
function pathFocus() {
  const path = allLanes.find(({ kind }) => kind === "path");
  if (!path) return null;
  const legs = path.bars.flatMap((bar) => (bar.type === "leg" ? bar : []));
  const longest = [...legs].sort((a, b) => b.end - b.start - (a.end - a.start));
  const threads = distinctLanes(longest.map(({ actor }) => laneOfActor(actor))).slice(
    0,
    MOST_PATH_LANES,
  );
  const lanes = [path, ...allLanes.filter((lane) => threads.includes(lane))];
  return { title: "On the critical path", period: null, lanes, marks: [], legs };
}

/** @param {number} index */
function focusTitle(index) {
  const finding = data.findings.findIndex(({ focus }) => focus === index);
  const { names, unfinished } = data.requests;
  const request = [...names.flatMap(({ slowest }) => slowest), ...unfinished].find(
    ({ focus }) => focus === index,
  );
  return request?.name ?? `Finding ${finding + 1}`;
}

/**
 * The lanes of what a wait was for, and of whoever had most of that or ended the wait.
 * @param {Wait} wait
 */
function lanesBehind(wait) {
  const [chief] = holdersOf(wait).holders;
  const queues = allLanes.filter(({ queue }) => queue?.resource === wait.resource);
  return {
    resources: [chief?.hold?.lane, ...queues],
    actor: laneOfActor(chief?.actor ?? wait.waker),
  };
}

/** @param {string} key "path", or an index in the data's focuses @returns {Focus | null} */
export function focusOf(key) {
  if (key === "path") return pathFocus();
  const focus = data.focuses[Number(key)];
  if (!focus) return null;
  const marks = focus.actors.flatMap(([actor, wait]) => {
    const lane = laneOfActor(actor);
    return lane && wait >= 0 ? [{ lane, item: lane.waits[wait] }] : [];
  });
  const behind = marks.map(({ item }) => lanesBehind(item));
  const lanes = distinctLanes([
    // In a longer chain, the lanes of its locks would push its actors out of sight.
    ...(marks.length === 1 ? behind[0].resources : []),
    ...focus.actors.map(([actor]) => laneOfActor(actor)),
    ...behind.map(({ actor }) => actor),
  ]);
  const period = focus.start < focus.end ? focus : null;
  return { title: focusTitle(Number(key)), period, lanes, marks, legs: [] };
}
