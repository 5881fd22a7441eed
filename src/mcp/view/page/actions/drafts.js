// What a form holds, and the call that it comes to. An edit sends only the fields that the person has changed.

import { instantOf } from "../base/dates.js";
import { asShown, calendarOf } from "../base/items.js";
import { state } from "../base/state.js";
import { repeatOf, ruleOf } from "./repeats.js";

/**
 * @import { Item } from "../base/items.js"
 * @import { Call, Form } from "../base/state.js"
 * @typedef {ReturnType<typeof draftOf>} Draft
 */

/** A task's `startDay` and `startTime` are when it is due. @param {Item} item */
export function draftOf(item) {
  return {
    kind: item.kind,
    title: item.title ?? "",
    allDay: item.kind === "event" && item.all_day,
    startDay: item.start.slice(0, 10),
    startTime: item.start.slice(11, 16) || (item.kind === "event" ? "09:00" : ""),
    endDay: item.end.slice(0, 10),
    endTime: item.end.slice(11, 16) || "10:00",
    calendar: calendarOf(item)?.full_name ?? "",
    location: item.location ?? "",
    notes: item.notes ?? "",
    url: item.url ?? "",
    repeat: repeatOf(item.recurrence, item.start.slice(0, 10), state.timeZone),
    reminders: item.reminders ?? [],
    guests: (item.attendees ?? []).flatMap(({ email }) => email ?? []).join(", "),
    color: item.color ?? "",
    availability: item.availability ?? "",
    private: Boolean(item.private),
    priority: item.priority ?? "",
    estimate: String(item.estimate_minutes ?? ""),
    scope: "this",
  };
}

/** The tools read a wall time in the user's zone, which the page may not be showing. @param {string} time */
export function forTools(time) {
  if (time.length <= 10 || !state.asked.time_zone) return time;
  const instant = instantOf(time, state.timeZone);
  return Number.isNaN(instant) ? time + state.now.slice(19) : new Date(instant).toISOString();
}

/** @param {Draft} draft */
export function timesIn({ allDay, startDay, startTime, endDay, endTime }) {
  const at = (/** @type {string} */ day, /** @type {string} */ time) =>
    day && time && !allDay ? `${day}T${time}` : day;
  return { start: at(startDay, startTime), end: at(endDay, endTime) };
}

/** @param {unknown} a @param {unknown} b */
function differ(a, b) {
  return JSON.stringify(a) !== JSON.stringify(b);
}

/** One occurrence has no rule of its own. @param {Form} form @returns {("this" | "following" | "all")[]} */
export function scopesFor({ item, start, draft }) {
  if (item?.kind !== "event" || !item.repeats) return [];
  return differ(start.repeat, draft.repeat) ? ["following", "all"] : ["this", "following", "all"];
}

/** @param {Form} form */
export function scopeIn(form) {
  return scopesFor(form).find((scope) => scope === form.draft.scope) ?? scopesFor(form)[0];
}

/** The person's edits, on top of the item as it is now. @param {Form} form @param {Item} item @returns {Form} */
export function rebased(form, item) {
  const start = draftOf(item);
  const times = ["allDay", "startDay", "startTime", "endDay", "endTime"];
  const isRetimed = differ(timesIn(form.start), timesIn(form.draft));
  const edits = Object.entries(form.draft).filter(
    ([name, value]) => differ(value, Reflect.get(form.start, name)) || (isRetimed && times.includes(name)),
  );
  const [before, after] = [guestsIn(form.start), guestsIn(form.draft)];
  const guests = [
    ...without(guestsIn(start), without(before, after)),
    ...without(without(after, before), guestsIn(start)),
  ];
  const draft = { ...start, ...Object.fromEntries(edits), guests: guests.join(", ") };
  return { ...form, item, start, draft, lastStart: `${draft.startDay}T${draft.startTime}` };
}

/** @param {Draft} draft */
function guestsIn({ guests }) {
  return guests
    .split(/[,;、，\n]/)
    .map((guest) => guest.trim())
    .filter(Boolean);
}

/** @param {string[]} all @param {string[]} others */
function without(all, others) {
  return all.filter((one) => others.every((other) => other.toLowerCase() !== one.toLowerCase()));
}

/** By the names of the tools' arguments. @param {Draft} draft @returns {Record<string, any>} */
function argumentsOf(draft) {
  const { title, calendar, notes, url, reminders } = draft;
  const { start, end } = timesIn(draft);
  const shared = { title, calendar, notes, url, reminders, recurrence: ruleOf(draft.repeat, draft.startDay) };
  if (draft.kind === "task")
    return {
      ...shared,
      due: start,
      priority: draft.priority,
      estimate_minutes: draft.estimate && Number(draft.estimate),
    };
  const { location, color, availability } = draft;
  return {
    ...shared,
    start: forTools(start),
    end: forTools(end),
    location,
    color,
    availability,
    private: draft.private,
  };
}

/** @param {any} value */
function isEmpty(value) {
  return value.length === 0 || value.trim?.() === "";
}

/** @param {Draft} draft @returns {Call} */
function creation(draft) {
  /** @type {[string, any][]} */
  const all = Object.entries({ ...argumentsOf(draft), attendees: guestsIn(draft) });
  const given = Object.fromEntries(all.filter(([, value]) => value !== false && !isEmpty(value)));
  return draft.kind === "task" ? { tool: "create_tasks", given: { tasks: [given] } } : { tool: "create_event", given };
}

/** `undefined` if nothing is edited. @param {Form} form @returns {Call | undefined} */
export function callOf(form) {
  const { item, start, draft } = form;
  if (!item) return creation(draft);
  const [old, now] = [argumentsOf(start), argumentsOf(draft)];
  const edited = Object.keys(now).filter((name) =>
    name === "recurrence" ? differ(start.repeat, draft.repeat) : differ(old[name], now[name]),
  );
  // A start alone would take the end along.
  if (edited.includes("start")) edited.push("end");
  const given = Object.fromEntries(edited.filter((name) => !isEmpty(now[name])).map((name) => [name, now[name]]));
  const lists = {
    clear: edited.filter((name) => isEmpty(now[name])),
    add_attendees: without(guestsIn(draft), guestsIn(start)),
    remove_attendees: without(guestsIn(start), guestsIn(draft)),
  };
  Object.assign(given, Object.fromEntries(Object.entries(lists).filter(([, list]) => list.length > 0)));
  if (Object.keys(given).length === 0) return undefined;
  if (draft.allDay !== start.allDay) given.all_day = draft.allDay;
  return item.kind === "task"
    ? { tool: "change_tasks", given: { changes: [{ id: item.id, ...given }] }, asShown: asShown(item) }
    : { tool: "update_event", given: { id: item.id, scope: scopeIn(form), ...given }, asShown: asShown(item) };
}
