// Working hours, days off, trips and colleagues. They are saved by the model's own tool, so they can be undone.

import { act } from "../actions/writes.js";
import { addDays, formatter, wall } from "../base/dates.js";
import { h } from "../base/dom.js";
import { troubleOf } from "../base/host.js";
import { calendarsFor } from "../base/items.js";
import { merged } from "../base/lists.js";
import { state, update } from "../base/state.js";
import { control } from "../parts/controls.js";
import { check, form, group, input, row, toggled } from "../parts/fields.js";
import { A_SUNDAY } from "../words/rules.js";
import { word } from "../words/words.js";
import { loadSettings, typedIn } from "./saving.js";

/**
 * @import { Habits } from "../server.js"
 * @import { Word } from "../words/words.js"
 */

const WEEK = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/** What was typed over `base`, on top of what is stored by now. @param {Record<string, any>} edits @param {Habits} stored */
function onTopOf({ base, ...typed }, stored) {
  const each = (/** @type {[string, any]} */ [name, mine]) => {
    const [was = [], theirs = []] = [base[name], Reflect.get(stored, name)];
    if (name === "week") return [name, WEEK.map((_, day) => (mine[day] === was[day] ? theirs : mine)[day] ?? "")];
    return [name, Array.isArray(mine) ? merged(was, mine, theirs) : mine];
  };
  return Object.fromEntries(Object.entries(typed).map(each));
}

/** Only the fields that were touched are replaced. */
async function save() {
  try {
    update(await loadSettings());
  } catch (error) {
    return update({ trouble: troubleOf(error) });
  }
  const { week, ...typed } = onTopOf(state.typed.preferences ?? {}, state.settings?.habits ?? {});
  const hours = week?.map(
    (/** @type {string} */ day, /** @type {number} */ index) => `${WEEK[index]} ${day.trim() || "off"}`,
  );
  const fields = Object.entries({ ...typed, ...(hours && { hours }) });
  if (fields.length === 0) return;
  const filled = fields.filter(([, value]) => String(value) !== "");
  const clear = fields.filter((field) => !filled.includes(field)).map(([name]) => name);
  const onSaved = () => update({ typed: { ...state.typed, preferences: undefined } });
  act({
    tool: "set_preferences",
    given: { ...Object.fromEntries(filled), clear: clear.length > 0 ? clear : undefined },
    onSaved,
  });
}

/** @param {Word} label @param {Record<string, any>[]} entries @param {(entries: object[]) => void} change
 * @param {[string, Word, string, object?][]} columns Each a field, its label, its type and further properties. */
function table(label, entries, change, columns) {
  const rows = entries.map((entry, index) =>
    h(
      "div.entry",
      {},
      columns.map(([name, title, type, props]) =>
        input(
          type,
          entry[name] ?? "",
          (value) => change(entries.with(index, { ...entry, [name]: value || undefined })),
          { "aria-label": word(title), placeholder: word(title), ...props },
        ),
      ),
      control("remove", () => change(entries.toSpliced(index, 1)), { key: `remove ${label} ${index}` }),
    ),
  );
  return group(
    word(label),
    rows,
    control("add", () => change([...entries, {}]), { key: `add ${label}` }),
  );
}

/** @param {Habits} stored */
export function preferencesForm(stored) {
  const base = /** @type {Habits} */ (state.typed.preferences?.base ?? stored);
  const [habits, setTyped] = typedIn("preferences", { ...base, base });
  const set = (/** @type {keyof Habits} */ name) => (/** @type {unknown} */ value) => {
    setTyped("base")(base);
    setTyped(name)(value);
  };
  const { week = [], away = [], people = [] } = habits;
  const days = week.map((hours, index) =>
    row(
      formatter({ weekday: "long" }).format(wall(addDays(A_SUNDAY, index + 1))),
      input("text", hours, (typed) => set("week")(week.with(index, typed)), { placeholder: "–" }),
    ),
  );
  /** @param {Word} label @param {"days_off" | "not_mine"} name */
  const calendars = (label, name) =>
    group(
      word(label),
      calendarsFor("event").map(({ label: own = "" }) =>
        check(h("bdi", {}, own), Boolean(habits[name]?.includes(own)), (isOn) =>
          set(name)(toggled(habits[name] ?? [], own, isOn)),
        ),
      ),
    );
  /** @param {Word} label @param {"buffer_minutes" | "max_planned_minutes_per_day"} name */
  const minutes = (label, name) =>
    row(
      word(label),
      input("number", String(habits[name] ?? ""), (typed) => set(name)(typed && Number(typed)), { min: 0, max: 1440 }),
    );
  const [required, zone] = [{ required: true }, { list: "zones" }];
  return form(
    { label: "save", key: "save preferences", run: save },
    h("p.quiet", {}, `${word("hours")} (09:00-12:00 13:00-17:00)`),
    days,
    minutes("bufferMinutes", "buffer_minutes"),
    minutes("maxPlannedMinutesPerDay", "max_planned_minutes_per_day"),
    calendars("daysOff", "days_off"),
    calendars("notMine", "not_mine"),
    table("away", away, set("away"), [
      ["from", "start", "date", required],
      ["to", "end", "date", required],
      ["time_zone", "timeZone", "text", { ...required, ...zone }],
    ]),
    table("people", people, set("people"), [
      ["address", "address", "email", required],
      ["time_zone", "timeZone", "text", zone],
      ["hours", "hours", "text", { placeholder: "mon-fri 09:00-17:00" }],
    ]),
    h(
      "datalist",
      { id: "zones" },
      Intl.supportedValuesOf("timeZone").map((value) => h("option", { value })),
    ),
  );
}
