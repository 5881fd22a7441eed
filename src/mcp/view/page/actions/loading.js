// Going to a screen, and fetching what it shows. A failure never takes away what has been delivered.

import { addDays, addMonths, includes, lastDayOf, periodAround, periodBeside } from "../base/dates.js";
import { callTool, canCall, troubleOf } from "../base/host.js";
import { calendarsFor, itemOf } from "../base/items.js";
import { differ } from "../base/lists.js";
import { state, update } from "../base/state.js";
import { refreshDetails } from "./panels.js";

/**
 * @import { Coverage, FreeTime, Overview, Schedule, TaskPage } from "../server.js"
 * @import { Mode } from "../base/dates.js"
 * @import { Item } from "../base/items.js"
 * @import { Place, Screen, State } from "../base/state.js"
 * @typedef {Partial<Schedule & FreeTime & Coverage> & {warnings?: string[]}} Answer
 */

const MAX_EVENTS = 3000;
const PAGE_LIMIT = 1000;
const FOUND_LIMIT = 100;

/** @param {Answer[]} answers @returns {Partial<State>} */
function orientation(answers) {
  const [{ now = state.now, time_zone: timeZone = state.timeZone }] = answers;
  return { now, timeZone, warnings: [...new Set(answers.flatMap(({ warnings }) => warnings ?? []))], shortfalls: [] };
}

/** A task that was ticked here stays where it was, so that no other slides under the pointer.
 * @param {Item[]} fresh @param {Item[]} [old] */
function withTicked(fresh, old = []) {
  const all = [...fresh];
  for (const [index, item] of old.entries()) {
    if (!state.ticked.includes(item.id ?? "") || fresh.some(({ id }) => id === item.id)) continue;
    all.splice(index, 0, { ...item, done: true, overdue: false, given: { ...item.given, done: true } });
  }
  return all;
}

/** Overdue tasks are placed on today. @param {{first: string, days: number}} span @param {Answer[]} answers @returns {Partial<State>} */
export function sheetOf({ first, days }, answers) {
  const [{ total, now = "" }] = answers;
  const [today, free] = [now.slice(0, 10), answers.find(({ slots }) => slots)];
  const events = answers.flatMap((answer) => answer.events ?? []).map((event) => itemOf(event, "event"));
  const slots = (free?.slots ?? []).map((slot) => itemOf(slot, "slot"));
  const due = answers
    .flatMap((answer) => answer.tasks ?? [])
    .map((task) => ({ ...itemOf(task, "task"), isInFull: canCall() && answers.length > 1 }));
  const onItsDay = due.map((task) => (task.firstDay < today ? { ...task, firstDay: today, lastDay: today } : task));
  const tasks = withTicked(
    onItsDay,
    state.sheet?.items.filter(({ kind }) => kind === "task"),
  );
  const isPartial = (total ?? 0) > events.length;
  const completeBefore = total === undefined ? "" : isPartial ? (events.at(-1)?.firstDay ?? "") : addDays(first, days);
  /** @type {State["shortfalls"]} */
  const shortfalls = isPartial ? [{ word: "partial" }] : [];
  if (free && slots.length === 0) shortfalls.push({ word: "noSlots", particulars: free.reason });
  const sheet = { first, days, items: [...events, ...slots, ...tasks], completeBefore, coverage: free };
  return { ...orientation(answers), shortfalls, sheet };
}

/** @param {TaskPage & Answer} answer @param {boolean} isInFull @returns {Partial<State>} */
export function tasksOf(answer, isInFull) {
  const items = (answer.tasks ?? []).map((task) => ({ ...itemOf(task, "task"), isInFull }));
  return {
    ...orientation([answer]),
    list: { items: withTicked(items, state.list?.items), more: answer.total - items.length },
  };
}

let calendarsKnown = Promise.resolve();

/** Until the calendars are known, each gets a fallback colour and counts as read-only. */
export function fetchCalendars() {
  if (!canCall()) return;
  const take = (/** @type {Overview} */ { calendars = [], outages = [] }) => update({ calendars, outages });
  calendarsKnown = callTool("list_calendars", { view: {} }).then(take, console.warn);
}

/** Asks only for task lists that are already known, so that no permission prompt appears.
 * @param {object} given @returns {Promise<Answer[]>} */
async function fetchTasks(given) {
  await calendarsKnown;
  const named = [state.asked.calendars ?? []].flat().map((name) => String(name).toLowerCase());
  const isNamed = (/** @type {(string | undefined)[]} */ ...names) =>
    named.length === 0 || names.some((name) => named.includes(name?.toLowerCase() ?? ""));
  const lists = calendarsFor("task").filter((list) => list.is_readable && isNamed(list.label, list.full_name));
  // list_tasks answers only in the user's zone, so tasks are left out when the page shows another.
  if (lists.length === 0 || state.asked.time_zone) return [];
  const all = { ...given, calendars: lists.map((list) => list.full_name), details: true, view: {} };
  return [await callTool("list_tasks", all).catch((error) => ({ warnings: [error.message] }))];
}

/** @param {Place} place @returns {Promise<Answer[]>} */
async function fetchEvents({ period: { first, days } }) {
  const { calendars, time_zone } = state.asked;
  const listed = { start_date: first, days, calendars, time_zone, details: true, limit: PAGE_LIMIT };
  const pages = [await callTool("list_events", listed)];
  while (pages.at(-1).next_cursor && pages.length * PAGE_LIMIT < MAX_EVENTS) {
    pages.push(await callTool("list_events", { ...listed, cursor: pages.at(-1).next_cursor }));
  }
  return pages;
}

/** A browser adds those of its own screens. @type {Partial<Record<Screen, (place: Place) => Promise<Partial<State>>>>} */
export const LOADERS = {
  async days(place) {
    const { first, days } = place.period;
    const rest = state.sheet?.coverage
      ? callTool("find_free_time", { ...state.asked, start_date: first, days, view: {} })
      : fetchTasks({ due_by: lastDayOf(place.period), limit: PAGE_LIMIT });
    return sheetOf(place.period, (await Promise.all([fetchEvents(place), rest])).flat());
  },
  async tasks() {
    const { status, due_by, query, calendars } = state.asked;
    const given = { status, due_by, query, calendars, details: true, limit: PAGE_LIMIT, view: {} };
    return tasksOf(await callTool("list_tasks", given), true);
  },
  async search({ query }) {
    if (!query) return { list: undefined, warnings: [], shortfalls: [] };
    const asked = { query, limit: FOUND_LIMIT };
    /** @type {Answer[]} */
    const answers = (
      await Promise.all([callTool("search_events", asked), fetchTasks({ ...asked, status: "all" })])
    ).flat();
    const items = answers.flatMap(({ events = [], tasks = [] }) => [
      ...events.map((event) => itemOf(event, "event")),
      ...tasks.map((task) => ({ ...itemOf(task, "task"), isInFull: true })),
    ]);
    const total = answers.reduce((sum, answer) => sum + (answer.total ?? 0), 0);
    return { ...orientation(answers), timeZone: state.timeZone, list: { items, more: total - items.length } };
  },
  async totals({ period }) {
    const shown = calendarsFor("event").filter(({ label = "" }) => !state.hidden.includes(label));
    const calendars = state.asked.calendars ?? (state.hidden.length > 0 ? shown.map((it) => it.full_name) : undefined);
    const { group_by, round_minutes, query, with: person } = state.asked;
    const days = { start_date: period.first, end_date: lastDayOf(period) };
    const totals = await callTool("summarize_time", {
      group_by,
      round_minutes,
      query,
      with: person,
      calendars,
      ...days,
    });
    return { ...orientation([totals]), totals };
  },
};

/** Shows `place` once it is fetched, unless the person has moved on meanwhile.
 * @param {Place} place @param {{isQuiet?: boolean, seeks?: boolean}} how */
async function arrive(place, { isQuiet, seeks }) {
  const heading = { place, isQuiet };
  update({ heading });
  const found = await LOADERS[place.screen]?.(place).then(
    (shown) => ({ ...shown, place, trouble: undefined, seeks: state.seeks || seeks }),
    (error) => ({ trouble: troubleOf(error) }),
  );
  if (state.heading !== heading) return;
  update({ ...found, heading: undefined });
  if (!found?.trouble) refreshDetails();
  if (state.warnings.length > 0 || state.outages.length > 0) fetchCalendars();
}

/** The place being fetched, or else the one shown, so that quick presses add up. */
export function whereabouts() {
  return state.heading?.place ?? state.place;
}

/** @param {Partial<Place>} change */
export async function go(change) {
  const from = whereabouts();
  if (!from) return;
  const [place, { sheet }] = [{ ...from, ...change }, state];
  update({ panel: state.panel?.kind === "form" ? state.panel : undefined, ticked: [] });
  const isHere = sheet && includes(sheet, place.period.first) && includes(sheet, lastDayOf(place.period));
  if (isHere && place.screen === "days" && state.place?.screen === "days" && !state.heading)
    update({ place, seeks: true });
  else if (canCall()) await arrive(place, { seeks: true });
}

/** @param {{isQuiet?: boolean}} [how] */
export async function reload({ isQuiet } = {}) {
  const place = whereabouts();
  if (place && canCall()) await arrive(place, { isQuiet, seeks: differ(place, state.place) });
}

/** @param {string} day @param {Mode} [mode] */
export function goToDay(day, mode) {
  const from = whereabouts();
  if (!from) return;
  const screen = from.screen === "totals" && !mode ? "totals" : "days";
  const stays = !mode && includes(from.period, day) && from.period.days <= 31;
  return go({ screen, period: stays ? from.period : periodAround(mode ?? from.period.mode, day), anchor: day });
}

/** @param {number} direction */
export function turn(direction) {
  const from = whereabouts();
  if (from?.screen === "totals") {
    const period = periodBeside(from.period, direction);
    go({ period, anchor: period.first });
  } else if (from?.screen === "days") {
    const { mode, days } = from.period;
    const anchor =
      mode === "month"
        ? addMonths(from.anchor, direction)
        : addDays(from.anchor, direction * (mode === "week" ? 7 : 1));
    go({ period: days === 7 ? periodBeside(from.period, direction) : periodAround(mode, anchor), anchor });
  }
}
