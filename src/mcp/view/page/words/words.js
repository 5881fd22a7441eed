// The view's own words. Those that the browser knows in every language come from it.

import { locale } from "../base/locale.js";
import { CALENDAR_WORDS } from "./calendar-words.js";
import { FORM_WORDS } from "./form-words.js";
import { SETTINGS_WORDS } from "./settings-words.js";

export const LANGUAGES = ["en", "de", "es", "fr", "ja", "zh"];

const WORDS = { ...CALENDAR_WORDS, ...FORM_WORDS, ...SETTINGS_WORDS };

/** @typedef {keyof typeof WORDS} Word */

/** @param {Word} key @param {string | number} [value] Goes in place of {}. */
export function word(key, value = "") {
  return WORDS[key][Math.max(0, LANGUAGES.indexOf(locale().split("-")[0]))].replace("{}", () => String(value));
}

/** For a name that comes from the server. @param {string} name */
export function wordOr(name) {
  const key = name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  return Object.hasOwn(WORDS, key) ? word(/** @type {Word} */ (key)) : capitalized(name.replaceAll("_", " "));
}

/** @param {string | undefined} reply */
export function replyWord(reply) {
  return reply === "accepted" || reply === "tentative" || reply === "declined" ? word(reply) : "";
}

/** @param {string} text */
export function capitalized(text) {
  return text.charAt(0).toLocaleUpperCase(locale()) + text.slice(1);
}

/** @param {import("../base/dates.js").Mode} mode */
export function modeWord(mode) {
  const names = new Intl.DisplayNames(locale(), { type: "dateTimeField" });
  return capitalized(names.of(mode === "week" ? "weekOfYear" : mode) ?? mode);
}

export function todayWord() {
  return capitalized(new Intl.RelativeTimeFormat(locale(), { numeric: "auto" }).format(0, "day"));
}

/** @param {number} number @param {string} unit @param {Intl.NumberFormatOptions} [options] */
export function amount(number, unit, options) {
  return new Intl.NumberFormat(locale(), { style: "unit", unit, ...options }).format(number);
}

/** @param {number} minutes @param {Intl.NumberFormatOptions} [options] */
export function minutesText(minutes, options) {
  const [unit, size] = minutes && minutes % 1440 === 0 ? ["day", 1440] : minutes % 60 ? ["minute", 1] : ["hour", 60];
  return amount(minutes / size, unit, options);
}

/** Such as 3 hr 20 min. @param {number} minutes */
export function hoursText(minutes) {
  const hours = minutes >= 60 ? amount(Math.floor(minutes / 60), "hour") : "";
  return `${hours} ${minutes % 60 || !hours ? amount(minutes % 60, "minute") : ""}`.trim();
}
