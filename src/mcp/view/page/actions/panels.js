// Opening and closing the small window beside what was pressed. It never moves the page, and gives the focus back.

import { callTool, canCall, troubleOf } from "../base/host.js";
import { itemOf } from "../base/items.js";
import { state, update } from "../base/state.js";

/**
 * @import { Item } from "../base/items.js"
 * @import { Details, Form,  ScopeQuestion, Small } from "../base/state.js"
 */

/** One that is opened from within a panel takes that one's place.
 * @param {Element} pressed @param {Details | Form | ScopeQuestion | Small} panel */
export function openPanel(pressed, panel) {
  const own = { box: pressed.getBoundingClientRect(), key: pressed.getAttribute("data-key") ?? undefined };
  const opener = state.panel && pressed.closest(".panel") ? state.panel.opener : own;
  update({
    panel: { ...panel, opener },
    focus: { form: "title", goTo: "day", scope: "this" }[/** @type {string} */ (panel.kind)] ?? "panel",
  });
}

/** A form stays while it is being saved, or asks about that. */
export function closePanel() {
  const card = state.cards.find(({ isInForm }) => isInForm);
  if (!state.panel || (card && (card.isBusy || card.phase !== "failed"))) return;
  update({ panel: undefined, focus: state.panel.opener.key, cards: state.cards.filter((other) => other !== card) });
}

/** The item in full, as it is now. @param {Item} item @returns {Promise<Item>} */
export async function fetchInFull(item) {
  if (item.kind === "task") {
    const shown = state.place?.screen === "days" ? state.sheet : state.list;
    return shown?.items.find(({ id }) => id === item.id) ?? item;
  }
  const { event } = await callTool("get_event", { id: item.id });
  // The page may show another zone than the user's.
  const listed = state.asked.time_zone && state.sheet?.items.find(({ id }) => id === item.id);
  const times = listed ? { start: listed.start, end: listed.end } : {};
  return { ...itemOf({ ...event, ...times }, "event"), isInFull: true };
}

export async function refreshDetails() {
  const asked = state.panel;
  if (asked?.kind !== "details" || !asked.item.id || !canCall()) return;
  const found = await fetchInFull(asked.item).then(
    (item) => ({ item, trouble: undefined, isGone: false }),
    (error) => ({ trouble: troubleOf(error), isGone: troubleOf(error).kind === "notFound" }),
  );
  const { panel } = state;
  if (panel?.kind === "details" && panel.item.id === asked.item.id)
    update({ panel: { ...panel, ...found, isLoading: false } });
}

/** @param {Item} item @param {Element} pressed */
export function showDetails(item, pressed) {
  openPanel(pressed, { kind: "details", item, isLoading: item.kind === "event" && Boolean(item.id) && canCall() });
  refreshDetails();
}
