// Sharing a column's width among the events that overlap.

import { urgency } from "../base/items.js";

/** @import { Item } from "../base/items.js" */

/**
 * @typedef {{item: Item, from: number, to: number}} Span
 * @typedef {Span & {lane: number}} Block
 * @typedef {Span & {left: number, width: number}} Placed In pixels.
 * @typedef {{items: Item[], from: number, to: number}} Fold
 */

/** Room for about six letters. */
const READABLE_PX = 46;
export const FOLD_PX = 24;

/** @param {{from: number, to: number}} a @param {{from: number, to: number}} b */
function overlap(a, b) {
  return a.from < b.to && b.from < a.to;
}

/** The runs of spans that overlap, directly or through others. @template {Span} T @param {T[]} spans */
function clustersOf(spans) {
  /** @type {T[][]} */
  const clusters = [];
  let end = Number.NEGATIVE_INFINITY;
  for (const span of spans.toSorted((a, b) => a.from - b.from || b.to - a.to)) {
    if (span.from >= end) clusters.push([]);
    clusters[clusters.length - 1].push(span);
    end = Math.max(end, span.to);
  }
  return clusters;
}

/** Puts each span in the first free lane. Urgent ones are placed first, so that they are not folded away.
 * @param {Span[]} spans @returns {Block[]} */
export function inLanes(spans) {
  /** @type {Block[]} */
  const blocks = [];

  for (const span of spans.toSorted((a, b) => urgency(a.item) - urgency(b.item) || a.from - b.from || b.to - a.to)) {
    const taken = new Set(blocks.filter((other) => overlap(span, other)).map(({ lane }) => lane));
    let lane = 0;
    while (taken.has(lane)) lane++;
    blocks.push({ ...span, lane });
  }
  return blocks;
}

/** Blocks widen into the free lanes beside them. Those that would be too narrow to read fold into a strip at the side.
 * @param {Span[]} spans @param {number} width */
export function layOut(spans, width) {
  /** @type {{placed: Placed[], folds: Fold[]}} */
  const layout = { placed: [], folds: [] };
  for (const blocks of clustersOf(spans).map(inLanes)) {
    const needed = Math.max(...blocks.map(({ lane }) => lane)) + 1;
    const room = needed === 1 || needed * READABLE_PX <= width ? width : width - FOLD_PX;
    const lanes = Math.max(1, Math.min(needed, Math.floor(room / READABLE_PX)));
    const folds = clustersOf(blocks.filter(({ lane }) => lane >= lanes)).map((run) => ({
      items: run.map(({ item }) => item),
      from: run[0].from,
      to: Math.max(...run.map(({ to }) => to)),
    }));
    const shown = blocks.filter(({ lane }) => lane < lanes);
    for (const block of shown) {
      const beside = shown.filter((other) => other.lane > block.lane && overlap(block, other));
      const edge = folds.some((fold) => overlap(block, fold)) ? room : width;
      const left = (block.lane * room) / lanes;
      layout.placed.push({
        ...block,
        left,
        width: Math.min(edge, ...beside.map(({ lane }) => (lane * room) / lanes)) - left,
      });
    }
    layout.folds.push(...folds);
  }
  return layout;
}
