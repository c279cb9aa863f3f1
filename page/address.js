// The view, as the page's address keeps it after the "#". Controls write here, and views read.

/** Browsers refuse to rewrite an address many times a second. */
const PAUSE_MS = 120;

let choices = new URLSearchParams(location.hash.slice(1));
/** The keys of the last change, if that was gradual. */
let gesture = "";
let pause = 0;
let isUnwritten = false;

/** @param {string} key */
export const recall = (key) => choices.get(key);

/**
 * A whole number below `count`, or else 0.
 * @param {string} key @param {number} count
 */
export function recallIndex(key, count) {
  const index = Number(recall(key));
  return Number.isInteger(index) && index >= 0 && index < count ? index : 0;
}

/** @param {"pushState" | "replaceState"} how */
function writeAddress(how) {
  isUnwritten = false;
  try {
    history[how]({}, "", `#${choices}`);
  } catch {
    // A sandboxed frame has no address of its own, so there the view lasts as long as the page.
  }
}

function startPause() {
  clearTimeout(pause);
  pause = setTimeout(() => {
    pause = 0;
    if (!isUnwritten) return;
    writeAddress("replaceState");
    startPause();
  }, PAUSE_MS);
}

/**
 * Back undoes each change. Gradual ones of the same keys in a row, such as a drag's, are one.
 * @param {Record<string, string | number | null>} changes null goes back to the default
 */
export function remember(changes, gradual = false) {
  const keys = gradual ? Object.keys(changes).join() : "";
  const continues = gradual && keys === gesture;
  if (isUnwritten && !continues) writeAddress("replaceState");
  const before = `${choices}`;
  for (const [key, value] of Object.entries(changes)) {
    if (value === null || value === "") choices.delete(key);
    else choices.set(key, `${value}`);
  }
  if (`${choices}` === before) return;
  gesture = keys;
  isUnwritten = true;
  if (continues && pause) return;
  writeAddress(continues ? "replaceState" : "pushState");
  if (gradual) startPause();
}

/**
 * @param {() => void} show makes every view agree with the address
 * @param {() => void} arrive follows that where the browser has no scroll position to go back to
 */
export function followAddress(show, arrive) {
  show();
  arrive();
  addEventListener("popstate", ({ state }) => {
    choices = new URLSearchParams(location.hash.slice(1));
    [gesture, isUnwritten] = ["", false];
    show();
    if (!state) arrive();
  });
}
