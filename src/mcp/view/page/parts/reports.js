// The screens that are not about days: tasks, a search and totals.

import { go } from "../actions/loading.js";
import { h } from "../base/dom.js";
import { colorOf, isShown } from "../base/items.js";
import { state, update } from "../base/state.js";
import { whenOf } from "../words/times.js";
import { hoursText, word } from "../words/words.js";
import { chip, rowOf } from "./chips.js";
import { form, input } from "./fields.js";

/**
 * @import { Part } from "../base/dom.js"
 * @import { Item } from "../base/items.js"
 */

/** @param {Item} item */
function lineOf(item) {
  return [item.overdue && word("overdue"), whenOf(item, "short"), item.repeats && word("repeats"), item.calendar]
    .filter(Boolean)
    .join(" · ");
}

/** @param {Part[]} rows @param {"noTasks" | "nothingFound"} whenEmpty */
function listOf(rows, whenEmpty) {
  const more = state.list?.more ?? 0;
  const rest = more > 0 ? word("andMore", more) : rows.length === 0 && word(whenEmpty);
  return h("div.rows.items", {}, rows, rest && h("p.quiet", {}, rest));
}

/** Each subtask follows its parent, if that is listed. */
export function taskList() {
  const [items, shown] = [state.list?.items.filter(isShown) ?? [], new Set()];
  /** @param {Item} task @param {number} depth @returns {Part[]} */
  const withSubtasks = (task, depth) => {
    if (shown.has(task)) return [];
    shown.add(task);
    const row = chip(task, {
      class: "row",
      time: lineOf(task),
      style: { "margin-inline-start": `${Math.min(depth, 4) * 22}px` },
    });
    return [
      row,
      ...items.filter(({ parent }) => parent === task.id).flatMap((subtask) => withSubtasks(subtask, depth + 1)),
    ];
  };
  const tops = items.filter(({ parent }) => !parent || items.every(({ id }) => id !== parent));
  return listOf(
    [...tops, ...items].flatMap((task) => withSubtasks(task, 0)),
    "noTasks",
  );
}

export function searchScreen() {
  const query = state.typed.query ?? state.place?.query ?? "";
  const field = input("search", query, (typed) => update({ typed: { ...state.typed, query: typed } }), {
    key: "query",
    "aria-label": word("search"),
  });
  const run = async () => {
    await go({ query: query.trim() });
    update({ typed: {} });
  };
  const found = state.list?.items.filter(isShown).map((item) => rowOf(item, lineOf(item)));
  return h(
    "div.search",
    {},
    form({ label: "search", key: "find", run }, field),
    found && listOf(found, "nothingFound"),
  );
}

export function chart() {
  const { groups = [], total_minutes = 0 } = state.totals ?? {};
  const most = Math.max(1, ...groups.map(({ minutes }) => minutes));
  const byCalendar = (state.asked.group_by ?? "calendar") === "calendar";
  const rows = groups.map(({ name, minutes, count }) => {
    const style = {
      width: `${(100 * minutes) / most}%`,
      "--tint": colorOf({ calendar: byCalendar ? name : "", kind: "event" }),
    };
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, h("bdi", {}, name)),
      h("td.track", {}, h("div.bar", { style })),
      h("td", {}, hoursText(minutes), h("small", {}, ` ×${count}`)),
    );
  });
  const exceed = groups.reduce((sum, { minutes }) => sum + minutes, 0) > total_minutes;
  return h(
    "div.chart",
    {},
    h("p.total", {}, hoursText(total_minutes)),
    rows.length > 0 ? h("table", {}, rows) : h("p.quiet", {}, word("none")),
    exceed &&
      h(
        "p.quiet",
        {},
        word(
          state.asked.group_by === "person" || state.asked.group_by === "category" ? "countsInEach" : "overlapsOnce",
        ),
      ),
  );
}
