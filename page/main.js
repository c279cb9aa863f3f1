import { data } from "./data.js";
import { byId, fill, html } from "./dom.js";
import { showFindings } from "./findings.js";
import { showFlame } from "./flame.js";
import { listenToKeys } from "./keys.js";
import { showMatrices } from "./matrix.js";
import { listenToMouse } from "./mouse.js";
import { showTables } from "./tables.js";
import { redraw, showTimeline } from "./timeline.js";
import { commandOf, counted, duration, printable } from "./words.js";

/** @param {boolean} dark */
function setTheme(dark) {
  document.documentElement.classList.toggle("dark", dark);
  redraw();
}

function followTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  setTheme(system.matches);
  system.addEventListener("change", () => setTheme(system.matches));
  byId("theme").addEventListener("click", () => {
    setTheme(!document.documentElement.classList.contains("dark"));
  });
}

function showSubject() {
  const command = data.processes.length ? commandOf(data.processes[0]) : "";
  const threads = counted(data.thread_count, "thread");
  const processes = counted(data.process_count, "process", "processes");
  document.title = printable(`whoheld: ${command}`);
  fill(
    "subject",
    html("code", {}, command),
    html("span", {}, `${duration(data.duration_ns)}, ${threads} in ${processes}`),
  );
  if (data.window) fill("window", html("p", { class: "notice" }, data.window));
  const heading = data.partial ? "This report is partial, so figures may be too low." : "Notes";
  const notices = html(
    "details",
    { class: "notice", ...(data.notices.length <= 3 && { open: "" }) },
    html("summary", {}, heading),
    ...data.notices.map((notice) => html("div", {}, notice)),
  );
  if (data.partial || data.notices.length) fill("notices", notices);
  fill(
    "footer",
    `Recorded on ${new Date(data.epoch_ms).toUTCString()}. `,
    `The tracer's overhead was about ${duration(data.overhead_ns)} of CPU time. `,
    `Made by whoheld ${data.version}.`,
  );
}

followTheme();
showSubject();
showTimeline();
listenToMouse();
listenToKeys();
showFindings();
showTables();
showMatrices();
showFlame();
