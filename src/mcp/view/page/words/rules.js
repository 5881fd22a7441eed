// Recurrence rules and reminders in words.

import { addDays, addMinutes, clock, DAY_MINUTES, dayText, formatter, offsetAt, wall } from "../base/dates.js";
import { locale } from "../base/locale.js";
import { amount, LANGUAGES, minutesText, word } from "./words.js";

export const WEEKDAY_CODES = ["SU", "MO", "TU", "WE", "TH", "FR", "SA"];
export const A_SUNDAY = "2023-01-01";
/** @type {Record<string, string>} */
export const UNITS = {
  SECONDLY: "second",
  MINUTELY: "minute",
  HOURLY: "hour",
  DAILY: "day",
  WEEKLY: "week",
  MONTHLY: "month",
  YEARLY: "year",
};
/** @type {Record<string, string>} */
const ENGLISH_ENDINGS = { one: "st", two: "nd", few: "rd", other: "th" };

/** Such as "2nd Tuesday". A negative place counts from the end. @param {number} place @param {string} thing */
function placed(place, thing) {
  const number = Math.abs(place);
  const isEnglish = LANGUAGES.indexOf(locale().split("-")[0]) <= 0;
  const ending = isEnglish ? ENGLISH_ENDINGS[new Intl.PluralRules("en", { type: "ordinal" }).select(number)] : "";
  return word(place === -1 ? "last" : place < 0 ? "fromEnd" : "nth", number + ending).replace("#", thing);
}

/** @param {string} code Such as MO or -1FR. */
function weekdayText(code) {
  const name = formatter({ weekday: "long" }).format(wall(addDays(A_SUNDAY, WEEKDAY_CODES.indexOf(code.slice(-2)))));
  return code.length > 2 ? placed(Number(code.slice(0, -2)), name) : name;
}

/** An end with a time is an instant, whose day depends on the zone. @param {string} until @param {string} [timeZone] */
export function lastDayIn(until, timeZone) {
  const time = until.replace(
    /^(\d{4})(\d\d)(\d\d)(?:T(\d\d)(\d\d)(\d\d))?.*/,
    (_, y, m, d, h = "00", min = "00") => `${y}-${m}-${d}T${h}:${min}`,
  );
  const offset = until.endsWith("Z") && timeZone ? offsetAt(wall(time).getTime(), timeZone) : 0;
  return addMinutes(time, offset ?? 0).slice(0, 10);
}

/** @param {string} rule @param {string} [timeZone] */
export function ruleText(rule, timeZone) {
  const parts = Object.fromEntries(rule.split(";").map((part) => part.split("=")));
  const {
    FREQ,
    INTERVAL = "1",
    BYDAY,
    BYMONTHDAY,
    BYMONTH,
    BYSETPOS,
    COUNT,
    UNTIL,
    RSCALE,
    WKST,
    SKIP,
    ...rest
  } = parts;
  if (!Object.hasOwn(UNITS, FREQ)) return word("custom");
  /** @param {string | undefined} values @param {(value: string) => string} say */
  const each = (values, say) =>
    values && new Intl.ListFormat(locale(), { style: "narrow" }).format(values.split(",").map(say));
  const weekdays = each(BYDAY, weekdayText);
  const isGregorian = !RSCALE || RSCALE === "GREGORIAN";
  const texts = [
    INTERVAL === "1" && ["DAILY", "WEEKLY", "MONTHLY", "YEARLY"].includes(FREQ)
      ? word(FREQ)
      : word("every", amount(Number(INTERVAL), UNITS[FREQ], { unitDisplay: "long" })),
    !isGregorian && new Intl.DisplayNames(locale(), { type: "calendar" }).of(RSCALE.toLowerCase()),
    isGregorian && each(BYMONTH, (month) => formatter({ month: "long" }).format(Date.UTC(2023, Number(month) - 1))),
    BYSETPOS && weekdays ? each(BYSETPOS, (place) => placed(Number(place), weekdays)) : weekdays,
    each(BYMONTHDAY, (day) => (Number(day) < 0 ? placed(Number(day), word("day")) : word("monthDay", day))),
    COUNT && word("times", COUNT),
    UNTIL && word("until", dayText(lastDayIn(UNTIL, timeZone))),
    (Object.keys(rest).length > 0 || (BYSETPOS && !weekdays) || (BYMONTH && !isGregorian)) && word("custom"),
  ];
  return texts.filter(Boolean).join(" · ");
}

/** On a day without a time, a reminder after its start is a time of day. @param {number} before @param {boolean} isOfADay */
export function reminderText(before, isOfADay) {
  if (!isOfADay)
    return before === 0 ? word("onTime") : word(before > 0 ? "earlier" : "later", minutesText(Math.abs(before)));
  const days = Math.floor(-before / DAY_MINUTES);
  const time = clock(addMinutes(A_SUNDAY, -before));
  return days === 0
    ? time
    : `${word(days < 0 ? "earlier" : "later", minutesText(Math.abs(days) * DAY_MINUTES))}, ${time}`;
}
