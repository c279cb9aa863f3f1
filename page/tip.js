// The note that follows the cursor.

import { byId, fill, html } from "./dom.js";

/** @param {Child[]} lines @param {number} x @param {number} y in the window */
export function showTip(lines, x, y) {
  const tip = byId("tip");
  fill("tip", ...lines.map((line) => line && html("div", {}, line)));
  tip.hidden = false;
  const below = y + 18 + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(8, Math.min(x + 12, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${below ? y + 18 : y - tip.offsetHeight - 12}px`;
}

export function hideTip() {
  byId("tip").hidden = true;
}
