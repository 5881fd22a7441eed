// Drawing the state, and what belongs to the window: the focus, the scrolling and the keys.

import { escapePanel } from "./actions/editing.js";
import { goToDay, turn, whereabouts } from "./actions/loading.js";
import { byKey, h, patch } from "./base/dom.js";
import { host } from "./base/host.js";
import { withPlanned } from "./base/planned.js";
import { afterChanges, state, update } from "./base/state.js";
import { cardOf } from "./parts/cards.js";
import { dayList, monthGrid } from "./parts/days.js";
import { add, header, MODES, notices, openScreen, skipToNow } from "./parts/header.js";
import { hourGrid } from "./parts/hours.js";
import { panelOf, placePanel } from "./parts/panel.js";

/**
 * @import { Child } from "./base/dom.js"
 * @import { Screen } from "./base/state.js"
 * @typedef {Partial<Record<Exclude<Screen, "days">, () => Child>>} Screens
 */

const NARROW_PX = 540;

export const page = document.body.appendChild(document.createElement("main"));

/** @param {Screens} screens */
function body(screens) {
  const { place, sheet } = state;
  if (place && place.screen !== "days") return screens[place.screen]?.();
  if (!place || !sheet) return undefined;
  const layout = state.width <= NARROW_PX ? dayList : place.period.mode === "month" ? monthGrid : hourGrid;
  return layout(withPlanned(sheet), place.period);
}

/** Cards that appear lie over the page, so that they never move what is under the pointer. @param {Screens} screens */
function describe(screens) {
  const [content, inert] = [body(screens), state.panel?.kind === "form"];
  const floating = state.cards.filter(({ isInline, isInForm }) => !isInline && !isInForm);
  const tabs = /** @type {(keyof Screens)[]} */ (Object.keys(screens));
  return h(
    "main",
    {
      class: [host.isAbsent && "alone", content && "full", state.panel && "open", floating.length > 0 && "docked"],
      "aria-busy": state.heading !== undefined,
    },
    h("div.top", { inert }, state.cards.filter(({ isInline }) => isInline).map(cardOf), header(tabs), notices()),
    h("div.content", { key: "content", inert, tabindex: content ? 0 : undefined }, content),
    h("div.dock", { inert, "aria-live": "polite" }, floating.map(cardOf)),
    inert && h("div.backdrop"),
    state.panel && panelOf(state.panel),
  );
}

/** How much of the top of the content is covered by what sticks there. @param {Element} content */
function coveredIn(content) {
  return content.querySelector(".head, .list .date")?.getBoundingClientRect().height ?? 0;
}

/** Scrolls the page's own content, never the host's, to what would change, or else to the present or the morning.
 * @param {HTMLElement} content */
function seek(content) {
  const topOf = (/** @type {string} */ selector) =>
    Math.min(...[...content.querySelectorAll(selector)].map((each) => each.getBoundingClientRect().top));
  const [frame, covered] = [content.getBoundingClientRect(), coveredIn(content)];
  const planned = [".coming", ".going"].map((fate) => topOf(`:is(.block, .row)${fate}`)).find(Number.isFinite);
  const start =
    Math.min(topOf(".morning, section.here"), topOf(".block:not(.continued)")) -
    (content.querySelector(".head") ? covered : 0);
  const centered = (planned ?? topOf(".column .now, .here .now, .cell.here")) - (frame.height + covered) / 2;
  const wanted = [planned === undefined && start, centered].filter((top) => top !== false).filter(Number.isFinite);
  content.scrollTop = wanted.length > 0 ? content.scrollTop + Math.max(...wanted) - frame.top : 0;
}

/** @param {HTMLElement} part @param {HTMLElement} content */
function bringIntoSight(part, content) {
  if (!content.contains(part) || part === content || part.closest(".head")) return;
  const [box, frame] = [part.getBoundingClientRect(), content.getBoundingClientRect()];
  const [top, dock] = [frame.top + coveredIn(content), page.querySelector(".dock")?.getBoundingClientRect()];
  const bottom =
    dock?.height && box.right > dock.left && box.left < dock.right ? Math.min(dock.top, frame.bottom) : frame.bottom;
  if (box.top < top || Math.min(box.bottom, box.top + 30) > bottom)
    content.scrollTop += box.top - top - Math.max(0, bottom - top - box.height) / 2;
}

/** @param {Screens} screens */
function draw(screens) {
  const held = page.contains(document.activeElement) ? document.activeElement : undefined;
  patch(page, describe(screens));
  const [content, panel] = [/** @type {HTMLElement} */ (byKey("content")), byKey("panel")];
  if (panel && state.panel) placePanel(panel, state.panel.opener.box);
  if (state.seeks && content.firstChild) {
    seek(content);
    if (!state.heading) update({ seeks: false });
  }
  const wanted = byKey(state.focus);
  if (wanted) {
    wanted.focus({ preventScroll: true });
    bringIntoSight(wanted, content);
  } else if (held && !page.contains(document.activeElement)) {
    const heirs = [held.getAttribute("data-key") ?? undefined, "panel", state.cards.at(-1)?.key, "content"];
    heirs
      .map(byKey)
      .find((heir) => heir && !heir.closest("[inert]"))
      ?.focus({ preventScroll: true });
  }
  if (state.focus) update({ focus: undefined });
}

/** @param {KeyboardEvent} event */
function press(event) {
  if (event.key === "Escape" && !event.isComposing) escapePanel();
  const isTyping =
    event.target instanceof Element && event.target.matches("input:not([type=checkbox]), select, textarea");
  const place = whereabouts();
  if (
    event.altKey ||
    event.ctrlKey ||
    event.metaKey ||
    state.panel ||
    isTyping ||
    !place ||
    place.screen === "settings"
  )
    return;
  const forward = document.dir === "rtl" ? -1 : 1;
  /** @type {Record<string, () => unknown>} */
  const keys = {
    ...Object.fromEntries(MODES.map((mode) => [mode[0], () => goToDay(place.anchor, mode)])),
    ArrowRight: () => turn(forward),
    ArrowLeft: () => turn(-forward),
    t: () => goToDay(state.now.slice(0, 10)),
    n: skipToNow,
    c: () => add(byKey("new") ?? page),
    "/": () => openScreen("search"),
  };
  if (!Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
}

/** @param {Screens} screens */
export function start(screens) {
  document.addEventListener("keydown", press);
  // A click outside closes a panel, unless it has just opened that one. A form is closed only on purpose.
  let openAtFirst = state.panel;
  document.addEventListener(
    "click",
    ({ target }) => (openAtFirst = target instanceof Element && target.closest(".panel") ? undefined : state.panel),
    true,
  );
  document.addEventListener(
    "click",
    () => state.panel && state.panel === openAtFirst && state.panel.kind !== "form" && update({ panel: undefined }),
  );
  window.addEventListener("resize", () => update({ width: window.innerWidth }));
  afterChanges(() => draw(screens));
}
