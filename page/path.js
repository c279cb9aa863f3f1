// The critical path.

import { data } from "./data.js";
import { byId, fill, hint, html } from "./dom.js";
import { partyList } from "./parties.js";
import { partList } from "./parts.js";
import { focusButton } from "./timeline.js";
import { duration } from "./words.js";

export function buildPath() {
  const path = data.critical_path;
  byId("path").hidden = !path;
  if (!path) return;
  const words = `This work set the run's length of ${duration(path.time_ns)}. `;
  fill(
    "path-parts",
    hint(words, focusButton("path")),
    html("div", { class: "card" }, partList(path.parts, path.time_ns)),
    path.bystanders.list.length > 0 &&
      partyList("Busy, but off the path", path.bystanders, data.processes[path.process].pid),
    path.bystanders.list.length > 0 && hint("Speeding those up would not shorten the run."),
  );
}
