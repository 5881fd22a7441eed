// How something repeats, as a form has it and as a rule.

import { addDays, daysBetween, wall } from "../base/dates.js";
import { lastDayIn, WEEKDAY_CODES } from "../words/rules.js";

/**
 * @typedef {object} Repeat
 * @property {"" | "DAILY" | "WEEKLY" | "MONTHLY" | "nth" | "last" | "lastDay" | "YEARLY" | "kept"} pattern `kept` is a rule that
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
    ...(addDays(day, 1).endsWith("01") ? { lastDay: "FREQ=MONTHLY;BYMONTHDAY=-1" } : {}),
    YEARLY: "FREQ=YEARLY",
  };
}

/** What the plain patterns leave to a series' first day. @param {string} day @returns {Record<string, string>} */
function daysNamedFor(day) {
  const inMonth = `BYMONTHDAY=${Number(day.slice(8))}`;
  return {
    WEEKLY: `BYDAY=${weekdayOf(day)}`,
    MONTHLY: inMonth,
    YEARLY: `BYMONTH=${Number(day.slice(5, 7))};${inMonth}`,
  };
}

/** Whether another day means another rule. @param {Repeat} repeat */
export function isTiedToItsDay({ pattern }) {
  return ["nth", "last", "lastDay"].includes(pattern);
}

/** With a pattern that `day` has. @param {Repeat} repeat @param {string} day @returns {Repeat} */
function fitted(repeat, day) {
  if (!isTiedToItsDay(repeat) || patternsFor(day)[repeat.pattern]) return repeat;
  return { ...repeat, pattern: repeat.pattern === "lastDay" ? "MONTHLY" : repeat.pattern === "nth" ? "last" : "nth" };
}

/** What the server makes of a rule when its series moves. @param {Repeat} repeat @param {string} from @param {string} to */
export function shifted(repeat, from, to) {
  const days = daysBetween(from, to);
  if (!days || Math.abs(days) > 36_500) return repeat;
  const moved = repeat.weekdays.map((code) => WEEKDAY_CODES.at((WEEKDAY_CODES.indexOf(code) + days) % 7));
  const weekdays = WEEKDAY_CODES.filter((code) => moved.includes(code));
  return fitted({ ...repeat, weekdays, until: repeat.until && addDays(repeat.until, days) }, to);
}

/** A rule of the person's own, once its first day is another. @param {Repeat} repeat @param {string} from @param {string} to */
export function followed(repeat, from, to) {
  const { weekdays } = repeat;
  const isTicked = (/** @type {string} */ code) =>
    code === weekdayOf(to) || (weekdays.includes(code) && code !== weekdayOf(from));
  const needsTick = weekdays.length > 0 && !weekdays.includes(weekdayOf(to));
  return fitted(needsTick ? { ...repeat, weekdays: WEEKDAY_CODES.filter(isTicked) } : repeat, to);
}

/** @param {string | undefined} rule @param {string} day @param {string} timeZone @returns {Repeat} */
export function repeatOf(rule, day, timeZone) {
  const parts = Object.fromEntries((rule ?? "").split(";").map((part) => part.split("=")));
  const { FREQ, INTERVAL = "1", COUNT, UNTIL, ...rest } = parts;
  const weekdays = FREQ === "WEEKLY" && rest.BYDAY ? rest.BYDAY.split(",") : [];
  const others = Object.keys(rest).filter((name) => name !== "BYDAY" || weekdays.length === 0);
  const days = others
    .sort()
    .map((name) => `${name}=${rest[name]}`)
    .join(";");
  const beginning = !days || (day && days === daysNamedFor(day)[FREQ]) ? `FREQ=${FREQ}` : `FREQ=${FREQ};${days}`;
  const known = day ? Object.entries(patternsFor(day)).find(([, start]) => start === beginning) : undefined;
  const pattern = !rule ? "" : (known?.[0] ?? "kept");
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
export function ruleOf({ pattern, interval, weekdays, ending, until, count }, day, namesItsDay = false) {
  const beginning = day && patternsFor(day)[pattern];
  if (!beginning) return "";
  const parts = [
    Number(interval) > 1 && `INTERVAL=${Number(interval)}`,
    pattern === "WEEKLY" && weekdays.length > 0
      ? `BYDAY=${weekdays.join(",")}`
      : namesItsDay && daysNamedFor(day)[pattern],
    ending === "onDate" && until && `UNTIL=${until.replaceAll("-", "")}`,
    ending === "afterCount" && count && `COUNT=${Number(count)}`,
  ];
  return [beginning, ...parts].filter(Boolean).join(";");
}
