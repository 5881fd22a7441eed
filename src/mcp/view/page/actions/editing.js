// Opening, changing and saving the form of an event or a task.

import { addMinutes, minuteOf, minutesBetween } from "../base/dates.js";
import { itemOf, writableCalendars } from "../base/items.js";
import { differ } from "../base/lists.js";
import { state, update } from "../base/state.js";
import { callOf, draftOf, ownDayOf, timesIn } from "./drafts.js";
import { closePanel, fetchInFull, openPanel } from "./panels.js";
import { rebased } from "./rebasing.js";
import { followed } from "./repeats.js";
import { act } from "./writes.js";

/**
 * @import { Item, Kind } from "../base/items.js"
 * @import { Draft } from "./drafts.js"
 */

const NEW_EVENT_MINUTES = 60;
const SLOT_STEP_MINUTES = 15;

/** One that can invite if there are guests, and one that the person sees. @param {Kind} kind @param {boolean} hasGuests */
function calendarForNew(kind, hasGuests) {
  const merit = (/** @type {import("../server.js").Calendar} */ { invites, label = "", is_default, has_events }) =>
    4 * Number(hasGuests && Boolean(invites)) +
    2 * Number(!state.hidden.includes(label)) +
    (is_default ? (kind === "task" && has_events ? 0.5 : 1) : 0);
  return writableCalendars(kind).sort((a, b) => merit(b) - merit(a))[0]?.full_name;
}

/** @param {Element} pressed @param {string} start @param {number} [minutes] @param {string[]} [guests] */
export function newEvent(pressed, start, minutes = NEW_EVENT_MINUTES, guests = []) {
  const calendar = calendarForNew("event", guests.length > 0);
  if (!calendar) return;
  const blank = draftOf(itemOf({ start, end: addMinutes(start, minutes), calendar }, "event"));
  const draft = { ...blank, guests: guests.join(", ") };
  openPanel(pressed, { kind: "form", start: draft, draft });
}

/** At nine, or today at the next half hour. @param {Element} pressed @param {string} day */
export function newEventOn(pressed, day) {
  const next = addMinutes(day, (Math.floor(minuteOf(state.now) / 30) + 1) * 30);
  newEvent(pressed, state.now.startsWith(day) ? next : `${day}T09:00`);
}

/** It begins at the minute that was pressed, as far as it then fits. @param {Item} slot @param {Element} pressed @param {number} [minute] */
export function bookSlot(slot, pressed, minute = 0) {
  const minutes = Number(state.asked.duration_minutes) || NEW_EVENT_MINUTES;
  const wanted = Math.floor(minute / SLOT_STEP_MINUTES) * SLOT_STEP_MINUTES - minuteOf(slot.start);
  const later = Math.max(0, Math.min(wanted, minutesBetween(slot.start, slot.end) - minutes));
  newEvent(pressed, addMinutes(slot.start, later), minutes, state.guests);
}

/** @param {Element} pressed */
export function newTask(pressed) {
  const draft = draftOf(itemOf({ calendar: calendarForNew("task", false) }, "task"));
  openPanel(pressed, { kind: "form", start: draft, draft });
}

/** @param {Item} item In full. @param {Element} pressed */
export function edit(item, pressed) {
  openPanel(pressed, { kind: "form", item, start: draftOf(item), draft: draftOf(item) });
}

/** A new start takes the end along. @param {Partial<Draft>} change */
export function changeDraft(change) {
  const form = state.panel;
  if (form?.kind !== "form") return;
  const draft = { ...form.draft, ...change };
  const { startDay, startTime, endDay, endTime } = draft;
  // While a date is being typed it is empty, or in the first centuries.
  const isWhole = (/** @type {string} */ time) => /^[1-9]\d{3}-\d\d-\d\dT\d\d:\d\d$/.test(time);
  const [start, end] = [`${startDay}T${startTime}`, `${endDay}T${endTime}`];
  const previous = form.lastStart ?? `${form.start.startDay}T${form.start.startTime}`;
  if (draft.kind === "event" && start !== previous && isWhole(start) && isWhole(end)) {
    [draft.endDay, draft.endTime] = addMinutes(end, minutesBetween(previous, start)).split("T");
  }
  const isOwnRule = differ(form.start.repeat, draft.repeat) || form.item?.kind !== "event";
  if (isOwnRule && start !== previous && isWhole(`${startDay}T00:00`)) {
    const [lastDay, lastTime] = previous.split("T");
    const from = ownDayOf(form.item, { ...draft, startDay: lastDay, startTime: lastTime });
    draft.repeat = followed(draft.repeat, from, ownDayOf(form.item, draft));
  }
  if (change.allDay !== undefined) draft.availability = change.allDay ? "free" : "busy";
  update({ panel: { ...form, draft, lastStart: isWhole(start) ? start : previous, trouble: undefined } });
}

/** A key that is hit by mistake must not cost what was typed. */
export function escapePanel() {
  if (state.panel?.kind === "form" && differ(state.panel.start, state.panel.draft)) update({ focus: "cancel" });
  else closePanel();
}

/** A save that fails leaves the form as it is. */
export async function save() {
  const [form, earlier] = [state.panel, state.cards.find(({ isInForm }) => isInForm)];
  if (form?.kind !== "form" || earlier?.isBusy) return;
  const { start, end } = timesIn(form.draft);
  if (form.draft.kind === "event" && end < start && differ(timesIn(form.start), { start, end })) {
    return update({ panel: { ...form, trouble: { kind: "endsEarly" } } });
  }
  const call = callOf(form);
  if (!call) return closePanel();
  // Saving the same again after a lost reply asks what became of the first time.
  const isRepeat = earlier?.call?.attempt && earlier.draft === JSON.stringify(form.draft);
  const card = await act(
    isRepeat && earlier.call ? earlier.call : { ...call, reveals: true },
    JSON.stringify(form.draft),
  );
  if (card?.trouble?.kind !== "stale" || !form.item) return;
  const item = await fetchInFull(form.item).catch(() => undefined);
  if (item && state.panel?.kind === "form") update({ panel: { ...state.panel, ...rebased(state.panel, item) } });
}
