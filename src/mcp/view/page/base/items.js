// An event, a task or a free slot, in the one shape that the page draws.

import { addDays } from "./dates.js";
import { state } from "./state.js";

/**
 * @import { Event, Sketch, Slot, Task } from "../server.js"
 * @typedef {"event" | "task" | "slot"} Kind
 * @typedef {"coming" | "going" | "changing"} Fate What a change that is not made yet would do with it.
 * @typedef {object} Placing
 * @property {Kind} kind
 * @property {string} start
 * @property {string} end
 * @property {boolean} all_day
 * @property {string} firstDay
 * @property {string} lastDay
 * @property {object} given As the server gave it.
 * @property {boolean} [isInFull]
 * @property {Fate} [fate]
 * @typedef {Omit<Event, "kind"> & Task & Placing} Item
 */

const SPARE_COLORS = ["#3b82f6", "#d97706", "#8b5cf6", "#db2777", "#0891b2", "#64748b"];

/** Ending at midnight does not touch the next day. @param {Event | Task | Slot | Sketch} given @param {Kind} kind @returns {Item} */
export function itemOf(given, kind) {
  const entry = /** @type {Event & Task} */ (given);
  const start = (kind === "task" ? entry.due : entry.start) ?? "";
  const end = (kind === "task" ? start : entry.end) ?? start;
  const [firstDay, endDay] = [start.slice(0, 10), end.slice(0, 10)];
  const lastDay = end.slice(11, 16) === "00:00" && endDay > firstDay ? addDays(endDay, -1) : endDay;
  return { ...entry, kind, start, end, all_day: start.length <= 10, firstDay, lastDay, given };
}

/** @param {Sketch} sketch */
export function sketched(sketch) {
  return itemOf(sketch, sketch.task ? "task" : "event");
}

/** @param {Item} item */
export function keyOf({ id, title, start, fate }) {
  return id ?? `${fate} ${title} ${start}`;
}

/** What a write has to find, or fail. @param {Item} item */
export function asShown({ given, isInFull }) {
  return { item: given, is_in_full: Boolean(isInFull) };
}

/** @param {Item[]} items @param {string} day */
export function itemsOn(items, day) {
  return items.filter((item) => item.firstDay <= day && day <= item.lastDay);
}

/** What is about to change, or was just saved, comes first where there is no room for all. @param {Item} item */
export function urgency({ fate, id }) {
  return fate === "coming" ? 0 : fate || (id && id === state.fresh) ? 1 : 2;
}

/** @param {Kind} kind */
export function calendarsFor(kind) {
  return state.calendars.filter((calendar) => (kind === "task" ? calendar.has_tasks : calendar.has_events));
}

/** @param {Kind} kind */
export function writableCalendars(kind) {
  return calendarsFor(kind).filter((calendar) => calendar.is_writable);
}

/** A calendar and a task list may share a name. @param {{calendar?: string, kind: Kind}} item */
export function calendarOf({ calendar, kind }) {
  return calendarsFor(kind).find(({ label, full_name }) => calendar === label || calendar === full_name);
}

/** @param {Item} item */
export function isWritable(item) {
  return Boolean(item.id && calendarOf(item)?.is_writable);
}

/** @param {Item} item */
export function isShown(item) {
  return Boolean(item.fate) || !state.hidden.includes(calendarOf(item)?.label ?? "");
}

/** An event's own colour is someone else's text, so only a name or a number passes.
 * @param {{color?: string, calendar?: string, kind: Kind}} item */
export function colorOf(item) {
  const { color = "", calendar = "" } = item;
  if (/^(#[0-9a-f]{6}|[a-z]+)$/i.test(color) && CSS.supports("color", color)) return color;
  const spare = [...calendar].reduce((sum, letter) => sum + (letter.codePointAt(0) ?? 0), 0) % SPARE_COLORS.length;
  return calendarOf(item)?.color ?? SPARE_COLORS[spare];
}

/** Whether it takes up the user's time. @param {Item} item */
export function blocksTime({ kind, all_day, status, availability, fate }) {
  return kind === "event" && !all_day && status !== "declined" && availability !== "free" && fate !== "coming";
}

/** The event that is on, or else the next one. @param {Item[]} items */
export function currentOf(items) {
  return items.find((item) => blocksTime(item) && isShown(item) && Date.parse(item.end) > Date.parse(state.now));
}
