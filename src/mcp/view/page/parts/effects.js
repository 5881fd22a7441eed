// One row of the server's account of a change, in words.

import { dayText } from "../base/dates.js";
import { h } from "../base/dom.js";
import { colorOf, itemOf, sketched } from "../base/items.js";
import { differ } from "../base/lists.js";
import { state } from "../base/state.js";
import { reminderText, ruleText } from "../words/rules.js";
import { titleOf, whenOf } from "../words/times.js";
import { replyWord, word, wordOr } from "../words/words.js";
import { factList } from "./controls.js";

/**
 * @import { Attendee, Difference, Row, Sketch } from "../server.js"
 * @import { Child } from "../base/dom.js"
 * @import { Word } from "../words/words.js"
 */

/** An item's line says these already. */
const FIELDS_IN_A_LINE = ["title", "start", "end", "due", "all_day", "calendar", "location"];
const FIELDS_OF_WORDS = ["response", "status", "priority", "availability", "kind"];
const FLAGS = ["done", "private"];
/** @type {Record<string, Word>} */
const LABELS = {
  recurrence: "repeats",
  url: "link",
  meeting_url: "link",
  attendees: "guests",
  estimate_minutes: "estimate",
  end_time_zone: "timeZone",
};

/** @param {string} [field] */
function labelOf(field = "") {
  return Object.hasOwn(LABELS, field) ? word(LABELS[field]) : wordOr(field);
}

/** @param {Attendee} attendee */
export function personText({ name, email = "", response }) {
  return [name ? `${name} <${email}>` : email, replyWord(response)].filter(Boolean).join(" · ");
}

/** @param {Sketch} sketch */
function summaryOf(sketch) {
  const item = sketched(sketch);
  const rest = [whenOf(item, "short"), item.location, item.calendar, item.color].filter(Boolean);
  return h(
    "span",
    {},
    h("bdi.title", {}, titleOf(item)),
    rest.flatMap((part) => [" · ", h("bdi", {}, part)]),
  );
}

/** Which occurrences it is about, and how many. @param {Row} row */
function reachText({ scope, occurrences, recurrence, first_date = "", last_date, includes_past, changed = [] }) {
  const span = occurrences && [
    occurrences !== "endless" && word("times", occurrences),
    `${dayText(first_date)} – ${last_date ? dayText(last_date) : word("endless")}`,
    recurrence && changed.every(({ field }) => field !== "recurrence") && ruleText(recurrence, state.timeZone),
    includes_past && word("includesPast"),
  ];
  return [scope && wordOr(scope), ...(span || [])].filter(Boolean).join(" · ");
}

/** @param {Difference} difference @param {0 | 1} side @param {boolean} isOfADay */
function valueText({ field = "", before, after, minutes, people }, side, isOfADay) {
  const value = [before, after][side];
  if (FLAGS.includes(field)) return word(value ? "yes" : "no");
  if (!value) return "–";
  if (minutes) return minutes[side].map((each) => reminderText(each, isOfADay)).join(", ");
  if (people) return people[side].map(personText).join(", ");
  if (field === "recurrence") return ruleText(value, state.timeZone);
  if (field === "proposed_start") return whenOf(itemOf({ due: value }, "task"), "short");
  if (value === "needs-action") return word("needsReply");
  return FIELDS_OF_WORDS.includes(field) || (field === "color" && /^[a-z]+$/.test(value)) ? wordOr(value) : value;
}

/** @param {Row} row @param {boolean} isAhead Whether it has yet to happen. @param {Row[]} all */
export function effectRow(row, isAhead, all) {
  const { subject, before, after, changed = [], revealed = [], conflicts = [], overwritten = [] } = row;
  const item = sketched(after ?? before ?? {});
  const isSame = !differ(before, after);
  const isListed = (/** @type {Difference} */ { field = "" }) => !FIELDS_IN_A_LINE.includes(field);
  const isUsual = (/** @type {Difference} */ { field, after: value }) =>
    (field === "time_zone" && value === state.timeZone) ||
    (field === "availability" && (value === "free") === item.all_day) ||
    (field === "recurrence" && Boolean(row.recurrence));
  /** @param {Difference} each @returns {[string, Child]} */
  const changeOf = (each) => {
    const [was, is] = [valueText(each, 0, item.all_day), valueText(each, 1, item.all_day)];
    return [
      labelOf(each.field),
      !each.before && !each.after
        ? word("changed")
        : each.before && !FLAGS.includes(each.field ?? "")
          ? `${was} → ${is}`
          : is,
    ];
  };
  const isNewRule = (/** @type {Row} */ other) =>
    other.series === row.series && other.changed?.some(({ field }) => field === "recurrence");
  const isThinned = row.delete && row.occurrences && row.series && all.some(isNewRule);
  const reach = isThinned
    ? `${word("notInNewRule")} · ${reachText({ ...row, recurrence: undefined })}`
    : reachText(row);
  const noun = subject === "calendar" && `${word("calendar")} `;
  /** @type {[string, Child | Child[]][]} */
  const sides =
    subject === "preferences"
      ? [[word("preferences"), word("changed")]]
      : [
          [
            word(after ? "before" : isAhead ? "willRemove" : "removed"),
            before && !isSame && [noun, h(isAhead || after ? "span" : "s", {}, summaryOf(before))],
          ],
          // The occurrences are counted where they were.
          [word("repeats"), before && !isSame && reach],
          [
            word(
              row.duplicate
                ? "alreadyThere"
                : !before
                  ? isAhead
                    ? "willAdd"
                    : "added"
                  : !isSame
                    ? "after"
                    : subject === "task"
                      ? "task"
                      : "event",
            ),
            after && [noun, summaryOf(after)],
          ],
        ];
  const lost = overwritten.map(
    ({ day = "", count, field, before: text }) =>
      `${dayText(day)}${count > 1 ? ` (×${count})` : ""} · ${labelOf(field)}: ${text ?? "–"}`,
  );
  return factList(
    [
      ...sides,
      [word("repeats"), (!before || isSame) && reach],
      ...[...changed, ...revealed.filter((each) => !isUsual(each))].filter(isListed).map(changeOf),
      [
        word("overwrites"),
        [...lost, row.more_overwritten && word("andMore", row.more_overwritten)].filter(Boolean).join("\n"),
      ],
      [word("conflicts"), conflicts.length > 0 && h("span.clashes", {}, conflicts.map(summaryOf))],
    ],
    { class: ["effect", row.delete && "removal"], style: { "--tint": colorOf(item) } },
  );
}
