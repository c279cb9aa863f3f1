// What analysis/export/page/ writes. Times are nanoseconds. Threads, resources, stacks and texts
// are indexes into the tables of PageData, or -1 for none. Other names are as in `report --json`.

/** Start (less that of the row before), duration, unfinished, and what data.js names. */
type Rows = number[][];

interface PageData {
  version: string;
  partial: boolean;
  notices: string[];
  merged: string[];
  epoch_ms: number;
  duration_ns: number;
  /** Which part of the recording this is, in words; null for the whole. */
  window: string | null;
  overhead_ns: number;
  process_count: number;
  thread_count: number;
  findings: Finding[];
  unexplained: { no_findings: string; summary: string; places: UnexplainedPlace[] };
  processes: ProcessData[];
  tasks: TaskData[];
  locks: LockData[];
  queues: QueueData[];
  loops: LoopData[];
  flames: { thread: number; boxes: Box[] }[];

  ops: string[];
  texts: string[];
  threads: string[];
  resources: string[];
  functions: [name: number, file: number, firstLine: number, own: number][];
  frames: [caller: number, func: number, line: number, source: number][];
}

type Box = [
  func: number,
  firstChild: number,
  endChild: number,
  total: number,
  caused: number,
  ...states: number[],
];

interface Side {
  thread: number;
  stack: number;
  /** The stack is where it spent most of the finding's time, not where it was in the instance. */
  usual: boolean;
}

interface Edge {
  thread: number;
  stack: number;
  hold_stack: number;
  /** The index of the edge whose thread it waits for. */
  awaits: number;
  hold_words: string | null;
  want_words: string | null;
}

interface UnexplainedPlace {
  threads: string;
  what: string;
  why: string | null;
  time_ns: number;
  unfinished: boolean;
  stack: number;
}

interface Link {
  words: string;
  stack: number;
}

interface Finding {
  pid: number;
  kind: string;
  cost_ns: number;
  summary: string;
  advice: string;
  /** Of the incident; the duration is 0 if none was recorded. */
  start_ns: number;
  duration_ns: number;
  holder: Side | null;
  waiter: Side | null;
  edges: Edge[];
  /** From victim to culprit; empty if the culprits waited for nobody. */
  chain: Link[];
}

/** A task's lane has only its `thread`, `name`, stretches and waits. */
interface ThreadData {
  thread: number;
  is_task: boolean;
  pid: number;
  tid: number;
  name: string;
  life_ns: number;
  time_ns: Record<string, number>;
  stretches: Rows;
  waits: Rows;
  gcs: Rows;
  spans: Rows;
  mixes: Rows;
}

interface TaskData {
  pid: number;
  name: string;
  thread: string;
  count: number;
  most_at_once: number;
  life_ns: number;
  running_ns: number;
  lock_wait_ns: number;
  queue_wait_ns: number;
  sync_wait_ns: number;
  timeouts: number;
  cancellations: number;
}

interface ProcessData {
  pid: number;
  argv: string[];
  python: string | null;
  host: string | null;
  gil: string;
  gil_held_share: number;
  lacked_cores: boolean;
  lanes: ThreadData[];
  holds: Rows;
  gil_lanes: number[];
  gil_mixes: Rows;
  lock_lanes: number[];
  queue_lanes: { resource: number; max_depth: number; steps: Rows }[];
  /** The waits of each finding's worst instance, by their index in the thread's. */
  marks: [finding: number, thread: number, wait: number][];
  /** Cells go by holder, then waiter. */
  matrix: { names: string[]; cells: [time: number, chiefly: number][] };
}

interface Durations {
  median_ns: number | null;
  p99_ns: number | null;
  longest_ns: number | null;
}

type HistogramBar = [from: number, to: number, count: number];

interface ResourceData {
  pid: number;
  kind: string;
  name: string;
  site: { file: string; line: number } | null;
  wait_bars: HistogramBar[];
  put_wait_bars: HistogramBar[];
}

interface LockData extends ResourceData {
  acquisitions: number | null;
  contentions: number;
  wait_ns: number;
  held_ns: number | null;
  held_estimated: boolean;
  waits: Durations;
}

interface QueueData extends ResourceData {
  capacity: number | null;
  puts: number | null;
  max_depth: number | null;
  get_wait_ns: number;
  put_wait_ns: number;
  stays: Durations;
}

interface LoopData extends Durations {
  pid: number;
  thread: string;
  site: { file: string; line: number } | null;
  summary: string | null;
  turns: number;
  listening_ns: number;
  busy_ns: number;
  busy_share: number;
  bars: HistogramBar[];
}

// What data.js makes of the rows.

interface Interval {
  start: number;
  end: number;
  unfinished: boolean;
}

interface Stretch extends Interval {
  type: "stretch";
  thread: number;
  state: number;
  stack: number;
}

interface Wait extends Interval {
  type: "wait";
  thread: number;
  resource: number;
  stack: number;
  state: number;
  op: number;
  gaveUp: boolean;
  /** The process's. Those that it waited for are among `holdCount` from `firstHold`. */
  holds: Hold[];
  firstHold: number;
  holdCount: number;
  causeCount: number;
  /** The one that it waited longest for. */
  chiefHold: Hold | undefined;
  /** The thread that woke it or, if it is unfinished, that it waits for. */
  waker: number;
  wakerStack: number;
  woken: number;
}

interface Hold extends Interval {
  type: "hold";
  thread: number;
  resource: number;
  stack: number;
  runningStack: number;
  caused: number;
}

interface Collection extends Interval {
  type: "gc";
  thread: number;
  stack: number;
  generation: number;
}

interface Span extends Interval {
  type: "span";
  name: string;
  waited: number;
}

interface Mix extends Interval {
  type: "mix";
  stack: number;
  /** The one that has all of its time, or -1. */
  state: number;
  times: number[];
}

interface DepthStep extends Interval {
  type: "depth";
  depth: number;
  most: number;
}

type Item = Stretch | Wait | Hold | Collection | Span | Mix | DepthStep;

/** A row of the timeline. Its lists go by start. */
interface Lane {
  kind: "process" | "gil" | "lock" | "queue" | "thread" | "spans";
  label: string;
  note: string;
  top: number;
  height: number;
  thread: number;
  resource: number;
  stretches: Stretch[];
  waits: Wait[];
  holds: Hold[];
  gcs: Collection[];
  spans: Span[];
  mixes: Mix[];
  steps: DepthStep[];
  mostDepth: number;
}

type Pen = CanvasRenderingContext2D;

interface Column<Row> {
  title: string;
  /** What it sorts by; null is unknown. A column without it does not sort. */
  value?: (row: Row) => number | string | null;
  show: (row: Row) => Node | string;
  text?: boolean;
}
