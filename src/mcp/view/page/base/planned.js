// The days as they are drawn: with what the open questions would change.

import { isShown, sketched } from "./items.js";
import { locale } from "./locale.js";
import { state } from "./state.js";

/**
 * @import { Row } from "../server.js"
 * @import { Item } from "./items.js"
 * @import { Sheet } from "./state.js"
 */

/** @param {Row} row @param {Item} item */
function reaches({ id, series, before, first_date, last_date, occurrences }, item) {
  if (!before) return false;
  if (!series) return item.title === before.title && item.start === sketched(before).start;
  if (!item.id?.startsWith(series)) return false;
  if (!occurrences) return item.id === id || item.start === before.start;
  return (first_date ?? "") <= item.firstDay && item.firstDay <= (last_date ?? item.firstDay);
}

/** @param {Row} row */
function moves({ before, after }) {
  return !before || !after || before.start !== after.start || before.end !== after.end || before.due !== after.due;
}

/** @param {Sheet} sheet @returns {Sheet} */
export function withPlanned(sheet) {
  const open = state.cards.filter(
    ({ phase, account }) => ["asking", "waiting"].includes(phase) || account?.standing === "preview",
  );
  const rows = open.flatMap(({ account }) => account?.changes ?? []).filter((row) => !row.unchanged);
  /** @param {Item} item @returns {Item} */
  const marked = (item) => {
    const reaching = rows.filter((each) => reaches(each, item));
    // Between its dates, a removal may take only some of the occurrences.
    const row = reaching.find((each) => !each.occurrences) ?? reaching.find((each) => !each.delete) ?? reaching[0];
    if (!row) return item;
    return {
      ...item,
      fate:
        row.delete || (moves(row) && row.before && item.start === sketched(row.before).start) ? "going" : "changing",
    };
  };
  /** @param {Row} row @returns {Item[]} */
  const ghosts = (row) => {
    const isMissing = row.before && !sheet.items.some((item) => reaches(row, item));
    /** @type {Item[]} */
    const going = row.before && isMissing && moves(row) ? [{ ...sketched(row.before), fate: "going" }] : [];
    return row.after && (moves(row) || isMissing) ? [...going, { ...sketched(row.after), fate: "coming" }] : going;
  };
  const items = [...sheet.items.map(marked), ...rows.flatMap(ghosts).filter(({ start }) => start)].filter(isShown);
  const rank = (/** @type {Item} */ { kind, all_day }) => (kind === "task" ? 1 : all_day ? 0 : 2);
  return {
    ...sheet,
    items: items.sort(
      (a, b) =>
        rank(a) - rank(b) ||
        Date.parse(a.start) - Date.parse(b.start) ||
        (a.title ?? "").localeCompare(b.title ?? "", locale()),
    ),
  };
}
