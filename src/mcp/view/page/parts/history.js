// The changes that were made, each with a way to take it back.

import { reload, whereabouts } from "../actions/loading.js";
import { act } from "../actions/writes.js";
import { h } from "../base/dom.js";
import { callTool } from "../base/host.js";
import { itemOf } from "../base/items.js";
import { state, update } from "../base/state.js";
import { whenOf } from "../words/times.js";
import { word } from "../words/words.js";
import { countsOf } from "./cards.js";
import { control } from "./controls.js";
import { effectRow } from "./effects.js";

/**
 * @import { Past } from "../server.js"
 * @import { Place } from "../base/state.js"
 */

const PAGE = 30;

/** @param {Place} place */
export async function loadHistory({ limit = PAGE }) {
  const history = await callTool("view_question", { ask: "history", limit });
  return { history, warnings: history.warnings ?? [], shortfalls: [] };
}

/** An undo from here always shows first what it would do. @param {Past} past */
function entryOf({ id, at, account, is_undone, is_undone_in_part, is_interrupted }) {
  const marks = [
    account.standing === "undone" && word("undone"),
    is_undone && word("takenBack"),
    is_undone_in_part && word("takenBackInPart"),
    is_interrupted && word("interrupted"),
  ];
  const undo = () => act({ tool: "undo", given: { change: account.change }, asksFirst: "always" });
  return h(
    "section.past",
    { key: id },
    h(
      "h2",
      {},
      whenOf(itemOf({ due: at }, "task"), "short"),
      h("small", {}, ["", ...marks.filter(Boolean)].join(" · ")),
    ),
    countsOf(account),
    account.changes?.map((row, _, all) => effectRow(row, false, all)),
    account.more > 0 && h("p.quiet", {}, word("andMore", account.more)),
    account.change && h("div.actions", {}, control("undo", undo, { key: `undo ${id}` })),
  );
}

function showOlder() {
  const place = whereabouts();
  if (!place) return;
  update({ place: { ...place, limit: (place.limit ?? PAGE) + PAGE }, heading: undefined });
  reload();
}

export function historyList() {
  const { entries = [], has_more } = state.history ?? {};
  return h(
    "div.history",
    {},
    entries.map(entryOf),
    entries.length === 0 && h("p.quiet", {}, word("noChanges")),
    has_more && control("older", showOlder),
  );
}
