// How something repeats, as a form has it and as a rule.

import { addDays, wall } from "../base/dates.js";
import { lastDayIn, WEEKDAY_CODES } from "../words/rules.js";

/**
 * @typedef {object} Repeat
 * @property {"" | "DAILY" | "WEEKLY" | "MONTHLY" | "nth" | "last" | "YEARLY" | "kept"} pattern `kept` is a rule that
 *   the form has no fields for.
 * @property {string} interval
 * @property {string[]} weekdays None means that of the first day.
 * @property {"never" | "onDate" | "afterCount"} ending
 * @property {string} until
 * @property {string} count
 */

/** @param {string} day */
export function weekdayOf(day) {
  return WEEKDAY_CODES[wall(day).getUTCDay()];
}

/** The beginning of each pattern's rule, for a series that starts on `day`. @param {string} day @returns {Record<string, string>} */
export function patternsFor(day) {
  const [weekday, place] = [weekdayOf(day), Math.ceil(Number(day.slice(8)) / 7)];
  const isLast = addDays(day, 7).slice(5, 7) !== day.slice(5, 7);
  return {
    DAILY: "FREQ=DAILY",
    WEEKLY: "FREQ=WEEKLY",
    MONTHLY: "FREQ=MONTHLY",
    ...(place <= 4 ? { nth: `FREQ=MONTHLY;BYDAY=${place}${weekday}` } : {}),
    ...(isLast ? { last: `FREQ=MONTHLY;BYDAY=-1${weekday}` } : {}),
    YEARLY: "FREQ=YEARLY",
  };
}

/** @param {string | undefined} rule @param {string} day @param {string} timeZone @returns {Repeat} */
export function repeatOf(rule, day, timeZone) {
  const parts = Object.fromEntries((rule ?? "").split(";").map((part) => part.split("=")));
  const { FREQ, INTERVAL = "1", BYDAY, COUNT, UNTIL, ...rest } = parts;
  const weekdays = FREQ === "WEEKLY" && BYDAY ? BYDAY.split(",") : [];
  const beginning = `FREQ=${FREQ}${BYDAY && weekdays.length === 0 ? `;BYDAY=${BYDAY}` : ""}`;
  const known = day ? Object.entries(patternsFor(day)).find(([, start]) => start === beginning) : undefined;
  const pattern = !rule ? "" : known && Object.keys(rest).length === 0 ? known[0] : "kept";
  return {
    pattern: /** @type {Repeat["pattern"]} */ (pattern),
    interval: INTERVAL,
    weekdays,
    ending: COUNT ? "afterCount" : UNTIL ? "onDate" : "never",
    until: UNTIL ? lastDayIn(UNTIL, timeZone) : "",
    count: COUNT ?? "10",
  };
}

/** Empty for what does not repeat. @param {Repeat} repeat @param {string} day */
export function ruleOf({ pattern, interval, weekdays, ending, until, count }, day) {
  const beginning = day && patternsFor(day)[pattern];
  if (!beginning) return "";
  const parts = [
    Number(interval) > 1 && `INTERVAL=${Number(interval)}`,
    pattern === "WEEKLY" && weekdays.length > 0 && `BYDAY=${weekdays.join(",")}`,
    ending === "onDate" && until && `UNTIL=${until.replaceAll("-", "")}`,
    ending === "afterCount" && count && `COUNT=${Number(count)}`,
  ];
  return [beginning, ...parts].filter(Boolean).join(";");
}
