// Adds up a matrix's cells for the pools that are folded.

import { actorName, actorWords } from "./actors.js";

/**
 * @typedef {{name: string, pool: string | null, place: number}} Head a party, or a folded pool
 * @typedef {{time: number, chiefly: number}} Blame
 */

/** @param {Matrix} matrix @param {string[]} unfolded @returns {Head[]} one for each party */
function headsOf({ process, parties }, unfolded) {
  /** @type {Map<string, Head>} */
  const pools = new Map();
  return parties.map(({ actor, pool }, place) => {
    if (pool === null || unfolded.includes(pool)) {
      const name =
        actor < 0 ? `the rest of ${pool}` : (process < 0 ? actorWords : actorName)(actor);
      return { name, pool: null, place };
    }
    const head = pools.get(pool) ?? { name: pool, pool, place };
    pools.set(pool, head);
    return head;
  });
}

/** @type {(a: Head, b: Head) => number} */
const byPlace = (a, b) => a.place - b.place;

/** @param {Matrix} matrix @param {boolean} ofGil @param {string[]} unfolded */
export function foldMatrix(matrix, ofGil, unfolded) {
  const heads = headsOf(matrix, unfolded);
  /** @type {Map<Head, Map<Head, Blame>>} By waiter, then holder. */
  const rows = new Map();
  /** @type {Set<Head>} */
  const holders = new Set();
  /** @type {Set<string>} */
  const pools = new Set();
  for (const [holder, waiter, forGil, time, chiefly] of matrix.cells) {
    if ((forGil === 1) !== ofGil) continue;
    const row = rows.get(heads[waiter]) ?? new Map();
    const before = row.get(heads[holder]) ?? { time: 0, chiefly };
    rows.set(heads[waiter], row.set(heads[holder], { ...before, time: before.time + time }));
    holders.add(heads[holder]);
    for (const { pool } of [matrix.parties[holder], matrix.parties[waiter]])
      if (pool !== null) pools.add(pool);
  }
  return {
    rows: [...rows].sort(([a], [b]) => byPlace(a, b)),
    holders: [...holders].sort(byPlace),
    pools: [...pools],
  };
}
