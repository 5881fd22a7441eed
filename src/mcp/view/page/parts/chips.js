// One event, task or free slot on the page.

import { beginDrag, minuteAt } from "../actions/drag.js";
import { bookSlot } from "../actions/editing.js";
import { openPanel, showDetails } from "../actions/panels.js";
import { tick } from "../actions/writes.js";
import { clock, formatter, wall } from "../base/dates.js";
import { h } from "../base/dom.js";
import { colorOf, isWritable, keyOf, writableCalendars } from "../base/items.js";
import { locale } from "../base/locale.js";
import { state } from "../base/state.js";
import { titleOf, whenOf } from "../words/times.js";
import { replyWord, word } from "../words/words.js";
import { button } from "./controls.js";

/**
 * @import { Child } from "../base/dom.js"
 * @import { Item } from "../base/items.js"
 * @typedef {{class: string, time: string, style?: object, isMovable?: boolean, hasGrip?: boolean}} Look
 */

const FATES = /** @type {const} */ ({ coming: "after", going: "before", changing: "changed" });

/** @param {Item} item @param {HTMLElement} pressed @param {MouseEvent} click */
function open(item, pressed, click) {
  if (item.kind !== "slot" || writableCalendars("event").length === 0) return showDetails(item, pressed);
  const column = /** @type {HTMLElement | null} */ (pressed.closest(".column"));
  bookSlot(item, pressed, column && click.detail > 0 ? minuteAt(column, click.clientY) : undefined);
}

/** @param {Item} item @param {Look} look @param {...Child} more */
export function chip(item, look, ...more) {
  if (item.kind === "task") return taskChip(item, look);
  const isMovable = look.isMovable && item.kind === "event" && isWritable(item) && !item.fate;
  const reply = item.needs_reply ? word("needsReply") : replyWord(item.status);
  const facts = [
    titleOf(item),
    whenOf(item),
    item.location,
    item.calendar,
    reply,
    item.fate && word(FATES[item.fate]),
  ].filter(Boolean);
  const marks = [
    item.kind === "slot" && "slot",
    item.status,
    item.availability,
    item.fate,
    item.needs_reply && "unanswered",
  ];
  const props = {
    key: keyOf(item),
    class: [look.class, ...marks, isMovable && "movable", item.id && state.drag?.item.id === item.id && "lifted"]
      .filter(Boolean)
      .join(" "),
    style: { ...look.style, "--tint": colorOf(item) },
    title: facts.join("\n"),

    onpointerdown: isMovable ? (/** @type {PointerEvent} */ down) => beginDrag(item, down) : undefined,
  };
  const parts = [h("bdi.title", {}, titleOf(item)), look.time && h("span.time", {}, look.time), ...more];
  return button(
    ".chip",
    props,
    (pressed, click) => open(item, pressed, click),
    parts,
    isMovable && look.hasGrip && h("span.grip"),
  );
}

/** @param {Item} task @param {Look} look */
function taskChip(task, look) {
  // It is ticked once that has been saved.
  const onclick = (/** @type {MouseEvent} */ click) => {
    click.preventDefault();
    if (click.detail <= 1) tick(task);
  };
  const box = {
    type: "checkbox",
    key: `tick ${task.id}`,
    checked: Boolean(task.done),
    "aria-label": `${word("done")}: ${titleOf(task)}`,
    onclick,
  };
  const title = [titleOf(task), task.overdue && word("overdue"), whenOf(task), task.calendar]
    .filter(Boolean)
    .join("\n");
  const marks = [look.class, task.done && "done", task.overdue && "overdue", task.fate].filter(Boolean).join(" ");
  return h(
    "div.task",
    { key: `task ${keyOf(task)}`, class: marks, style: { ...look.style, "--tint": colorOf(task) } },
    isWritable(task) && !task.fate ? h("input", box) : h("span", {}, task.done ? "✓" : "○"),
    button(
      "",
      { key: keyOf(task), title },
      (pressed) => showDetails(task, pressed),
      h("bdi.title", {}, task.priority === "high" && "! ", titleOf(task)),
      look.time && h("span.time", {}, look.time),
    ),
  );
}

/** @param {Item} item @param {string} time @param {...Child} more */
export function rowOf(item, time, ...more) {
  return chip(item, { class: "row", time }, item.location && h("bdi.place", {}, item.location), ...more);
}

/** Where the dragged event would land. @param {string} className @param {object} [style] */
export function ghost(className, style) {
  if (!state.drag) return undefined;
  const { item, start, end } = state.drag;
  const time = !item.all_day && h("span.time", {}, `${clock(start)}–${clock(end)}`);
  return h(
    "div.ghost.chip",
    { class: className, style: { ...style, "--tint": colorOf(item) } },
    time,
    h("bdi.title", {}, titleOf(item)),
  );
}

/** It needs no tool: the items are here already. @param {Item[]} items @param {string} day @param {{class: string, style?: object, label?: string}} look */
export function moreButton(items, day, { label = `+${items.length.toLocaleString(locale())}`, ...look }) {
  const date = formatter({ dateStyle: "full" }).format(wall(day));
  const props = {
    ...look,
    key: `more ${day} ${items[0].start}`,
    "aria-label": `${label}, ${date}`,
    title: items.slice(0, 20).map(titleOf).join("\n"),
  };
  return button("", props, (pressed) => openPanel(pressed, { kind: "more", day, keys: items.map(keyOf) }), label);
}
