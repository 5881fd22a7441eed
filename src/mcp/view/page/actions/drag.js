// Moving and resizing with a mouse or a pen. Touch only scrolls; touch and keyboard users have the form.

import { addMinutes, DAY_MINUTES, daysBetween, minutesBetween } from "../base/dates.js";
import { update } from "../base/state.js";
import { forTools } from "./drafts.js";
import { actOn } from "./writes.js";

/** @import { Item } from "../base/items.js" */

const STEP_MINUTES = 15;
/** Less than this is a click. */
const DRAG_PX = 5;

/** @param {HTMLElement} column @param {number} y */
export function minuteAt(column, y) {
  const [box, top, bottom] = [
    column.getBoundingClientRect(),
    Number(column.dataset.top),
    Number(column.dataset.bottom),
  ];
  return top + ((Math.max(box.top, Math.min(box.bottom, y)) - box.top) / box.height) * (bottom - top);
}

/** The column or cell under the pointer. A banner is above its column. @param {PointerEvent} event */
function dayAt({ clientX, clientY }) {
  const days = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".column, .cell[data-day]")]);
  return days.find((each) => {
    const { left, right, top, bottom } = each.getBoundingClientRect();
    return left <= clientX && clientX < right && (each.matches(".column") || (top <= clientY && clientY < bottom));
  });
}

/** @param {Item} item @param {number} minutes @param {boolean} resizes */
function dragged(item, minutes, resizes) {
  const moved = (/** @type {string} */ time) => addMinutes(time, minutes).slice(0, item.all_day ? 10 : 16);
  if (!resizes) return { start: moved(item.start), end: moved(item.end) };
  const length = Math.max(STEP_MINUTES, minutesBetween(item.start, item.end) + minutes);
  return { start: item.start.slice(0, 16), end: addMinutes(item.start, length) };
}

/** @param {Item} item @param {PointerEvent} down */
export function beginDrag(item, down) {
  const [home, pressed] = [dayAt(down), /** @type {HTMLElement} */ (down.currentTarget)];
  if (down.button !== 0 || down.pointerType === "touch" || !home) return;
  const [ended, isBlock] = [new AbortController(), pressed.matches(".block")];
  const resizes = /** @type {Element} */ (down.target).matches(".grip");
  const grabbed = minuteAt(home, down.clientY);
  let [minutes, isDragging] = [0, false];
  const stop = () => {
    ended.abort();
    if (isDragging) update({ drag: undefined });
  };
  const move = (/** @type {PointerEvent} */ event) => {
    isDragging ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) >= DRAG_PX;
    const day = (resizes ? home : dayAt(event))?.dataset.day;
    if (!isDragging || !day) return;
    const within = isBlock ? minuteAt(home, event.clientY) - grabbed : 0;
    const shift =
      daysBetween(home.dataset.day ?? "", day) * DAY_MINUTES + Math.round(within / STEP_MINUTES) * STEP_MINUTES;
    if (shift !== minutes) update({ drag: { item, day, ...dragged(item, shift, resizes) } });
    minutes = shift;
  };
  const drop = () => {
    stop();
    if (!isDragging) return;
    // The click that ends a drag opens nothing.
    window.addEventListener("click", (click) => click.stopPropagation(), {
      capture: true,
      signal: AbortSignal.timeout(0),
    });
    if (minutes === 0) return;
    const { start, end } = dragged(item, minutes, resizes);
    const given = item.all_day
      ? { move_to_date: start }
      : resizes
        ? { end: forTools(end) }
        : { start: forTools(start) };
    actOn(item, pressed, { tool: "update_event", given, reveals: true });
  };
  const options = { signal: ended.signal };
  window.addEventListener("pointermove", move, options);
  window.addEventListener("pointerup", drop, options);
  window.addEventListener("pointercancel", stop, options);
  window.addEventListener("keydown", ({ key }) => key === "Escape" && stop(), options);
  pressed.setPointerCapture(down.pointerId);
}
