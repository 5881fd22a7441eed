// Comparing and merging what a person has edited.

/** @param {unknown} a @param {unknown} b */
export function differ(a, b) {
  return JSON.stringify(a) !== JSON.stringify(b);
}

/** `theirs`, less what the person has taken from `base`, and with what the person has added.
 * @template T @param {T[]} base @param {T[]} mine @param {T[]} theirs */
export function merged(base, mine, theirs) {
  const isIn = (/** @type {T[]} */ list, /** @type {T} */ one) => list.some((other) => !differ(one, other));
  const kept = theirs.filter((one) => isIn(mine, one) || !isIn(base, one));
  return [...kept, ...mine.filter((one) => !isIn(base, one) && !isIn(kept, one))];
}
