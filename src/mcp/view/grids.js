// The three layouts: hours by days, a month, and the list that stands in where those would be too narrow.

/**
 * @typedef {{period: Period, items: Item[], now: string, timeZone: string}} Sheet
 * @typedef {{item: Item, from: number, to: number, lane: number, lanes: number}} Block
 */

const HOURS_ALWAYS_SHOWN = [8, 18];
const SMALLEST_BLOCK_PX = 18;
const CHIPS_PER_MONTH_CELL = 4;

/** @param {string} time */
function minuteOf(time) {
  return Number(time.slice(11, 13)) * 60 + Number(time.slice(14, 16));
}

/** @param {Item} item */
function belongsInAllDayRow({ all_day, isSlot, start, end }) {
  return all_day || (!isSlot && wall(end).getTime() - wall(start).getTime() >= DAY_MS);
}

/** Puts each block in the first free lane. Blocks that overlap, directly or through others, share the width.
 * @param {Block[]} blocks */
function shareLanes(blocks) {
  blocks.sort((a, b) => a.from - b.from || b.to - a.to);
  /** @type {number[]} */
  let laneEnds = [];
  /** @type {{block: Block, laneEnds: number[]}[]} */
  const placed = blocks.map((block) => {
    if (laneEnds.every((end) => end <= block.from)) laneEnds = [];
    const free = laneEnds.findIndex((end) => end <= block.from);
    block.lane = free < 0 ? laneEnds.length : free;
    laneEnds[block.lane] = block.to;
    return { block, laneEnds };
  });
  for (const { block, laneEnds } of placed) block.lanes = laneEnds.length;
  return blocks;
}

/** @param {Sheet} sheet @param {string} day @param {Intl.DateTimeFormatOptions} format */
function dayHeading({ now, timeZone }, day, format) {
  const change = clockChange(day, timeZone);
  const heading = button(
    now.startsWith(day) ? "date today" : "date",
    day,
    () => go(periodAround("day", day)),
    element("span", "", formatter(format).format(wall(day))),
    change !== 0 && element("small", "", `${word("clockChange")} ${minutesText(change, { signDisplay: "always" })}`),
  );
  heading.title = formatter({ dateStyle: "full" }).format(wall(day));
  return heading;
}

/** @param {Sheet} sheet */
function allDayRow({ period: { first, days }, items }) {
  const row = element("div", "banners");
  const blocks = items.filter(belongsInAllDayRow).map((item) => {
    const [from, to] = [daysBetween(first, item.firstDay), daysBetween(first, item.lastDay) + 1];
    return { item, from: Math.max(0, from), to: Math.min(days, to), lane: 0, lanes: 1 };
  });
  for (const { item, from, to, lane } of shareLanes(blocks)) {
    const banner = chip(item, "banner", item.all_day ? "" : `${clock(item.start)}–${clock(item.end)}`);
    banner.style.gridArea = `${lane + 1} / ${from + 1} / auto / ${to + 1}`;
    row.append(banner);
  }
  return row;
}

/** @param {Sheet} sheet */
function hourGrid(sheet) {
  const days = daysFrom(sheet.period.first, sheet.period.days);
  const timed = sheet.items.filter((item) => !belongsInAllDayRow(item));
  const blocksByDay = days.map((day) =>
    itemsOn(timed, day).map((item) => {
      const from = item.firstDay === day ? minuteOf(item.start) : 0;
      // In the hour that the clocks repeat, an event can end before it starts.
      const to = item.end.startsWith(day) ? Math.max(from, minuteOf(item.end)) : DAY_MINUTES;
      return { item, from, to, lane: 0, lanes: 1 };
    }),
  );
  const [firstHour, endHour] = blocksByDay
    .flat()
    .reduce(
      ([early, late], { from, to }) => [
        Math.min(early, Math.floor(from / 60)),
        Math.max(late, Math.ceil(Math.max(to, from + 1) / 60)),
      ],
      HOURS_ALWAYS_SHOWN,
    );
  const hourPx = Math.min(48, Math.floor(720 / (endHour - firstHour)));
  const smallest = (SMALLEST_BLOCK_PX / hourPx) * 60;
  /** @param {number} minutes */
  const px = (minutes) => `${(minutes / 60) * hourPx}px`;

  const columns = blocksByDay.map((blocks, index) => {
    const column = element("div", "column");
    for (const block of blocks) {
      block.from = Math.min(block.from, endHour * 60 - smallest);
      block.to = Math.max(block.to, block.from + smallest);
    }
    // Free slots lie behind the events that do not block them.
    const slots = blocks.filter(({ item }) => item.isSlot);
    for (const { item, from, to, lane, lanes } of [
      ...slots,
      ...shareLanes(blocks.filter(({ item }) => !item.isSlot)),
    ]) {
      const size = to - from < 1.8 * smallest ? "short" : "tall";
      const block = chip(item, `block ${size}`, hoursOn(item, days[index]), item.location);
      Object.assign(block.style, {
        top: px(from - firstHour * 60),
        height: px(to - from),
        insetInlineStart: `${(100 * lane) / lanes}%`,
        width: `${100 / lanes}%`,
      });
      column.append(block);
    }
    const sinceTop = minuteOf(sheet.now) - firstHour * 60;
    if (sheet.now.startsWith(days[index]) && sinceTop >= 0 && sinceTop <= (endHour - firstHour) * 60) {
      column.appendChild(element("div", "now")).style.top = px(sinceTop);
    }
    return column;
  });
  const hours = Array.from({ length: endHour - firstHour }, (_, index) =>
    element("div", "", formatter({ hour: "numeric" }).format((firstHour + index) * 3_600_000)),
  );
  const grid = element(
    "div",
    "hours",
    element("div", ""),
    ...days.map((day) => dayHeading(sheet, day, { weekday: "short", day: "numeric" })),
    element("div", "gutter", word("allDay")),
    allDayRow(sheet),
    element("div", "gutter scale", ...hours),
    ...columns,
  );
  grid.style.setProperty("--days", String(days.length));
  grid.style.setProperty("--hour", `${hourPx}px`);
  return grid;
}

/** @param {Sheet} sheet */
function monthGrid(sheet) {
  const { first, days } = sheet.period;
  const [start, last] = [startOfWeek(first), addDays(first, days - 1)];
  const weekdays = daysFrom(start, 7).map((day) => formatter({ weekday: "short" }).format(wall(day)));
  const cells = daysFrom(start, Math.ceil((daysBetween(start, last) + 1) / 7) * 7).map((day) => {
    // These days were not asked for, and must not look free.
    if (day < first || day > last) return element("div", "cell outside");
    const items = itemsOn(sheet.items, day);
    const shown = items.slice(0, CHIPS_PER_MONTH_CELL - Number(items.length > CHIPS_PER_MONTH_CELL));
    const more = items.length - shown.length;
    return element(
      "div",
      "cell",
      dayHeading(
        sheet,
        day,
        day === first || day.endsWith("01") ? { month: "short", day: "numeric" } : { day: "numeric" },
      ),
      ...shown.map((item) => chip(item, "line", item.all_day || item.firstDay < day ? "" : clock(item.start))),
      more > 0 && button("more", `more ${day}`, () => go(periodAround("day", day)), `+${more.toLocaleString(locale)}`),
    );
  });
  return element("div", "month", ...weekdays.map((name) => element("div", "weekday", name)), ...cells);
}

/** @param {Sheet} sheet */
function dayList(sheet) {
  const sections = daysFrom(sheet.period.first, sheet.period.days).map((day) => {
    const rows = itemsOn(sheet.items, day).map((item) => chip(item, "row", hoursOn(item, day), item.location));
    const heading = dayHeading(sheet, day, { weekday: "long", month: "short", day: "numeric" });
    return element("section", "", heading, ...rows, rows.length === 0 && element("p", "quiet", word("none")));
  });
  return element("div", "list", ...sections);
}
