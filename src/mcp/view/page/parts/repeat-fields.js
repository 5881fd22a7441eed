// The fields for repeats and reminders, which events and tasks share.

import { ownDayOf, repeatIn } from "../actions/drafts.js";
import { changeDraft } from "../actions/editing.js";
import { followed, patternsFor, ruleOf, weekdayOf } from "../actions/repeats.js";
import { daysFrom, formatter, startOfWeek, wall } from "../base/dates.js";
import { h } from "../base/dom.js";
import { state } from "../base/state.js";
import { A_SUNDAY, reminderText, ruleText, WEEKDAY_CODES } from "../words/rules.js";
import { word } from "../words/words.js";
import { button } from "./controls.js";
import { check, group, input, row, select, toggled } from "./fields.js";

/**
 * @import { Repeat } from "../actions/repeats.js"
 * @import { Form } from "../base/state.js"
 */

const REMINDERS = [0, 5, 10, 15, 30, 60, 120, 1440, 2880, 10080];
/** At nine on the day, and a day, two days and a week before. */
const REMINDERS_OF_A_DAY = [-540, 900, 2340, 9540];

/** @param {Form} form */
export function repeatFields(form) {
  const { item, start, draft } = form;
  if (!/^\d{4}-/.test(draft.startDay)) return [];
  const { repeat, day: startDay } = repeatIn(form);
  const change = (/** @type {Partial<Repeat>} */ more) =>
    changeDraft({ repeat: { ...followed(repeat, startDay, ownDayOf(item, draft)), ...more } });
  const patterns = Object.entries(patternsFor(startDay)).map(([pattern, rule]) => [pattern, ruleText(rule)]);
  const kept = start.repeat.pattern === "kept" ? [["kept", ruleText(item?.recurrence ?? "", state.timeZone)]] : [];
  const choice = row(
    word("repeats"),
    select([["", word("noRepeat")], ...kept, ...patterns], repeat.pattern, (pattern) => change({ pattern })),
  );
  if (!repeat.pattern || repeat.pattern === "kept") return [choice];
  const chosen = repeat.weekdays.length > 0 ? repeat.weekdays : [weekdayOf(startDay)];
  const weekdays = daysFrom(startOfWeek(A_SUNDAY), 7).map((day) =>
    check(formatter({ weekday: "short" }).format(wall(day)), chosen.includes(weekdayOf(day)), (isOn) =>
      change({ weekdays: WEEKDAY_CODES.filter((code) => toggled(chosen, weekdayOf(day), isOn).includes(code)) }),
    ),
  );
  const endings = /** @type {const} */ (["never", "onDate", "afterCount"]).map((ending) => [ending, word(ending)]);
  const number = { min: 1, max: 999, required: true };
  return [
    choice,
    row(
      word("interval"),
      input("number", repeat.interval, (interval) => change({ interval }), number),
    ),
    repeat.pattern === "WEEKLY" && group(word("onDays"), weekdays),
    row(
      word("ends"),
      select(endings, repeat.ending, (ending) => change({ ending })),
      repeat.ending === "onDate" &&
        input("date", repeat.until, (until) => change({ until }), {
          key: "until",
          "aria-label": word("onDate"),
          min: startDay,
          required: true,
        }),
      repeat.ending === "afterCount" &&
        input("number", repeat.count, (count) => change({ count }), {
          key: "count",
          "aria-label": word("afterCount"),
          ...number,
          max: undefined,
        }),
    ),
    h(
      "p.hint",
      { key: "rule" },
      ruleText(ruleOf(repeat, startDay)),
      ownDayOf(item, draft) !== draft.startDay && ` · ${item?.time_zone}`,
    ),
  ];
}

/** @param {Form} form */
export function reminderFields({ draft: { kind, allDay, startDay, startTime, reminders } }) {
  if (kind === "task" && !startDay) return undefined;
  const isOfADay = kind === "task" ? !startTime : allDay;
  const set = (/** @type {number} */ minutes, /** @type {boolean} */ isOn) =>
    changeDraft({ reminders: toggled(reminders, minutes, isOn) });
  const present = reminders.map((minutes) => {
    const text = reminderText(minutes, isOfADay);
    return button(
      ".control",
      { key: `reminder ${minutes}`, "aria-label": `${word("remove")}: ${text}` },
      () => set(minutes, false),
      `${text} ×`,
    );
  });
  const offered = (isOfADay ? REMINDERS_OF_A_DAY : REMINDERS).filter((minutes) => !reminders.includes(minutes));
  const options = [
    ["", word("addReminder")],
    ...offered.map((minutes) => [String(minutes), reminderText(minutes, isOfADay)]),
  ];
  return group(
    word("reminders"),
    present,
    select(options, "", (minutes) => minutes && set(Number(minutes), true), {
      key: "reminder",
      "aria-label": word("addReminder"),
    }),
  );
}
