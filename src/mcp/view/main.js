// What is shown, how it is fetched, and the frame around it.

/** @type {Mode[]} */
const MODES = ["day", "week", "month"];
const MAX_EVENTS = 3000;
const narrow = matchMedia("(max-width: 540px)");
const page = document.body.appendChild(element("main", ""));

const view = {
  /** The arguments of the call that opened the view. @type {Record<string, unknown>} */
  asked: {},
  showsSlots: false,
  /** Where the user is going. @type {Period | undefined} */
  period: undefined,
  /** Absent after a failure, so that an outage never looks like a free day. @type {Sheet | undefined} */
  sheet: undefined,
  /** @type {unknown[]} */
  problems: [],
  today: "",
};

/** @param {Period} period @param {Answer[]} reports */
function take(period, reports) {
  const [events, slots] = [reports.flatMap((each) => each.events ?? []), reports.flatMap((each) => each.slots ?? [])];
  const items = [...events.map((event) => itemOf(event, false)), ...slots.map((slot) => itemOf(slot, true))];
  items.sort((a, b) => Number(!a.all_day) - Number(!b.all_day) || Date.parse(a.start) - Date.parse(b.start));
  const isPartial = reports.some((report) => (report.total ?? 0) > events.length);
  view.problems = [
    ...new Set(reports.flatMap((report) => report.warnings ?? [])),
    ...(isPartial ? [word("partial")] : []),
  ];
  view.sheet = { period, items, now: reports[0].now, timeZone: reports[0].time_zone };
  view.today = reports[0].now.slice(0, 10);
}

/** @param {Period} period */
async function fetchReports({ first, days }) {
  const { calendars, time_zone } = view.asked;
  const listed = { start_date: first, days, calendars, time_zone, limit: 1000 };
  const pages = [await callTool("list_events", listed)];
  for (let cursor = pages[0].next_cursor; cursor && pages.length * listed.limit < MAX_EVENTS; ) {
    const next = await callTool("list_events", { ...listed, cursor });
    pages.push(next);
    cursor = next.next_cursor;
  }
  if (view.showsSlots) pages.push(await callTool("find_free_time", { ...view.asked, start_date: first, days }));
  return pages;
}

/** @param {Period} period */
async function go(period) {
  if (!host.capabilities.serverTools) return;
  view.period = period;
  page.ariaBusy = "true";
  const outcome = await fetchReports(period).catch((/** @type {Error} */ error) => error);
  // The user has moved on meanwhile.
  if (view.period !== period) return;
  if (outcome instanceof Error) Object.assign(view, { sheet: undefined, problems: [outcome] });
  else take(period, outcome);
  page.ariaBusy = "false";
  draw();
}

/** @param {1 | -1} direction */
function turn(direction) {
  if (view.period) go(neighbour(view.period, direction));
}

/** Stays on today if that is in sight. @param {Mode} mode */
function switchTo(mode) {
  if (!view.period) return;
  const offset = daysBetween(view.period.first, view.today);
  go(periodAround(mode, offset >= 0 && offset < view.period.days ? view.today : view.period.first));
}

function goToToday() {
  if (view.period) go(periodAround(view.period.mode, view.today));
}

/** @param {Period} period */
function header({ mode, first, days }) {
  const isWholeMonth = mode === "month" && first.endsWith("01") && periodAround(mode, first).days === days;
  const title = isWholeMonth
    ? formatter({ year: "numeric", month: "long" }).format(wall(first))
    : formatter({ dateStyle: days === 1 ? "full" : "medium" }).formatRange(wall(first), wall(addDays(first, days - 1)));
  const heading = element("h1", "", title, element("small", "", view.sheet?.timeZone));
  if (!host.capabilities.serverTools) return element("header", "", heading);
  const previous = button("control", "previous", () => turn(-1), "‹");
  const next = button("control", "next", () => turn(1), "›");
  [previous.ariaLabel, next.ariaLabel] = [word("previous"), word("next")];
  const modes = MODES.map((each) => {
    const made = button("control", each, () => switchTo(each), modeWord(each));
    made.ariaPressed = String(each === mode);
    return made;
  });
  const steps = element("nav", "", previous, button("control", "today", goToToday, todayWord()), next);
  return element("header", "", heading, steps, element("nav", "", ...modes));
}

function draw() {
  const { sheet, period, problems } = view;
  const focused = page.querySelector(":focus")?.getAttribute("data-key");
  const shown = sheet?.period ?? period;
  const wide = shown?.mode === "month" ? monthGrid : hourGrid;
  const layout = narrow.matches && shown?.mode !== "day" ? dayList : wide;
  page.replaceChildren(...(shown ? [header(shown)] : []), ...problems.map(notice), ...(sheet ? [layout(sheet)] : []));
  const buttons = [...page.querySelectorAll("button")];
  if (focused) (buttons.find((each) => each.dataset.key === focused) ?? buttons[0])?.focus({ preventScroll: true });
}

async function fetchColors() {
  for (const { name, account, color } of (await callTool("list_calendars", {})).calendars ?? []) {
    if (color) colors.set(name, color).set(`${account}/${name}`, color);
  }
}

/** @param {ToolResult} result */
function begin(result) {
  try {
    const report = reportOf(result);
    view.showsSlots = report.slots !== undefined;
    const days = Number(view.asked.days) || (view.showsSlots ? 7 : 1);
    const [year, month, day] = String(view.asked.start_date ?? report.now).match(/\d+/g) ?? [];
    const first = `${year}-${month?.padStart(2, "0")}-${day?.padStart(2, "0")}`;
    view.period = { mode: days === 1 ? "day" : days <= 7 ? "week" : "month", first, days };
    take(view.period, [report]);
    // Without its colours a calendar still has one of the spare ones.
    if (host.capabilities.serverTools) fetchColors().then(draw, console.warn);
    if (report.total !== report.events?.length || view.showsSlots) go(view.period);
  } catch (error) {
    view.problems = [error];
  }
  draw();
}

/** @param {{theme?: string, locale?: string, styles?: {variables?: Record<string, string>}}} context */
function adopt({ theme, locale: wanted, styles }) {
  const root = document.documentElement;
  if (theme) root.style.colorScheme = theme;
  for (const [name, value] of Object.entries(styles?.variables ?? {})) root.style.setProperty(name, value ?? "");
  try {
    if (wanted) locale = new Intl.Locale(wanted.replace("_", "-")).toString();
  } catch (error) {
    console.warn(error);
  }
  root.lang = locale;
  root.dir = ["Arab", "Hebr"].includes(new Intl.Locale(locale).maximize().script ?? "") ? "rtl" : "ltr";
  draw();
}

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || document.querySelector("dialog")) return;
  const forward = document.dir === "rtl" ? -1 : 1;
  const mode = MODES.find((each) => each[0] === event.key);
  if (event.key === "ArrowRight") turn(forward);
  else if (event.key === "ArrowLeft") turn(forward > 0 ? -1 : 1);
  else if (event.key === "t") goToToday();
  else if (mode) switchTo(mode);
});
narrow.addEventListener("change", draw);

host.listeners
  .set("ui/notifications/tool-input", (params) => Object.assign(view.asked, params.arguments))
  .set("ui/notifications/tool-result", begin)
  .set("ui/notifications/host-context-changed", adopt);

request("ui/initialize", {
  protocolVersion: "2026-01-26",
  appInfo: { name: "calendar-view", version: "1" },
  appCapabilities: {},
}).then(({ hostCapabilities, hostContext }) => {
  host.capabilities = hostCapabilities;
  adopt(hostContext);
  send({ method: "ui/notifications/initialized" });
  new ResizeObserver(() => {
    send({
      method: "ui/notifications/size-changed",
      params: { height: Math.ceil(page.getBoundingClientRect().height) },
    });
  }).observe(page);
});
