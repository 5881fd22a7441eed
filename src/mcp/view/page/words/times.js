// Items and their times in words.

import { clock, daysBetween, formatter, periodAround, wall } from "../base/dates.js";
import { word } from "./words.js";

/** @import { Item } from "../base/items.js" */

/** @param {Item} item */
export function titleOf(item) {
  return item.kind === "slot" ? word("free") : item.title || word("untitled");
}

/** With offsets where the clocks change meanwhile. @param {Item} item @param {"long" | "short"} [length] */
export function whenOf({ start, end, all_day }, length = "long") {
  if (!start) return "";
  const date = formatter({ weekday: length, year: "numeric", month: length, day: "numeric" });
  if (all_day)
    return start === end ? date.format(wall(start)) : `${date.format(wall(start))} – ${date.format(wall(end))}`;
  const [from, to] = [start, end].map(
    (time) => clock(time) + (start.slice(19) === end.slice(19) ? "" : ` (UTC${time.slice(19)})`),
  );
  const until = end.startsWith(start.slice(0, 10)) ? `–${to}` : ` – ${date.format(wall(end))} ${to}`;
  return `${date.format(wall(start))} ${from}${start === end ? "" : until}`;
}

/** @param {string} time */
export function weekdayAndClock(time) {
  return `${formatter({ weekday: "short" }).format(wall(time))} ${clock(time)}`;
}

/** Only the day on which it begins names its start. @param {Item} item @param {string} day */
export function hoursOn(item, day) {
  const [begins, ends] = [item.firstDay === day, item.lastDay === day];
  if (item.all_day || !(begins || ends)) return word("allDay");
  if (item.start === item.end) return clock(item.start);
  if (!begins) return word("untilTime", clock(item.end));
  return `${clock(item.start)}–${ends ? clock(item.end) : weekdayAndClock(item.end)}`;
}

/** @param {string} first @param {string} last */
export function rangeText(first, last) {
  const month = periodAround("month", first);
  if (first === month.first && daysBetween(first, last) + 1 === month.days)
    return formatter({ year: "numeric", month: "long" }).format(wall(first));
  if (first === last) return formatter({ dateStyle: "full" }).format(wall(first));
  return formatter({ year: "numeric", month: "short", day: "numeric" }).formatRange(wall(first), wall(last));
}
