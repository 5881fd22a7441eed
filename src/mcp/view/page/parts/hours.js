// A day or a week as hours by days.

import { minuteAt } from "../actions/drag.js";
import { newEvent } from "../actions/editing.js";
import { addMinutes, DAY_MINUTES, daysBetween, daysFrom, formatter, minuteOf, minutesBetween } from "../base/dates.js";
import { h } from "../base/dom.js";
import { host } from "../base/host.js";
import { itemOf, itemsOn } from "../base/items.js";
import { state } from "../base/state.js";
import { hoursOn, weekdayAndClock } from "../words/times.js";
import { word } from "../words/words.js";
import { chip, ghost, moreButton } from "./chips.js";
import { dayHeading, lackInAGrid, onEmptySpace, timeOn } from "./days.js";
import { FOLD_PX, inLanes, layOut } from "./lanes.js";

/**
 * @import { Period } from "../base/dates.js"
 * @import { Item } from "../base/items.js"
 * @import { Sheet } from "../base/state.js"
 * @import { Span } from "./lanes.js"
 * @typedef {{top: number, bottom: number, hourPx: number, columnPx: number}} Scale `top` and `bottom` are minutes.
 */

/** A chat has less room than a window, so there the other hours are shown only if something is in them. */
const WORKING_HOURS = [8, 18];
const SMALLEST_BLOCK_PX = 15;
const HOUR_PX = [52, 180];
const GUTTER_PX = 48;
/** The page's padding and a scroll bar. */
const MARGIN_PX = 40;
const BANNER_ROWS = 4;

/** @param {Item} item */
function isBanner({ kind, all_day, start, end }) {
  return kind === "task" || (kind === "event" && (all_day || minutesBetween(start, end) >= DAY_MINUTES));
}

/** @param {Item} item @param {string} day @returns {Span} */
function spanOn(item, day) {
  const from = item.firstDay === day ? minuteOf(item.start) : 0;
  // In the hour that the clocks repeat, an event can end before it starts.
  return { item, from, to: item.end.startsWith(day) ? Math.max(from, minuteOf(item.end)) : DAY_MINUTES };
}

/** Tall enough that short events which follow each other do not touch. @param {Span[][]} spansByDay */
function hourHeight(spansByDay) {
  const gaps = spansByDay.flatMap((spans) =>
    spans.flatMap((one) =>
      spans.filter((next) => next.from >= one.to && next.from > one.from).map((next) => next.from - one.from),
    ),
  );
  const closest = gaps.reduce((least, gap) => Math.min(least, gap), 60);
  return Math.min(HOUR_PX[1], Math.max(HOUR_PX[0], Math.ceil((SMALLEST_BLOCK_PX * 60) / closest)));
}

/** @param {Sheet} sheet @param {Period} period */
function bannerRow({ items }, { first, days }) {
  const spans = items.filter(isBanner).map((item) => ({
    item,
    from: Math.max(0, daysBetween(first, item.firstDay)),
    to: Math.min(days, daysBetween(first, item.lastDay) + 1),
  }));
  const blocks = inLanes(spans.filter(({ from, to }) => from < to));
  const rows = blocks.some(({ lane }) => lane >= BANNER_ROWS) ? BANNER_ROWS - 1 : BANNER_ROWS;
  const banners = blocks
    .filter(({ lane }) => lane < rows)
    .map(({ item, from, to, lane }) => {
      const time =
        item.kind === "task"
          ? timeOn(item, item.firstDay)
          : item.all_day
            ? ""
            : `${weekdayAndClock(item.start)} – ${weekdayAndClock(item.end)}`;
      return chip(item, {
        class: "banner",
        time,
        isMovable: true,
        style: { "grid-area": `${lane + 1} / ${from + 1} / auto / ${to + 1}` },
      });
    });
  const folds = daysFrom(first, days).map((day, index) => {
    const folded = blocks
      .filter(({ lane, from, to }) => lane >= rows && from <= index && index < to)
      .map(({ item }) => item);
    return (
      folded.length > 0 &&
      moreButton(folded, day, { class: "more", style: { "grid-area": `${rows + 1} / ${index + 1}` } })
    );
  });
  const at = state.drag && isBanner(state.drag.item) ? daysBetween(first, state.drag.day) : undefined;
  return h("div.banners", {}, banners, folds, at !== undefined && ghost("banner", { "grid-area": `1 / ${at + 1}` }));
}

/** @param {string} day @param {Span[]} exact @param {Scale} scale */
function column(day, exact, { top, bottom, hourPx, columnPx }) {
  const smallest = (SMALLEST_BLOCK_PX / hourPx) * 60;
  const px = (/** @type {number} */ minutes) => `${(minutes / 60) * hourPx}px`;
  const hung = (/** @type {{from: number, to: number}} */ { from, to }) => ({
    top: px(from - top),
    height: px(to - from),
  });
  const legible = (/** @type {Span} */ { item, from, to }) => {
    const start = Math.min(from, bottom - smallest);
    return { item, from: start, to: Math.max(to, start + smallest - 0.01) };
  };
  const spans = exact.map(legible);
  const size = (/** @type {Span} */ { from, to }) => (to - from < 2.1 * smallest ? "block short" : "block tall");
  // Free slots lie behind the events that do not block them.
  const slots = spans
    .filter(({ item }) => item.kind === "slot")
    .map((slot) => chip(slot.item, { class: size(slot), time: hoursOn(slot.item, day), style: hung(slot) }));
  const { placed, folds } = layOut(
    spans.filter(({ item }) => item.kind !== "slot"),
    columnPx,
  );
  const blocks = placed
    .sort((a, b) => a.from - b.from)
    .map((block) => {
      const { item, left, width } = block;
      const style = {
        ...hung(block),
        "inset-inline-start": `${(100 * left) / columnPx}%`,
        width: `${(100 * width) / columnPx}%`,
      };
      const look = {
        class: `${size(block)}${item.firstDay < day ? " continued" : ""}`,
        time: hoursOn(item, day),
        style,
      };
      return chip(
        item,
        { ...look, isMovable: true, hasGrip: item.lastDay === day },
        item.location && h("bdi.place", {}, item.location),
      );
    });
  const landing = state.drag && !isBanner(state.drag.item) ? itemsOn([itemOf(state.drag, "event")], day) : [];
  const minute = minuteOf(state.now);
  const onclick = onEmptySpace((pressed, click) =>
    newEvent(pressed, addMinutes(day, Math.floor(minuteAt(pressed, click.clientY) / 30) * 30)),
  );
  return h(
    "div.column",
    { key: `column ${day}`, "data-day": day, "data-top": top, "data-bottom": bottom, onclick },
    slots,
    blocks,
    folds.map((fold) => moreButton(fold.items, day, { class: "fold", style: hung(fold) })),
    state.now.startsWith(day) &&
      top <= minute &&
      minute <= bottom &&
      h("div.now", { style: { top: px(minute - top) } }),
    landing.map((item) => ghost("block tall", hung(legible(spanOn(item, day))))),
  );
}

/** @param {Sheet} sheet @param {Period} period */
export function hourGrid(sheet, period) {
  const days = daysFrom(period.first, period.days);
  const timed = sheet.items.filter((item) => !isBanner(item));
  const spansByDay = days.map((day) => itemsOn(timed, day).map((item) => spanOn(item, day)));
  const [morning, evening] = host.isAbsent ? [0, 24] : WORKING_HOURS;
  const top = 60 * spansByDay.flat().reduce((hour, { from }) => Math.min(hour, Math.floor(from / 60)), morning);
  const bottom =
    60 *
    spansByDay.flat().reduce((hour, { from, to }) => Math.max(hour, Math.ceil(Math.max(to, from + 1) / 60)), evening);
  const scale = {
    top,
    bottom,
    hourPx: hourHeight(spansByDay),
    columnPx: (state.width - MARGIN_PX - GUTTER_PX) / days.length,
  };
  const hours = Array.from({ length: (bottom - top) / 60 }, (_, index) => top / 60 + index).map((hour) =>
    h(
      "div",
      { class: hour === WORKING_HOURS[0] && "morning" },
      formatter({ hour: "numeric" }).format(hour * 3_600_000),
    ),
  );
  const headings = days.map((day) =>
    h("div", {}, dayHeading(day, { weekday: "short", day: "numeric" }), lackInAGrid(sheet, day)),
  );
  return h(
    "div.hours",
    {
      style: {
        "--days": days.length,
        "--hour": `${scale.hourPx}px`,
        "--gutter": `${GUTTER_PX}px`,
        "--fold": `${FOLD_PX}px`,
      },
    },
    h("div.head", {}, h("div"), headings, h("div.gutter", {}, word("allDay")), bannerRow(sheet, period)),
    h("div.gutter.scale", {}, hours),
    days.map((day, index) => column(day, spansByDay[index], scale)),
  );
}
