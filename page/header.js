// What frames the page: its subject, notices, theme and footer.

import { recall, remember } from "./address.js";
import { data } from "./data.js";
import { byId, fill, html } from "./dom.js";
import { redraw } from "./timeline.js";
import { commandOf, counted, duration, printable } from "./words.js";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

const isDark = () => (recall("theme") ? recall("theme") === "dark" : systemIsDark.matches);

export function showTheme() {
  document.documentElement.classList.toggle("dark", isDark());
  redraw();
}

function buildNotices() {
  if (data.window) fill("window", html("p", { class: "notice" }, data.window));
  const warnings = [
    data.estimated && "Estimated, not measured.",
    data.partial && "This report is partial, so figures may be too low.",
  ];
  const heading = warnings.filter(Boolean).join(" ") || "Notes";
  const notices = html(
    "details",
    { class: "notice", open: data.notices.length <= 3 },
    html("summary", {}, heading),
    ...data.notices.map((notice) => html("div", {}, notice)),
  );
  if (data.partial || data.notices.length) fill("notices", notices);
}

export function buildHeader() {
  const command = data.processes.length ? commandOf(data.processes[0]) : "";
  const threads = counted(data.thread_count, "thread");
  const processes = data.processes.length > 1 ? ` in ${data.processes.length} processes` : "";
  document.title = printable(`whoheld: ${command}`);
  fill(
    "subject",
    html("code", {}, command),
    html("span", {}, `${duration(data.duration_ns)}, ${threads}${processes}`),
    data.estimated && html("b", { class: "tag warning" }, "estimated"),
  );
  buildNotices();
  fill(
    "footer",
    `Recorded on ${new Date(data.epoch_ms).toUTCString()}. `,
    !data.estimated &&
      `The tracer's overhead was about ${duration(data.overhead_ns)} of CPU time. `,
    `Made by whoheld ${data.version}.`,
  );
  systemIsDark.addEventListener("change", showTheme);
  byId("theme").addEventListener("click", () => {
    remember({ theme: isDark() ? "light" : "dark" }, true);
    showTheme();
  });
}
