// What a replay of the run predicts if a finding is mended.

import { html } from "./dom.js";
import { duration, percent } from "./words.js";

/** @param {Prediction} prediction */
export const gainWords = ({ recorded_ns, predicted_ns }) =>
  predicted_ns < recorded_ns ? `${percent(1 - predicted_ns / recorded_ns)} of the run` : "none";

/** @param {Prediction} prediction */
export function gainChart(prediction) {
  const { change, recorded_ns, predicted_ns, low_ns, high_ns } = prediction;
  const longest = Math.max(recorded_ns, high_ns);
  /** @param {string} kind @param {number} from @param {number} to */
  const bar = (kind, from, to) =>
    html("i", {
      class: kind,
      style: `left: ${(100 * from) / longest}%; width: ${(100 * (to - from)) / longest}%`,
      "data-value": to,
    });
  /** @param {Child[]} bars */
  const track = (...bars) => html("span", { class: "track" }, ...bars);
  const range = html("span", { class: "place" }, `${duration(low_ns)} to ${duration(high_ns)}`);
  return html(
    "div",
    { class: "card gain" },
    html("b", {}, `Predicted gain: ${gainWords(prediction)}`),
    html("span", { class: "case" }, "As recorded"),
    track(bar("recorded", 0, recorded_ns)),
    html("span", {}, duration(recorded_ns)),
    html("span", { class: "case" }, `Replayed ${change}`),
    track(bar("predicted", 0, predicted_ns), bar("range", low_ns, high_ns)),
    html("span", {}, duration(predicted_ns), range),
  );
}
