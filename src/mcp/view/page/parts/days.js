// A month, and the list that stands in where a grid would be too narrow.

import { newEventOn } from "../actions/editing.js";
import { goToDay } from "../actions/loading.js";
import { clock, clockChange, daysBetween, daysFrom, formatter, includes, startOfWeek, wall } from "../base/dates.js";
import { h } from "../base/dom.js";
import { blocksTime, itemsOn, urgency } from "../base/items.js";
import { locale } from "../base/locale.js";
import { state } from "../base/state.js";
import { hoursOn } from "../words/times.js";
import { minutesText, word } from "../words/words.js";
import { chip, ghost, moreButton, rowOf } from "./chips.js";
import { button } from "./controls.js";

/**
 * @import { Period } from "../base/dates.js"
 * @import { Child } from "../base/dom.js"
 * @import { Item } from "../base/items.js"
 * @import { Sheet } from "../base/state.js"
 * @import { Word } from "../words/words.js"
 */

const CHIPS_PER_MONTH_CELL = 4;

/** What to say of a day that shows nothing, or not everything. @param {Sheet} sheet @param {string} day @returns {Word | undefined} */
function lackOn(sheet, day) {
  const [items, { coverage }] = [itemsOn(sheet.items, day), sheet];
  if (!includes(sheet, day)) return "notLoaded";
  if (coverage) {
    if (items.some(({ kind }) => kind === "slot")) return undefined;
    return coverage.full_days?.includes(day)
      ? "noSlots"
      : coverage.searched_days?.includes(day)
        ? "notLoaded"
        : "notSearched";
  }
  if (day >= sheet.completeBefore) return "notLoaded";
  return items.length === 0 ? "none" : undefined;
}

/** An empty cell speaks for itself. @param {Sheet} sheet @param {string} day */
export function lackInAGrid(sheet, day) {
  const lack = lackOn(sheet, day);
  return lack && lack !== "none" && h("p.quiet", {}, word(lack));
}

/** @param {string} day @param {Intl.DateTimeFormatOptions} format */
export function dayHeading(day, format) {
  const [change, isToday] = [clockChange(day, state.timeZone), state.now.startsWith(day)];
  const shift = minutesText(change, { signDisplay: "always" }).replace(" ", "\u00a0");
  return button(
    ".date",
    {
      key: day,
      class: isToday && "today",
      title: formatter({ dateStyle: "full" }).format(wall(day)),
      "aria-current": isToday ? "date" : undefined,
    },
    () => goToDay(day, "day"),
    h("span", {}, formatter(format).format(wall(day))),
    change !== 0 && h("small", {}, `${word("clockChange")} ${shift}`),
  );
}

/** A click on an empty part of a day adds an event, unless it only closes a panel.
 * @param {(pressed: HTMLElement, click: MouseEvent) => void} add */
export function onEmptySpace(add) {
  return (/** @type {MouseEvent} */ click) => {
    if (click.target === click.currentTarget && !state.panel) add(/** @type {HTMLElement} */ (click.target), click);
  };
}

/** @param {Item} item @param {string} day */
export function timeOn(item, day) {
  return item.kind !== "task"
    ? hoursOn(item, day)
    : item.all_day || !item.start.startsWith(day)
      ? ""
      : clock(item.start);
}

/** Where free time is the question, a day shows all its slots, and only counts its events. @param {Item[]} items @param {string} day */
function counted(items, day) {
  const others = items.filter(({ kind }) => kind !== "slot");
  return (
    others.length > 0 &&
    moreButton(others, day, { class: "more", label: `${word("events")}: ${others.length.toLocaleString(locale())}` })
  );
}

/** @param {Sheet} sheet @param {Period} period @param {string} day */
function cell(sheet, period, day) {
  // These days were not asked for, and must not look free.
  if (!includes(period, day)) return h("div.cell.outside", { key: `cell ${day}` });
  const items = itemsOn(sheet.items, day);
  const room = CHIPS_PER_MONTH_CELL - Number(items.length > CHIPS_PER_MONTH_CELL);
  const fitting = items.toSorted((a, b) => urgency(a) - urgency(b)).slice(0, room);
  const shown = items.filter((item) => (sheet.coverage ? item.kind === "slot" : fitting.includes(item)));
  const line = (/** @type {Item} */ item) => {
    const begins = item.kind === "event" && item.firstDay === day;
    const time = item.all_day ? "" : begins ? clock(item.start) : timeOn(item, day);
    return chip(item, {
      class: item.all_day || begins || item.kind !== "event" ? "line" : "line continued",
      time,
      isMovable: true,
    });
  };
  return h(
    "div.cell",
    {
      key: `cell ${day}`,
      class: day === state.place?.anchor && "here",
      "data-day": day,
      onclick: onEmptySpace((pressed) => newEventOn(pressed, day)),
    },
    dayHeading(
      day,
      day === period.first || day.endsWith("01") ? { month: "short", day: "numeric" } : { day: "numeric" },
    ),
    shown.map(line),
    lackInAGrid(sheet, day),
    sheet.coverage
      ? counted(items, day)
      : items.length > room && moreButton(items, day, { class: "more", label: `+${items.length - room}` }),
    state.drag?.day === day && ghost("line"),
  );
}

/** @param {Sheet} sheet @param {Period} period */
export function monthGrid(sheet, period) {
  const start = startOfWeek(period.first);
  const weekdays = daysFrom(start, 7).map((day) =>
    h("div.weekday", {}, formatter({ weekday: "short" }).format(wall(day))),
  );
  const days = daysFrom(start, Math.ceil((daysBetween(start, period.first) + period.days) / 7) * 7);
  return h(
    "div.month",
    {},
    weekdays,
    days.map((day) => cell(sheet, period, day)),
  );
}

/** @param {Sheet} sheet @param {Period} period */
export function dayList(sheet, period) {
  const now = Date.parse(state.now);
  const next = itemsOn(sheet.items, state.now.slice(0, 10)).find(
    (item) => blocksTime(item) && Date.parse(item.start) > now,
  );
  const isOn = (/** @type {Item} */ item) =>
    blocksTime(item) && Date.parse(item.start) <= now && now < Date.parse(item.end);
  const sections = daysFrom(period.first, period.days).map((day) => {
    const all = itemsOn(sheet.items, day);
    const items = sheet.coverage ? all.filter(({ kind }) => kind === "slot") : all;
    const [isToday, lack] = [state.now.startsWith(day), lackOn(sheet, day)];
    /** @type {Child[]} */
    const rows = items.map((item) =>
      rowOf(
        item,
        timeOn(item, day),
        isToday && (isOn(item) || item === next) && h("b.badge", {}, word(isOn(item) ? "now" : "upNext")),
      ),
    );
    if (isToday) {
      const later = items.findIndex((item) => !item.all_day && item.kind !== "task" && Date.parse(item.start) > now);
      rows.splice(later < 0 ? rows.length : later, 0, h("div.now", {}, clock(state.now)));
    }
    return h(
      "section",
      { key: `section ${day}`, class: day === state.place?.anchor && "here" },
      dayHeading(day, { weekday: "long", month: "short", day: "numeric" }),
      rows,
      lack && h("p.quiet", {}, word(lack)),
      sheet.coverage && counted(all, day),
    );
  });
  return h("div.list", {}, sections);
}
