// The tables of threads, loops, tasks, locks, queues and executors.

import { actorName, actorWords } from "./actors.js";
import { figure, histogramColumn, nameColumn, pidColumn } from "./columns.js";
import { data, STATES } from "./data.js";
import { byId, fill, html } from "./dom.js";
import { placeOf } from "./stacks.js";
import { stateBar, stateLegend } from "./states.js";
import { buildTable, fitTables } from "./table.js";
import { count, duration, estimate, percent } from "./words.js";

/** @param {string} title @returns {Column<ResourceData>} */
const resourceColumn = (title) =>
  nameColumn(
    title,
    ({ name }) => name,
    ({ name, kind, site }) =>
      site && !name.includes(placeOf(site)) ? `${kind}, ${placeOf(site)}` : kind,
  );

/** @returns {Column<ActorLane>[]} */
const threadColumns = () => [
  nameColumn(
    "Thread",
    ({ name }) => name,
    ({ name, actor }) => (actorName(actor) === name ? "" : `of ${actorName(actor)}`),
  ),
  ...pidColumn(),
  { title: "", show: ({ time_ns }) => stateBar(STATES.map(({ key }) => time_ns[key])) },
  figure("Life", ({ life_ns }) => life_ns),
  ...STATES.map(({ key, title }) => {
    const estimated = key === "nogil_cpu" || key === "blocked";
    return figure(
      estimated ? `~${title}` : title,
      (/** @type {ActorLane} */ row) => row.time_ns[key],
    );
  }),
];

/** @returns {Column<LoopData>[]} */
const loopColumns = () => [
  nameColumn(
    "Thread",
    ({ thread }) => thread,
    ({ site, summary }) => [site && placeOf(site), summary].filter(Boolean).join(": "),
  ),
  ...pidColumn(),
  figure("Ran", (loop) => loop.listening_ns + loop.busy_ns),
  figure("Busy", (loop) => loop.busy_share, percent),
  figure("Turns", (loop) => loop.turns, count),
  figure("~Median turn", (loop) => loop.median_ns),
  figure("~p99", (loop) => loop.p99_ns),
  figure("Longest", (loop) => loop.longest_ns),
  histogramColumn("Turns", data.loops, (loop) => loop.bars, "gil_held", "turn"),
];

/** @returns {Column<TaskData>[]} */
const taskColumns = () => [
  nameColumn(
    "Task",
    ({ name }) => name,
    ({ thread }) => `on ${thread}`,
  ),
  ...pidColumn(),
  figure("Tasks", (task) => task.count, count),
  figure("At once", (task) => task.most_at_once, count),
  figure("Life", (task) => task.life_ns),
  figure("Ran", (task) => task.running_ns),
  figure("Lock wait", (task) => task.lock_wait_ns),
  figure("Queue wait", (task) => task.queue_wait_ns),
  figure("Sync wait", (task) => task.sync_wait_ns),
  figure("Timeouts", (task) => task.timeouts, count),
  figure("Cancelled", (task) => task.cancellations, count),
];

/** @param {LockData} lock */
const chiefWaiter = ({ chief_waiter: it, pid }) =>
  it &&
  html(
    "div",
    {},
    actorWords(it.actor, pid),
    html("span", { class: "place" }, estimate(duration(it.time_ns))),
  );

/** @returns {Column<LockData>[]} */
const lockColumns = () => [
  resourceColumn("Lock"),
  ...pidColumn(),
  figure("Taken", (lock) => lock.acquisitions, count),
  figure(
    "Held",
    (lock) => lock.held_ns,
    (ns, lock) => estimate(duration(ns), lock.held_estimated),
  ),
  figure(
    "Waits",
    (lock) => lock.contentions,
    (waits) => estimate(count(waits)),
  ),
  figure("Waited", (lock) => lock.wait_ns),
  figure("~Median", (lock) => lock.waits.median_ns),
  figure("~p99", (lock) => lock.waits.p99_ns),
  figure("Longest", (lock) => lock.waits.longest_ns),
  { title: "Waited most", show: chiefWaiter, text: true },
  histogramColumn("Waits", data.locks, (lock) => lock.wait_bars, "lock_wait"),
];

/** @param {QueueData[]} queues @returns {Column<QueueData>[]} */
const queueColumns = (queues) => [
  resourceColumn("Queue"),
  ...pidColumn(),
  figure("Items", (queue) => queue.puts, count),
  figure("Capacity", (queue) => queue.capacity, count),
  figure("Deepest", (queue) => queue.max_depth, count),
  figure("Full for", (queue) => queue.capacity && queue.full_ns),
  figure("~Median stay", (queue) => queue.stays.median_ns),
  figure("Waited to get", (queue) => queue.get_wait_ns),
  histogramColumn("Gets", queues, (queue) => queue.wait_bars, "queue_wait"),
  figure("Waited to put", (queue) => queue.put_wait_ns),
  histogramColumn("Puts", queues, (queue) => queue.put_wait_bars, "queue_wait"),
];

/** @returns {Column<QueueData>[]} */
const executorColumns = () => [
  resourceColumn("Executor"),
  ...pidColumn(),
  figure("Jobs", (pool) => pool.puts, count),
  figure("Workers", (pool) => pool.capacity, count),
  figure("All busy for", (pool) => pool.full_ns),
  figure("Workers idle for", (pool) => pool.get_wait_ns),
  figure("Longest backlog", (pool) => pool.max_depth, count),
  figure("~Median start delay", (pool) => pool.stays.median_ns),
  figure("~p99", (pool) => pool.stays.p99_ns),
];

/**
 * A section without rows is left out.
 * @template Row @param {string} noun @param {Column<Row>[]} columns @param {Row[]} rows
 */
function buildSection(noun, columns, rows) {
  byId(`${noun}s`).hidden = !rows.length;
  buildTable(`${noun}-table`, columns, rows);
}

export function buildTables() {
  const threads = data.processes
    .flatMap(({ lanes }) => lanes)
    .filter(({ actor }) => data.actors[actor].on === null);
  const queues = data.queues.filter(({ has_workers }) => !has_workers);
  const executors = data.queues.filter(({ has_workers }) => has_workers);
  fill("thread-legend", ...stateLegend());
  buildSection("thread", threadColumns(), threads);
  buildSection("loop", loopColumns(), data.loops);
  buildSection("task", taskColumns(), data.tasks);
  buildSection("lock", lockColumns(), data.locks);
  buildSection("queue", queueColumns(queues), queues);
  buildSection("executor", executorColumns(), executors);
  addEventListener("resize", fitTables);
}
