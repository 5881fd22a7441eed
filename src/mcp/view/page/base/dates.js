// Days are YYYY-MM-DD text. The server has put every time into the user's zone, so nothing is converted here: wall
// times are read from the text, and formatted as if they were UTC.

import { locale } from "./locale.js";

/**
 * @typedef {"day" | "week" | "month"} Mode
 * @typedef {{mode: Mode, first: string, days: number}} Period
 */

export const DAY_MS = 86_400_000;
export const DAY_MINUTES = 1440;

/** @param {string} time A day, or a time with its offset. */
export function wall(time) {
  return new Date(time.length > 10 ? `${time.slice(0, 19)}Z` : time);
}

/** @param {string} day @param {number} days */
export function addDays(day, days) {
  return new Date(wall(day).getTime() + days * DAY_MS).toISOString().slice(0, 10);
}

/** @param {string} from @param {string} to */
export function daysBetween(from, to) {
  return (wall(to).getTime() - wall(from).getTime()) / DAY_MS;
}

/** @param {string} first @param {number} length */
export function daysFrom(first, length) {
  return Array.from({ length }, (_, index) => addDays(first, index));
}

/** A cache, since creating a formatter is slow. @type {Map<string, Intl.DateTimeFormat>} */
const formatters = new Map();

/** @param {Intl.DateTimeFormatOptions} options */
export function formatter(options) {
  const key = locale() + JSON.stringify(options);
  const made =
    formatters.get(key) ?? new Intl.DateTimeFormat(locale(), { ...options, timeZone: "UTC", calendar: "gregory" });
  formatters.set(key, made);
  return made;
}

/** @param {string} time */
export function clock(time) {
  return formatter({ timeStyle: "short" }).format(wall(time));
}

/** @param {string} day */
export function startOfWeek(day) {
  /** @typedef {{firstDay: number}} WeekInfo */
  const region = /** @type {{getWeekInfo?: () => WeekInfo, weekInfo?: WeekInfo}} */ (new Intl.Locale(locale()));
  const firstDay = (region.getWeekInfo?.() ?? region.weekInfo)?.firstDay ?? 1;
  return addDays(day, -((wall(day).getUTCDay() - firstDay + 7) % 7));
}

/** @param {Mode} mode @param {string} day @returns {Period} */
export function periodAround(mode, day) {
  if (mode === "day") return { mode, first: day, days: 1 };
  if (mode === "week") return { mode, first: startOfWeek(day), days: 7 };
  const first = `${day.slice(0, 8)}01`;
  return { mode, first, days: daysBetween(first, `${addDays(first, 31).slice(0, 8)}01`) };
}

/** The same day of another month, or that month's last. @param {string} day @param {number} months */
export function addMonths(day, months) {
  const date = wall(`${day.slice(0, 8)}01`);
  date.setUTCMonth(date.getUTCMonth() + months);
  const { first, days } = periodAround("month", date.toISOString().slice(0, 10));
  return addDays(first, Math.min(days, Number(day.slice(8))) - 1);
}

/** @param {{first: string, days: number}} span @param {string} day */
export function includes({ first, days }, day) {
  return first <= day && daysBetween(first, day) < days;
}

/** @param {string} time */
export function minuteOf(time) {
  return Number(time.slice(11, 13)) * 60 + Number(time.slice(14, 16));
}

/** As a wall time without seconds. @param {string} time @param {number} minutes */
export function addMinutes(time, minutes) {
  return new Date(wall(time).getTime() + minutes * 60_000).toISOString().slice(0, 16);
}

/** In minutes. `undefined` for a zone that the browser does not know. @param {number} instant @param {string} timeZone */
export function offsetAt(instant, timeZone) {
  try {
    const text = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" }).format(instant);
    const [, sign = "+", hours = "0", minutes = "0"] = /GMT([+-])(\d+):(\d+)/.exec(text) ?? [];
    return Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes));
  } catch {
    return undefined;
  }
}

/** The instant of a wall time, or NaN. @param {string} time @param {string} timeZone */
export function instantOf(time, timeZone) {
  const asUtc = wall(time).getTime();
  const withOffsetAt = (/** @type {number} */ instant) => asUtc - (offsetAt(instant, timeZone) ?? Number.NaN) * 60_000;
  return withOffsetAt(withOffsetAt(asUtc - DAY_MS));
}

/** How many minutes the clocks go forward during a day; negative for back.
 * @param {string} day @param {string} timeZone */
export function clockChange(day, timeZone) {
  const [before, after] = [day, addDays(day, 1)].map((date) => offsetAt(instantOf(date, timeZone) - 1, timeZone) ?? 0);
  return after - before;
}

/** @param {{first: string, days: number}} span */
export function lastDayOf({ first, days }) {
  return addDays(first, days - 1);
}

/** On the wall clock. @param {string} from @param {string} to */
export function minutesBetween(from, to) {
  return (wall(to).getTime() - wall(from).getTime()) / 60_000;
}

/** @param {string} first @param {string} last @returns {Period} */
export function periodOf(first, last) {
  const days = daysBetween(first, last) + 1;
  return { mode: days === 1 ? "day" : days <= 7 ? "week" : "month", first, days };
}

/** The period of the same length before or after. Whole months stay whole. @param {Period} period @param {number} direction */
export function periodBeside(period, direction) {
  const next = addDays(period.first, period.days);
  if (period.mode !== "month" || !period.first.endsWith("01") || !next.endsWith("01"))
    return { ...period, first: addDays(period.first, period.days * direction) };
  const months = Math.round(period.days / 30.44) * direction;
  return periodOf(addMonths(period.first, months), addDays(addMonths(next, months), -1));
}

/** @param {string} day */
export function dayText(day) {
  return formatter({ dateStyle: "medium" }).format(wall(day));
}
