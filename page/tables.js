// The tables of threads, loops, tasks, locks and queues.

import { data, STATES } from "./data.js";
import { byId, fill, html, stateBar, stateLegend, svg } from "./dom.js";
import { placeOf } from "./stacks.js";
import { sortableTable } from "./table.js";
import { count, counted, duration, percent } from "./words.js";

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number | null} value
 * @param {(value: number, row: Row) => string} words
 * @returns {Column<Row>}
 */
function figure(title, value, words = duration) {
  /** @param {Row} row */
  function show(row) {
    const number = value(row);
    return number ? words(number, row) : html("span", { class: "nil" }, number === 0 ? "0" : "–");
  }
  return { title, value, show };
}

/** @returns {Column<{pid: number}>[]} */
const pidColumn = () =>
  data.process_count > 1 ? [figure("Process", ({ pid }) => pid, String)] : [];

/** @param {string} title @returns {Column<ResourceData>} */
function nameColumn(title) {
  /** @param {ResourceData} resource */
  function show({ name, kind, site }) {
    const origin = html("span", { class: "place" }, site ? `${kind}, ${placeOf(site)}` : kind);
    return html("div", { title: name }, html("bdi", {}, name), origin);
  }
  return { title, value: ({ name }) => name, show, text: true };
}

/**
 * All of a column's histograms share one axis, with a bar for each doubling.
 * @template Row
 * @param {string} title @param {Row[]} rows @param {(row: Row) => HistogramBar[]} barsOf
 * @param {string} ink @param {string} noun
 * @returns {Column<Row>}
 */
function histogramColumn(title, rows, barsOf, ink, noun = "wait") {
  const [width, height] = [150, 26];
  const all = rows.flatMap(barsOf);
  const high = Math.max(...all.map(([, to]) => to));
  const low = Math.max(Math.min(high / 2 ** 10, ...all.map(([from]) => from)), 1);
  /** @param {number} ns */
  const place = (ns) => (width * Math.log(Math.max(ns, low) / low)) / Math.log(high / low);

  /** @param {Row} row */
  function show(row) {
    const tallest = Math.max(...barsOf(row).map(([, , waits]) => waits));
    const bars = barsOf(row).map(([from, to, waits]) => {
      const tall = Math.max((height * waits) / tallest, 1.5);
      const box = { x: place(from), y: height - tall, width: place(to) - place(from) - 1 };
      const words = `${counted(waits, noun)} of ${duration(from)} to ${duration(to)}`;
      const look = { height: tall, fill: `var(--${ink})`, "data-count": waits };
      return svg("rect", { ...box, ...look }, svg("title", {}, words));
    });
    return bars.length ? svg("svg", { class: "histogram", width, height }, ...bars) : "";
  }
  return { title: all.length ? `${title}, ${duration(low)} to ${duration(high)}` : "", show };
}

function threadTable() {
  /** @type {Column<ThreadData>[]} */
  const columns = [
    {
      title: "Thread",
      value: ({ name }) => name,
      show: ({ name, tid }) => html("div", { title: `${name}, tid ${tid}` }, html("bdi", {}, name)),
      text: true,
    },
    ...pidColumn(),
    { title: "", show: ({ time_ns }) => stateBar(STATES.map(({ key }) => time_ns[key])) },
    figure("Life", ({ life_ns }) => life_ns),
    ...STATES.map(({ key, title }) => {
      const estimated = key === "nogil_cpu" || key === "blocked";
      return figure(estimated ? `~${title}` : title, (/** @type {ThreadData} */ row) => {
        return row.time_ns[key];
      });
    }),
  ];
  const threads = data.processes.flatMap(({ lanes }) => lanes.filter((lane) => !lane.is_task));
  return sortableTable(columns, threads, "No thread was recorded.");
}

function loopTable() {
  /** @param {LoopData} loop */
  function show({ thread, site, summary }) {
    const note = [site && placeOf(site), summary].filter(Boolean).join(": ");
    const title = `${thread}, ${note}`;
    return html("div", { title }, html("bdi", {}, thread), html("span", { class: "place" }, note));
  }
  /** @type {Column<LoopData>[]} */
  const columns = [
    { title: "Thread", value: ({ thread }) => thread, show, text: true },
    ...pidColumn(),
    figure("Ran", (loop) => loop.listening_ns + loop.busy_ns),
    figure("Busy", (loop) => loop.busy_share, percent),
    figure("Turns", (loop) => loop.turns, count),
    figure("~Median turn", (loop) => loop.median_ns),
    figure("~p99", (loop) => loop.p99_ns),
    figure("Longest", (loop) => loop.longest_ns),
    histogramColumn("Turns", data.loops, (loop) => loop.bars, "gil_held", "turn"),
  ];
  return sortableTable(columns, data.loops, "");
}

function taskTable() {
  /** @param {string} name */
  const label = (name) => html("div", { title: name }, html("bdi", {}, name));
  /** @type {Column<TaskData>[]} */
  const columns = [
    { title: "Task", value: ({ name }) => name, show: ({ name }) => label(name), text: true },
    { title: "On", value: ({ thread }) => thread, show: ({ thread }) => label(thread), text: true },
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
  return sortableTable(columns, data.tasks, "");
}

function lockTable() {
  /** @type {Column<LockData>[]} */
  const columns = [
    nameColumn("Lock"),
    ...pidColumn(),
    figure("Taken", (lock) => lock.acquisitions, count),
    figure(
      "Held",
      (lock) => lock.held_ns,
      (ns, lock) => (lock.held_estimated ? "~" : "") + duration(ns),
    ),
    figure("Waits", (lock) => lock.contentions, count),
    figure("Waited", (lock) => lock.wait_ns),
    figure("~Median", (lock) => lock.waits.median_ns),
    figure("~p99", (lock) => lock.waits.p99_ns),
    figure("Longest", (lock) => lock.waits.longest_ns),
    histogramColumn("Waits", data.locks, (lock) => lock.wait_bars, "lock_wait"),
  ];
  return sortableTable(columns, data.locks, "No lock was used.");
}

function queueTable() {
  /** @type {Column<QueueData>[]} */
  const columns = [
    nameColumn("Queue"),
    ...pidColumn(),
    figure("Items", (queue) => queue.puts, count),
    figure("Capacity", (queue) => queue.capacity, count),
    figure("Deepest", (queue) => queue.max_depth, count),
    figure("~Median stay", (queue) => queue.stays.median_ns),
    figure("Waited to get", (queue) => queue.get_wait_ns),
    histogramColumn("Gets", data.queues, (queue) => queue.wait_bars, "queue_wait"),
    figure("Waited to put", (queue) => queue.put_wait_ns),
    histogramColumn("Puts", data.queues, (queue) => queue.put_wait_bars, "queue_wait"),
  ];
  return sortableTable(columns, data.queues, "No queue was used.");
}

export function showTables() {
  fill("thread-legend", ...stateLegend());
  fill("thread-table", threadTable());
  byId("tasks").hidden = !data.tasks.length;
  fill("task-table", taskTable());
  fill("loop-table", loopTable());
  byId("loops").hidden = !data.loops.length;
  fill("lock-table", lockTable());
  fill("queue-table", queueTable());
}
