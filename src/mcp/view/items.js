// One event or free slot on the page. Text only ever enters the page through `element`, as text nodes.

/** @typedef {Entry & {firstDay: string, lastDay: string, isSlot: boolean}} Item */

const SPARE_COLORS = ["#3b82f6", "#d97706", "#8b5cf6", "#db2777", "#0891b2", "#64748b"];

/** By calendar, under its name and its qualified name. @type {Map<string, string>} */
const colors = new Map();

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {...(Node | string | false | undefined)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter((child) => child !== false && child !== undefined));
  return made;
}

/** `key` lets the focus find the button again after the page is redrawn.
 * @param {string} className @param {string} key @param {() => void} action
 * @param {...(Node | string | false | undefined)} children */
function button(className, key, action, ...children) {
  const made = element("button", className, ...children);
  made.dataset.key = key;
  made.addEventListener("click", action);
  return made;
}

/** Ending at midnight does not touch the next day.
 * @param {Entry} entry @param {boolean} isSlot @returns {Item} */
function itemOf(entry, isSlot) {
  const [firstDay, endDay] = [entry.start.slice(0, 10), entry.end.slice(0, 10)];
  const endsAtMidnight = entry.end.slice(11, 19) === "00:00:00" && endDay > firstDay;
  return { ...entry, firstDay, lastDay: endsAtMidnight ? addDays(endDay, -1) : endDay, isSlot };
}

/** @param {Item[]} items @param {string} day */
function itemsOn(items, day) {
  return items.filter((item) => item.firstDay <= day && day <= item.lastDay);
}

/** @param {Item} item */
function titleOf(item) {
  return item.isSlot ? word("free") : item.title || word("untitled");
}

/** @param {Item} item */
function colorOf({ isSlot, calendar = "" }) {
  const spare = [...calendar].reduce((sum, letter) => sum + (letter.codePointAt(0) ?? 0), 0) % SPARE_COLORS.length;
  return isSlot ? "#16a34a" : (colors.get(calendar) ?? SPARE_COLORS[spare]);
}

/** In full, with offsets where the clocks change meanwhile. @param {Item} item */
function whenOf({ start, end, all_day }) {
  if (all_day) return formatter({ dateStyle: "full" }).formatRange(wall(start), wall(end));
  const full = formatter({ dateStyle: "full", timeStyle: "short" });
  if (start.slice(19) === end.slice(19)) return full.formatRange(wall(start), wall(end));
  return [start, end].map((time) => `${full.format(wall(time))} (UTC${time.slice(19)})`).join(" – ");
}

/** The part that falls on `day`. @param {Item} item @param {string} day */
function hoursOn(item, day) {
  const [begins, ends] = [item.firstDay === day, item.lastDay === day];
  if (item.all_day || !(begins || ends)) return word("allDay");
  if (item.start === item.end) return clock(item.start);
  return `${begins ? clock(item.start) : "…"}–${ends ? clock(item.end) : "…"}`;
}

/** @param {Item} item @param {string} className @param {string} time @param {string} [place] */
function chip(item, className, time, place) {
  const marks = [className, item.isSlot && "slot", item.status, item.availability].filter(Boolean);
  const made = button(
    `chip ${marks.join(" ")}`,
    `${item.id} ${item.start}`,
    () => showDetails(item),
    element("bdi", "title", titleOf(item)),
    time !== "" && element("span", "time", time),
    place && element("bdi", "place", place),
  );
  made.style.setProperty("--tint", colorOf(item));
  const facts = [titleOf(item), whenOf(item), item.location, item.calendar, replyWord(item.status)].filter(Boolean);
  made.title = facts.join("\n");
  made.ariaLabel = facts.join(", ");
  return made;
}
