// Days are YYYY-MM-DD text. The server has put every time into the user's zone, so nothing is converted here: wall
// times are read from the text, and formatted as if they were UTC.

/**
 * @typedef {"day" | "week" | "month"} Mode
 * @typedef {{mode: Mode, first: string, days: number}} Period
 */

const DAY_MS = 86_400_000;
const DAY_MINUTES = 1440;

let locale = navigator.language;

/** @param {string} time A day, or a time with its offset. */
function wall(time) {
  return new Date(time.length > 10 ? `${time.slice(0, 19)}Z` : time);
}

/** @param {string} day @param {number} days */
function addDays(day, days) {
  return new Date(wall(day).getTime() + days * DAY_MS).toISOString().slice(0, 10);
}

/** @param {string} from @param {string} to */
function daysBetween(from, to) {
  return (wall(to).getTime() - wall(from).getTime()) / DAY_MS;
}

/** @param {string} first @param {number} length */
function daysFrom(first, length) {
  return Array.from({ length }, (_, index) => addDays(first, index));
}

/** @param {Intl.DateTimeFormatOptions} options */
function formatter(options) {
  return new Intl.DateTimeFormat(locale, { ...options, timeZone: "UTC", calendar: "gregory" });
}

/** @param {string} time */
function clock(time) {
  return formatter({ timeStyle: "short" }).format(wall(time));
}

/** @param {string} day */
function startOfWeek(day) {
  /** @typedef {{firstDay: number}} WeekInfo */
  const region = /** @type {{getWeekInfo?: () => WeekInfo, weekInfo?: WeekInfo}} */ (new Intl.Locale(locale));
  const firstDay = (region.getWeekInfo?.() ?? region.weekInfo)?.firstDay ?? 1;
  return addDays(day, -((wall(day).getUTCDay() - firstDay + 7) % 7));
}

/** @param {Mode} mode @param {string} day @returns {Period} */
function periodAround(mode, day) {
  if (mode === "day") return { mode, first: day, days: 1 };
  if (mode === "week") return { mode, first: startOfWeek(day), days: 7 };
  const first = `${day.slice(0, 8)}01`;
  return { mode, first, days: daysBetween(first, `${addDays(first, 31).slice(0, 8)}01`) };
}

/** The period before or after. It may overlap an irregular one, but skips no day.
 * @param {Period} period @param {1 | -1} direction @returns {Period} */
function neighbour({ mode, first, days }, direction) {
  if (mode === "week" && days === 7) return { mode, first: addDays(first, 7 * direction), days };
  return periodAround(mode, addDays(first, direction > 0 ? days : -1));
}

/** How many minutes the clocks go forward during a day; negative for back.
 * @param {string} day @param {string} timeZone */
function clockChange(day, timeZone) {
  /** @type {Intl.DateTimeFormat} */
  let offsets;
  try {
    offsets = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  } catch {
    // A zone that the browser does not know, such as a fixed offset.
    return 0;
  }
  /** @param {number} instant */
  const offsetAt = (instant) => {
    const [, sign = "+", hours = "0", minutes = "0"] = /GMT([+-])(\d+):(\d+)/.exec(offsets.format(instant)) ?? [];
    return Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes));
  };
  /** @param {string} date */
  const offsetAtStart = (date) => offsetAt(wall(date).getTime() - offsetAt(wall(date).getTime() - DAY_MS) * 60_000 - 1);
  return offsetAtStart(addDays(day, 1)) - offsetAtStart(day);
}
