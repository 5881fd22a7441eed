// The small window beside what was pressed, with whatever it holds.

import { goToDay, reload } from "../actions/loading.js";
import { closePanel } from "../actions/panels.js";
import { formatter, wall } from "../base/dates.js";
import { h } from "../base/dom.js";
import { colorOf, keyOf } from "../base/items.js";
import { withPlanned } from "../base/planned.js";
import { state, update } from "../base/state.js";
import { titleOf } from "../words/times.js";
import { word } from "../words/words.js";
import { rowOf } from "./chips.js";
import { closeButton, control } from "./controls.js";
import { timeOn } from "./days.js";
import { detailsOf } from "./details.js";
import { check, form, input, row, toggled } from "./fields.js";
import { formOf } from "./item-form.js";

/**
 * @import { Child } from "../base/dom.js"
 * @import { Panel } from "../base/state.js"
 */

const MARGIN_PX = 8;

function calendarSwitches() {
  const calendars = state.calendars.filter(
    ({ label }, index, all) => all.findIndex((other) => other.label === label) === index,
  );
  return calendars.map(({ label = "", has_events }) => {
    const toggle = (/** @type {boolean} */ isShown) => {
      update({ hidden: toggled(state.hidden, label, !isShown) });
      if (state.place?.screen === "totals") reload();
    };
    const style = { "accent-color": colorOf({ calendar: label, kind: has_events ? "event" : "task" }) };
    return check(h("bdi", {}, label), !state.hidden.includes(label), toggle, { style });
  });
}

/** Its title and its content. @param {Panel} panel @returns {[string, Child[]]} */
function contentOf(panel) {
  switch (panel.kind) {
    case "details":
      return [titleOf(panel.item), detailsOf(panel)];
    case "form":
      return [word(panel.item ? "edit" : panel.draft.kind === "task" ? "newTask" : "newEvent"), formOf(panel)];
    case "scope": {
      const choices = panel.scopes.map((scope) => control(scope, () => panel.run(scope)));
      return [
        titleOf(panel.item),
        [h("p", {}, word("whichOnes")), h("div.actions", {}, choices, control("cancel", closePanel))],
      ];
    }
    case "more": {
      const items = state.sheet
        ? withPlanned(state.sheet).items.filter((item) => panel.keys.includes(keyOf(item)))
        : [];
      return [
        formatter({ dateStyle: "full" }).format(wall(panel.day)),
        [
          h(
            "div.rows",
            {},
            items.map((item) => rowOf(item, timeOn(item, panel.day))),
          ),
        ],
      ];
    }
    case "calendars":
      return [word("calendars"), [h("div.rows", {}, calendarSwitches())]];
    case "goTo": {
      const day = input("date", panel.day, (typed) => update({ panel: { ...panel, day: typed } }), {
        key: "day",
        required: true,
        min: "1000-01-01",
        max: "9998-12-31",
      });
      const run = () => {
        closePanel();
        goToDay(panel.day);
      };
      return [word("goTo"), [form({ label: "show", run }, row(word("date"), day))]];
    }
  }
}

/** @param {Panel} panel */
export function panelOf(panel) {
  const [title, content] = contentOf(panel);
  const style = { "--tint": "item" in panel && panel.item ? colorOf(panel.item) : undefined };
  const props = {
    key: "panel",
    class: panel.kind === "form" && "editor",
    style,
    role: "dialog",
    "aria-label": title,
    "aria-modal": panel.kind === "form",
    tabindex: -1,
  };
  return h("div.panel", props, closeButton(closePanel), h("h2", {}, h("bdi", {}, title)), content);
}

/** Beside its opener if there is room, and otherwise as near as may be. @param {HTMLElement} element @param {DOMRect} at */
export function placePanel(element, at) {
  const clamp = (/** @type {number} */ value, /** @type {number} */ most) =>
    `${Math.max(MARGIN_PX, Math.min(value, most - MARGIN_PX))}px`;
  const [width, height] = [document.documentElement.clientWidth, window.innerHeight];
  const left = at.right + element.offsetWidth + MARGIN_PX < width ? at.right + 4 : at.left - element.offsetWidth - 4;
  const isBeside = left >= MARGIN_PX;
  element.style.left = clamp(isBeside ? left : at.left, width - element.offsetWidth);
  element.style.top = clamp(isBeside ? at.top : at.top + Math.min(at.height, 40), height - element.offsetHeight);
}
