// Fetching and changing the settings. The server decides what has to be confirmed at the terminal.

import { fetchCalendars } from "../actions/loading.js";
import { h } from "../base/dom.js";
import { callTool, troubleOf } from "../base/host.js";
import { state, update } from "../base/state.js";
import { loading, troubleNotice } from "../parts/controls.js";
import { word } from "../words/words.js";

/** @import { Child } from "../base/dom.js" */

const TOOL = "view_settings";

export async function loadSettings() {
  return { settings: await callTool(TOOL, { change: "nothing" }), warnings: [], shortfalls: [] };
}

export function isSaving() {
  return Boolean(state.setting && !state.setting.trouble && !state.setting.isSaved);
}

/** The page goes on showing the old value until the server has answered with the new one.
 * @param {string} section @param {object} change @param {boolean} asksTerminal Only for the wording meanwhile. */
export async function saveSetting(section, change, asksTerminal) {
  if (isSaving()) return update({});
  update({ setting: { section, asksTerminal } });
  try {
    const settings = await callTool(TOOL, change);
    update({ settings, setting: { section, isSaved: true }, typed: { ...state.typed, [section]: undefined } });
  } catch (error) {
    update({ setting: { section, trouble: troubleOf(error) } });
    // Part of it may have been done.
    loadSettings().then(update, console.warn);
  }
  fetchCalendars();
}

/** What has been typed into a section, and a way to change one field of it.
 * @template {object} T @param {string} section @param {T} blank @returns {[T, (name: keyof T) => (value: any) => void]} */
export function typedIn(section, blank) {
  const set = (/** @type {keyof T} */ name) => (/** @type {unknown} */ value) =>
    update({ typed: { ...state.typed, [section]: { ...state.typed[section], [name]: value } } });
  return [{ ...blank, ...state.typed[section] }, set];
}

/** How the last change to `section` stands. @param {string} section @returns {Child} */
export function progressOf(section) {
  if (state.setting?.section !== section) return undefined;
  const { trouble, isSaved, asksTerminal } = state.setting;
  if (trouble) return troubleNotice(trouble, true);
  return h(
    "p.progress",
    {},
    isSaved ? h("span", { role: "status" }, word("saved")) : loading(asksTerminal ? "inTerminal" : "saving"),
  );
}
