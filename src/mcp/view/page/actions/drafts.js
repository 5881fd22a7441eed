// What a form holds, and the call that it comes to. An edit sends only the fields that the person has changed.

import { instantOf, offsetAt } from "../base/dates.js";
import { asShown, calendarOf } from "../base/items.js";
import { differ } from "../base/lists.js";
import { state } from "../base/state.js";
import { isTiedToItsDay, repeatOf, ruleOf, shifted } from "./repeats.js";

/**
 * @import { Item } from "../base/items.js"
 * @import { Call, Form } from "../base/state.js"
 * @typedef {ReturnType<typeof draftOf>} Draft
 */

/** A task's `startDay` and `startTime` are when it is due. @param {Item} item */
export function draftOf(item) {
  const draft = {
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
    reminders: item.reminders ?? [],
    guests: (item.attendees ?? []).flatMap(({ email }) => email ?? []).join(", "),
    color: item.color ?? "",
    availability: item.availability ?? "",
    private: Boolean(item.private),
    priority: item.priority ?? "",
    estimate: String(item.estimate_minutes ?? ""),
    scope: "this",
  };
  return { ...draft, repeat: repeatOf(item.recurrence, ownDayOf(item, draft), state.timeZone) };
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

/** One occurrence has no rule of its own. @param {Form} form @returns {("this" | "following" | "all")[]} */
export function scopesFor({ item, start, draft }) {
  if (item?.kind !== "event" || !item.repeats) return [];
  return differ(start.repeat, draft.repeat) ? ["following", "all"] : ["this", "following", "all"];
}

/** @param {Form} form */
export function scopeIn(form) {
  return scopesFor(form).find((scope) => scope === form.draft.scope) ?? scopesFor(form)[0];
}

/** The day on which the draft starts, where its rule applies: in the event's own zone. @param {Item | undefined} item
 * @param {{allDay: boolean, startDay: string, startTime: string}} draft */
export function ownDayOf(item, { allDay, startDay, startTime }) {
  if (allDay || !item?.time_zone || !/^[1-9]\d{3}-/.test(startDay) || !startTime) return startDay;
  const instant = instantOf(`${startDay}T${startTime}`, state.timeZone);
  const offset = offsetAt(instant, item.time_zone);
  return offset === undefined ? startDay : new Date(instant + offset * 60_000).toISOString().slice(0, 10);
}

/** How it will repeat, and from which day. A rule that the person has left alone moves with its series. @param {Form} form */
export function repeatIn(form) {
  const { item, start, draft } = form;
  const [from, day] = [ownDayOf(item, start), ownDayOf(item, draft)];
  if (scopeIn(form) === "this" || !item?.repeats || differ(start.repeat, draft.repeat))
    return { repeat: draft.repeat, day: scopeIn(form) === "this" ? from : day };
  return { repeat: item.kind === "event" ? shifted(draft.repeat, from, day) : draft.repeat, day };
}

/** @param {Draft} draft */
export function guestsIn({ guests }) {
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
  const shared = {
    title,
    calendar,
    notes,
    url,
    reminders: start ? reminders : [],
    recurrence: ruleOf(draft.repeat, draft.startDay),
  };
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
  const { repeat, day } = repeatIn(form);
  // All of a series counts from its first day, so the rule has to name the day that the form shows.
  const rule = ruleOf(repeat, day, scopeIn(form) === "all");
  const isNewRule = differ(start.repeat, draft.repeat) || (isTiedToItsDay(repeat) && day !== ownDayOf(item, start));
  /** @type {Record<string, any>[]} */
  const [old, now] = [argumentsOf(start), { ...argumentsOf(draft), recurrence: rule }];
  const edited = Object.keys(now).filter((name) =>
    name === "recurrence" ? isNewRule || (!day && Boolean(item.repeats)) : differ(old[name], now[name]),
  );
  if (draft.allDay !== start.allDay) edited.push("availability");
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
  if (item.kind === "task")
    return { tool: "change_tasks", given: { changes: [{ id: item.id, ...given }] }, asShown: asShown(item) };
  // A new rule takes occurrences away.
  const asksFirst = item.repeats && isNewRule ? "always" : undefined;
  return {
    tool: "update_event",
    given: { id: item.id, scope: scopeIn(form), ...given },
    asShown: asShown(item),
    asksFirst,
  };
}
