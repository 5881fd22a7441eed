// The page in a chat, where a host opens it for one tool's result.

import { checkApprovals } from "./actions/approvals.js";
import { fetchCalendars, reload, sheetOf, tasksOf } from "./actions/loading.js";
import { showResult } from "./actions/writes.js";
import { page, start } from "./app.js";
import { includes, periodAround, periodOf } from "./base/dates.js";
import { callTool, canCall, host, request, send, troubleIn } from "./base/host.js";
import { sketched } from "./base/items.js";
import { adoptLocale } from "./base/locale.js";
import { state, update } from "./base/state.js";
import { chart, searchScreen, taskList } from "./parts/reports.js";

/**
 * @import { Account } from "./server.js"
 * @import { ToolResult } from "./base/host.js"
 */

const APPROVALS_MS = 2000;
/** A chat holds many old views, so one refreshes only when the person comes back to it after this long. */
const STALE_MS = 5000;

/**
 * @param {{theme?: string, locale?: string, styles?: {variables?: Record<string, string>},
 *   containerDimensions?: {height?: number, maxHeight?: number}}} context
 */
function adopt({ theme, locale, styles, containerDimensions: room }) {
  const root = document.documentElement;
  if (theme) root.style.colorScheme = theme;
  for (const [name, value] of Object.entries(styles?.variables ?? {})) root.style.setProperty(name, value ?? "");
  const height = room?.height ?? (room?.maxHeight && Math.min(room.maxHeight, 900));
  if (height) root.style.setProperty("--room", `${height}px`);
  adoptLocale(locale);
  update({});
}

/** Shows the days that a write would change. @param {Account} account */
function showDaysOf({ changes = [] }) {
  const sides = changes.flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
  const days = sides
    .map((side) => sketched(side).firstDay)
    .filter(Boolean)
    .sort();
  if (days.length === 0) return;
  const week = periodAround("week", days[0]);
  const period = includes(week, days[days.length - 1]) ? week : periodAround("month", days[0]);
  update({
    asked: {},
    place: { screen: "days", period, anchor: days[0] },
    sheet: { ...period, items: [], completeBefore: "" },
  });
  reload();
}

/** @param {ToolResult} result */
async function begin(result) {
  const answer = { ...result.structuredContent, ...result._meta?.["calendar/view"] };
  update({ heading: undefined });
  fetchCalendars();
  if (answer.ok || result._meta?.["calendar/needs"]) {
    const { account } = (await showResult(result)) ?? {};
    if (account?.standing === "preview" || account?.standing === "waiting") showDaysOf(account);
    return;
  }
  if (result.isError || !result.structuredContent) return update({ trouble: troubleIn(result) });
  const today = answer.now?.slice(0, 10);
  const period = answer.start_date ? periodOf(answer.start_date, answer.end_date) : periodAround("week", today);
  const place = { period, anchor: today && includes(period, today) ? today : period.first };
  if (answer.groups)
    update({
      place: { ...place, screen: "totals" },
      totals: answer,
      warnings: answer.warnings ?? [],
      timeZone: answer.time_zone,
    });
  else if (answer.start_date)
    update({ place: { ...place, screen: "days" }, guests: answer.attendees ?? [], ...sheetOf(period, [answer]) });
  else update({ place: { ...place, screen: "tasks" }, ...tasksOf(answer, false) });
  // Totals do not say what day it is.
  if (answer.groups && canCall())
    callTool("list_events", { start_date: "today", limit: 1 }).then(({ now }) => update({ now }), console.warn);
  else reload();
}

let leftAt = Date.now();
function comeBack() {
  if (Date.now() - leftAt > STALE_MS && !state.heading) reload({ isQuiet: true });
  leftAt = Date.now();
}

async function watchApprovals() {
  if (!document.hidden) await checkApprovals();
  setTimeout(watchApprovals, APPROVALS_MS);
}

host.listeners
  .set("ui/notifications/tool-input", (params) => update({ asked: { ...params.arguments } }))
  .set("ui/notifications/tool-result", begin)
  .set("ui/notifications/tool-cancelled", ({ reason }) => begin({ isError: true, content: [{ text: reason }] }))
  .set("ui/notifications/host-context-changed", adopt);
document.documentElement.addEventListener("pointerenter", comeBack);
window.addEventListener("focus", comeBack);
start({ tasks: taskList, search: searchScreen, totals: chart });
watchApprovals();

const appInfo = { name: "calendar-view", version: "1" };
request("ui/initialize", { protocolVersion: "2026-01-26", appInfo, appCapabilities: {} }).then(
  ({ hostCapabilities, hostContext }) => {
    host.capabilities = hostCapabilities;
    adopt(hostContext);
    send({ method: "ui/notifications/initialized" });
    const report = () =>
      send({
        method: "ui/notifications/size-changed",
        params: { height: Math.ceil(page.getBoundingClientRect().height) },
      });
    new ResizeObserver(report).observe(page);
  },
);
