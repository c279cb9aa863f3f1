// What analysis/export/page/ writes. Times are nanoseconds. Actors, resources, stacks and texts
// are indexes into the tables of PageData, or -1 for none. Other names are as in `report --json`.

/** Start (less that of the row before), duration, unfinished, and what data.js names. */
type Rows = number[][];

interface PageData {
  version: string;
  partial: boolean;
  /** It was sampled from outside. */
  estimated: boolean;
  notices: string[];
  merged: string[];
  epoch_ms: number;
  duration_ns: number;
  /** Which part of the recording this is, in words; null for the whole. */
  window: string | null;
  overhead_ns: number;
  thread_count: number;
  findings: Finding[];
  unexplained: { no_findings: string; summary: string; places: UnexplainedPlace[] };
  requests: { names: RequestName[]; unfinished: RequestData[] };
  critical_path: CriticalPath | null;
  /** The index of a wait is in its actor's lane, or -1. */
  focuses: (Period & { actors: [actor: number, wait: number][] })[];
  processes: ProcessData[];
  matrices: Matrix[];
  tasks: TaskData[];
  locks: LockData[];
  queues: QueueData[];
  loops: LoopData[];
  flames: { actor: number; boxes: Box[] }[];

  ops: string[];
  texts: string[];
  actors: Actor[];
  resources: string[];
  functions: [name: number, file: number, firstLine: number, own: number][];
  frames: [caller: number, func: number, line: number, source: number][];
}

interface Actor {
  name: string;
  /** A task's thread; null for a thread. */
  on: string | null;
  pid: number;
  /** multiprocessing's name for its process. */
  process: string | null;
}

/** After the measures come pairs: a line, and a bit for each measure that has time there. */
type Box = [func: number, firstChild: number, endChild: number, ...measuresAndLines: number[]];

interface Side {
  actor: number;
  stack: number;
  /** The stack is where it spent most of the finding's time, not where it was in the incident. */
  usual: boolean;
}

interface Edge {
  actor: number;
  stack: number;
  hold_stack: number;
  /** The index of the edge whose actor it waits for. */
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
  actor: number;
  words: string;
  stack: number;
}

interface Chain {
  /** Of the waits that were followed; null if it is only that of the worst incident. */
  share: number | null;
  /** From victim to culprit. */
  links: Link[];
}

interface Party {
  actor: number;
  stack: number;
  time_ns: number;
  request: string | null;
}

interface Parties {
  list: Party[];
  omitted: number;
}

interface Prediction {
  change: string;
  recorded_ns: number;
  predicted_ns: number;
  low_ns: number;
  high_ns: number;
}

interface Finding {
  pid: number;
  kind: string;
  cost_ns: number;
  summary: string;
  advice: string;
  /** Its worst incident, which has no length if none was recorded. */
  focus: number;
  holder: Side | null;
  waiter: Side | null;
  /** It was the items of its victims that waited. */
  delays_work: boolean;
  edges: Edge[];
  /** Empty if the culprits waited for nobody. */
  chains: Chain[];
  culprits: Parties;
  victims: Parties;
  prediction: Prediction | null;
}

interface Part {
  time_ns: number;
  /** Whose colour it has, or -1. */
  state: number;
  words: string;
  stack: number;
  estimated?: boolean;
}

interface RequestData {
  name: string;
  actor: number;
  duration_ns: number;
  parts: Part[];
  focus: number;
}

interface RequestName {
  name: string;
  count: number;
  total_ns: number;
  median_ns: number;
  p99_ns: number;
  max_ns: number;
  /** The mean of the slowest 1%, and what those spent more than the median. */
  slow_ns: number;
  tail: Part[];
  slowest: RequestData[];
}

interface CriticalPath {
  process: number;
  time_ns: number;
  parts: Part[];
  bystanders: Parties;
  legs: Rows;
}

interface Matrix {
  /** -1 for the locks that processes share. */
  process: number;
  /** One with no actor is the rest of its pool. */
  parties: { actor: number; pool: string | null }[];
  cells: [holder: number, waiter: number, forGil: number, time: number, chiefly: number][];
}

/** A task's has only its `actor`, stretches and waits. */
interface ActorLane {
  actor: number;
  pid: number;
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
  timeouts: number | null;
  cancellations: number | null;
}

interface ProcessData {
  pid: number;
  argv: string[];
  python: string | null;
  host: string | null;
  gil: string;
  gil_held_share: number;
  lacked_cores: boolean;
  lanes: ActorLane[];
  holds: Rows;
  gil_lanes: number[];
  gil_mixes: Rows;
  lock_lanes: number[];
  queue_lanes: QueueLane[];
}

interface QueueLane {
  resource: number;
  max_depth: number;
  /** Its items, or an executor's workers; 0 if it has no bound. */
  capacity: number;
  has_workers: boolean;
  full_share: number;
  steps: Rows;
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
  /** In any process that shares it. */
  chief_waiter: { actor: number; time_ns: number } | null;
}

interface QueueData extends ResourceData {
  capacity: number | null;
  has_workers: boolean;
  full_ns: number | null;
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
  turns: number | null;
  listening_ns: number;
  busy_ns: number;
  busy_share: number;
  bars: HistogramBar[];
}

// What data.js makes of the rows.

interface Period {
  start: number;
  end: number;
}

interface Interval extends Period {
  unfinished: boolean;
}

interface Stretch extends Interval {
  type: "stretch";
  state: number;
  stack: number;
}

interface Wait extends Interval {
  type: "wait";
  resource: number;
  stack: number;
  state: number;
  op: number;
  gaveUp: boolean;
  /** The actor that woke it or, if it is unfinished, that it waits for. */
  waker: number;
  wakerStack: number;
  woken: number;
  /** It ends with the holders, which are decoded only when they are needed. */
  row: number[];
}

interface Holder {
  actor: number;
  /** Of the wait. */
  share: number;
  estimated: boolean;
  /** Its recorded hold that has most in common with the wait. */
  hold: Hold | undefined;
}

interface Hold extends Interval {
  type: "hold";
  actor: number;
  resource: number;
  stack: number;
  runningStack: number;
  caused: number;
  /** Who waited longest for it, in any process, and how long. */
  waiter: number;
  waited: number;
  lane?: Lane;
}

/** A period in which the critical path ran through one thread. */
interface Leg extends Interval {
  type: "leg";
  actor: number;
}

interface Collection extends Interval {
  type: "gc";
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
  full: number;
}

type Bar = Hold | Span | Leg;
type Item = Stretch | Wait | Bar | Collection | Mix | DepthStep;

// What the page is made of.

/** A row of the timeline. Its lists go by start. */
interface Lane {
  kind: "heading" | "path" | "gil" | "lock" | "depth" | "full" | "thread" | "task" | "spans";
  label: string;
  note: string;
  top: number;
  height: number;
  actor: number;
  stretches: Stretch[];
  waits: Wait[];
  bars: Bar[];
  gcs: Collection[];
  mixes: Mix[];
  steps: DepthStep[];
  queue?: QueueLane;
}

interface Mark {
  lane: Lane;
  item: Item;
}

interface Focus {
  title: string;
  period: Period | null;
  lanes: Lane[];
  marks: Mark[];
  legs: Leg[];
}

type Child = Node | string | null | undefined | false;
type Attributes = Record<string, string | number | boolean>;
type Pen = CanvasRenderingContext2D;

interface Column<Row> {
  title: string;
  /** What it sorts by; null is unknown. A column without it does not sort. */
  value?: (row: Row) => number | string | null;
  show: (row: Row) => Child;
  text?: boolean;
}
