// The page in a browser of its own, with the history and the settings.

import { checkApprovals } from "./actions/approvals.js";
import { fetchCalendars, go, LOADERS, reload } from "./actions/loading.js";
import { start } from "./app.js";
import { periodAround } from "./base/dates.js";
import { callTool, host, troubleOf } from "./base/host.js";
import { adoptLocale } from "./base/locale.js";
import { afterChanges, state, update } from "./base/state.js";
import { historyList, loadHistory } from "./parts/history.js";
import { chart, searchScreen, taskList } from "./parts/reports.js";
import { loadSettings } from "./settings/saving.js";
import { settingsScreen } from "./settings/screen.js";

/**
 * @import { Pulse } from "./server.js"
 * @import { Place } from "./base/state.js"
 */

/** The pulse asks no remote account. Those are asked this seldom, and whenever the person comes back to the window. */
const [PULSE_MS, REMOTE_MS] = [2000, 30_000];
const SCREENS = {
  tasks: taskList,
  search: searchScreen,
  totals: chart,
  history: historyList,
  settings: settingsScreen,
};

/** The token stays out of the address. Storage is per port, as a cookie would not be. */
function keepToken() {
  try {
    if (host.key) localStorage.setItem("token", host.key);
    else host.key = localStorage.getItem("token") ?? "";
  } catch (error) {
    console.warn(error);
  }
  history.replaceState(null, "", `/${location.hash}`);
}

/** @returns {{place: Place, hidden: string[]}} */
function inTheAddress() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const [screen, mode, day] = ["screen", "mode", "day"].map((name) => parts.get(name) ?? "");
  const anchor =
    /^[1-9]\d{3}-\d\d-\d\d$/.test(day) && Date.parse(day)
      ? new Date(day).toISOString().slice(0, 10)
      : state.now.slice(0, 10);
  const period = periodAround(mode === "day" || mode === "month" ? mode : "week", anchor);
  const known = /** @type {Place["screen"]} */ (Object.hasOwn(SCREENS, screen) ? screen : "days");
  return {
    place: { screen: known, period, anchor, query: parts.get("query") ?? undefined },
    hidden: parts.getAll("hide"),
  };
}

/** @param {Place} place @param {string[]} hidden */
function addressOf({ screen, period, anchor, query }, hidden) {
  const parts = [["screen", screen], ["mode", period.mode], ["day", anchor], ...(query ? [["query", query]] : [])];
  return `#${new URLSearchParams([...parts, ...hidden.map((label) => ["hide", label])])}`;
}

/** Each place is a step for Back, and showing or hiding a calendar is none. */
function keepAddress() {
  if (!state.place || state.heading) return;
  const [address, there] = [addressOf(state.place, state.hidden), inTheAddress().place];
  if (address === location.hash) return;
  if (addressOf(there, []) === addressOf(state.place, [])) history.replaceState(null, "", address);
  else history.pushState(null, "", address);
}

let [mark, fetchedAt] = ["", Date.now()];

function refresh() {
  if (document.hidden || state.heading || state.place?.screen === "settings") return false;
  fetchedAt = Date.now();
  fetchCalendars();
  reload({ isQuiet: true });
  return true;
}

async function feelPulse() {
  const { first = "2000-01-01", days = 1 } = state.place?.period ?? {};
  /** @type {Pulse} */
  const { mark: found = "", now = "" } = await callTool("view_question", { ask: "pulse", first, days });
  if (now.slice(0, 16) !== state.now.slice(0, 16)) update({ now });
  const isDue = found !== mark || Date.now() - fetchedAt > REMOTE_MS || state.trouble?.kind === "stopped";
  if (!state.place || !isDue || refresh()) mark = found;
}

async function watch() {
  let pause = PULSE_MS;
  if (!document.hidden || !state.place) {
    const began = Date.now();
    await feelPulse().catch((error) => update({ trouble: troubleOf(error), heading: state.place && state.heading }));
    // A calendar that is slow to look at is looked at less often.
    pause += Math.min(4 * (Date.now() - began), REMOTE_MS);
    if (state.now && !state.place && !state.heading?.place) {
      const { place, hidden } = inTheAddress();
      update({ heading: { place }, hidden });
      fetchCalendars();
      await reload();
      // The settings have to be within reach when no calendar answers.
      if (!state.place) update({ place });
    }
    await checkApprovals();
  }
  setTimeout(watch, pause);
}

host.capabilities = { serverTools: {}, openLinks: {} };
Object.assign(LOADERS, { history: loadHistory, settings: loadSettings });
keepToken();
adoptLocale(undefined);
start(SCREENS);
afterChanges(keepAddress);
window.addEventListener("popstate", () => go(inTheAddress().place));
window.addEventListener("focus", () => Date.now() - fetchedAt > PULSE_MS && refresh());
watch();
