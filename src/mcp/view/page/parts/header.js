// The title, the ways to other days and screens, and what there is to say of the result.

import { newEventOn, newTask } from "../actions/editing.js";
import { go, goToDay, turn } from "../actions/loading.js";
import { openPanel } from "../actions/panels.js";
import { lastDayOf, periodOf } from "../base/dates.js";
import { byKey, h } from "../base/dom.js";
import { canCall } from "../base/host.js";
import { calendarsFor, currentOf, keyOf, writableCalendars } from "../base/items.js";
import { state, update } from "../base/state.js";
import { rangeText } from "../words/times.js";
import { modeWord, todayWord, word } from "../words/words.js";
import { button, control, loading, notice, particulars, troubleNotice } from "./controls.js";

/** @import { Place, Screen } from "../base/state.js" */

export const MODES = /** @type {const} */ (["day", "week", "month"]);

/** It never proposes a day that has passed. @param {Element} pressed */
export function add(pressed) {
  const [today, anchor] = [state.now.slice(0, 10), state.place?.anchor ?? ""];
  if (state.place?.screen === "tasks") newTask(pressed);
  else newEventOn(pressed, [anchor, today].sort()[1]);
}

/** Moves the focus to the event that is on, or else the next. */
export async function skipToNow() {
  await goToDay(state.now.slice(0, 10));
  const current = currentOf(state.sheet?.items.toSorted((a, b) => Date.parse(a.start) - Date.parse(b.start)) ?? []);
  const key = current && keyOf(current);
  update({ fresh: key, focus: key ?? state.now.slice(0, 10) });
}

/** @param {Exclude<Screen, "days">} screen */
export async function openScreen(screen) {
  update({ typed: {}, setting: undefined });
  await go({ screen, query: undefined, limit: undefined });
  if (screen === "search" && byKey("query")) update({ focus: "query" });
}

/** @param {Place} place */
function paging({ screen, anchor }) {
  const isDated = screen === "days" || screen === "totals";
  const kind = screen === "tasks" ? "task" : screen === "days" ? "event" : undefined;
  const arrow = (/** @type {"previous" | "next"} */ key, /** @type {number} */ direction, /** @type {string} */ sign) =>
    button(".control", { key, repeats: true, "aria-label": word(key) }, () => turn(direction), sign);
  return h(
    "div.buttons",
    { key: "paging" },
    kind &&
      writableCalendars(kind).length > 0 &&
      button(".control", { key: "new", "aria-label": word(kind === "task" ? "newTask" : "newEvent") }, add, "+"),
    isDated && [
      arrow("previous", -1, "‹"),
      button(".control", { key: "today" }, () => goToDay(state.now.slice(0, 10)), todayWord()),
      arrow("next", 1, "›"),
      control("goTo", (pressed) => openPanel(pressed, { kind: "goTo", day: anchor })),
    ],
  );
}

/** @param {Exclude<Screen, "days">[]} screens Those that this page has. */
export function header(screens) {
  const { place, sheet } = state;
  const waiting = state.heading && !state.heading.isQuiet && loading();
  if (!place) return waiting && h("header", {}, waiting);
  const { screen, period, anchor } = place;
  const title = screen === "days" || screen === "totals" ? rangeText(period.first, lastDayOf(period)) : word(screen);
  const heading = h("h1", {}, title, screen === "days" && h("small", {}, state.timeZone), waiting);
  if (!canCall()) {
    // Without tools, a day that was opened leads back to the days that were delivered.
    const back =
      sheet &&
      period.days < sheet.days &&
      control("previous", () => go({ period: periodOf(sheet.first, lastDayOf(sheet)) }));
    return h("header", {}, heading, back);
  }
  const modes = MODES.map((mode) => {
    const show = () => goToDay(anchor, mode);
    return button(
      ".control",
      { key: mode, "aria-pressed": screen === "days" && mode === period.mode },
      show,
      modeWord(mode),
    );
  });
  const tabs = screens.filter((other) => other !== "tasks" || calendarsFor("task").length > 0);
  const hidden = state.hidden.length > 0 && ` (${word("hiddenCount", state.hidden.length)})`;
  return h(
    "header",
    {},
    screen === "days" && control("skipToNow", skipToNow, { class: "skip" }),
    heading,
    paging(place),
    h("div.buttons", { key: "modes" }, modes),
    h(
      "div.buttons",
      { key: "screens" },
      tabs.map((other) => control(other, () => openScreen(other), { "aria-pressed": other === screen })),
      state.calendars.length > 1 &&
        button(
          ".control",
          { key: "calendars" },
          (pressed) => openPanel(pressed, { kind: "calendars" }),
          word("calendars"),
          hidden,
        ),
    ),
  );
}

export function notices() {
  const { trouble, outages, shortfalls, warnings } = state;
  const missing = outages.map(({ source, problem }) => `${word("outage", source)} ${word(problem.kind)}`).join(" ");
  const all = [
    trouble && troubleNotice(trouble),
    ...shortfalls.map((each) => notice(word(each.word), particulars([each.particulars ?? ""]))),
    warnings.length > 0 && notice(missing || word("warned"), particulars(warnings)),
  ].filter(Boolean);
  return all.length > 0 && h("div.notices", { tabindex: 0 }, all);
}
