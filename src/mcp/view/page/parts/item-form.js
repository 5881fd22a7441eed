// The form of an event or a task.

import { scopeIn, scopesFor } from "../actions/drafts.js";
import { changeDraft, save } from "../actions/editing.js";
import { closePanel } from "../actions/panels.js";
import { h } from "../base/dom.js";
import { writableCalendars } from "../base/items.js";
import { state } from "../base/state.js";
import { ruleText } from "../words/rules.js";
import { whenOf } from "../words/times.js";
import { word, wordOr } from "../words/words.js";
import { cardOf, failureOf } from "./cards.js";
import { control, factList, loading, troubleNotice } from "./controls.js";
import { check, form, group, input, row, select } from "./fields.js";
import { reminderFields, repeatFields } from "./repeat-fields.js";

/**
 * @import { Draft } from "../actions/drafts.js"
 * @import { Item } from "../base/items.js"
 * @import { Form } from "../base/state.js"
 * @import { Word } from "../words/words.js"
 */

const COLORS = ["red", "orange", "gold", "green", "teal", "blue", "purple", "gray"];
/** How the server ends a text that it has shortened. Saving that would lose the rest. */
const CUT = "… [cut]";

/** @param {keyof Draft} name */
function setter(name) {
  return (/** @type {unknown} */ value) => changeDraft({ [name]: value });
}

/** @param {Form} form @param {Word} label @param {"title" | "location" | "notes" | "url"} name @param {Record<string, any>} [props] */
function text({ start, draft }, label, name, props) {
  const isCut = start[name].endsWith(CUT);
  // A one-line field would drop the line breaks of what it is given.
  const type = name === "notes" || start[name].includes("\n") ? "textarea" : "text";
  return row(
    word(label),
    input(type, draft[name], setter(name), { key: name, readonly: isCut, ...props }),
    isCut && h("small", {}, word("tooLong")),
  );
}

/** @param {Form} form */
function calendarField({ draft }) {
  const options = writableCalendars(draft.kind).map(({ full_name = "", label = "" }) => [full_name, label]);
  return row(word("calendar"), select(options, draft.calendar, setter("calendar")));
}

/** @param {Form} form */
function eventFields(form) {
  const { start, draft } = form;
  /** @param {Word} label @param {"startDay" | "endDay"} day @param {"startTime" | "endTime"} time */
  const moment = (label, day, time) =>
    row(
      word(label),
      input("date", draft[day], setter(day), { required: true, max: "9999-12-31" }),
      !draft.allDay && input("time", draft[time], setter(time), { "aria-label": word(time), required: true }),
    );
  const colors = [...new Set([...COLORS, start.color])].filter(Boolean).map((color) => [color, wordOr(color)]);
  const invites = writableCalendars("event").find(({ full_name }) => full_name === draft.calendar)?.invites;
  const availability = draft.availability || (draft.allDay ? "free" : "busy");
  return [
    group("", check(word("allDay"), draft.allDay, setter("allDay"))),
    moment("start", "startDay", "startTime"),
    moment("end", "endDay", "endTime"),
    ...repeatFields(form),
    text(form, "location", "location"),
    calendarField(form),
    row(
      word("guests"),
      input("text", draft.guests, setter("guests"), { placeholder: word("guestsHint") }),
      draft.guests && !invites && h("small", {}, word("cannotInvite")),
    ),
    reminderFields(form),
    row(word("color"), select([["", word("ownColor")], ...colors], draft.color, setter("color"))),
    row(
      word("availability"),
      select(
        [
          ["busy", word("busy")],
          ["free", word("free")],
        ],
        availability,
        setter("availability"),
      ),
      check(word("private"), draft.private, setter("private")),
    ),
  ];
}

/** @param {Form} form */
function taskFields(form) {
  const { draft } = form;
  return [
    row(
      word("due"),
      input("date", draft.startDay, setter("startDay"), { max: "9999-12-31" }),
      draft.startDay && input("time", draft.startTime, setter("startTime"), { "aria-label": word("dueTime") }),
    ),
    ...repeatFields(form),
    calendarField(form),
    row(
      word("priority"),
      select(
        [["", "–"], ...["high", "medium", "low"].map((level) => [level, wordOr(level)])],
        draft.priority,
        setter("priority"),
      ),
    ),
    row(word("estimate"), input("number", draft.estimate, setter("estimate"), { min: 1, max: 99999 })),
    reminderFields(form),
  ];
}

/** What has been changed elsewhere, which the person's own edits may cover. @param {Form} form */
function changedElsewhere({ earlier, item }) {
  if (!earlier || !item) return undefined;
  /** @type {[Word, (item: Item) => string | undefined][]} */
  const fields = [
    ["title", ({ title }) => title],
    [item.kind === "task" ? "due" : "start", (each) => whenOf(each, "short")],
    ["repeats", ({ recurrence }) => recurrence && ruleText(recurrence, state.timeZone)],
    ["location", ({ location }) => location],
    ["link", ({ url }) => url],
    ["notes", ({ notes }) => notes],
  ];
  const changed = fields.filter(([, read]) => read(earlier) !== read(item));
  return factList(
    changed.map(([label, read]) => [word(label), read(item) || "–"]),
    { class: "elsewhere", tabindex: 0 },
  );
}

/** While the save asks a question, its card stands in for the fields, which keep what was typed. @param {Form} panel */
export function formOf(panel) {
  const card = state.cards.find(({ isInForm }) => isInForm);
  if (card?.account && card.phase !== "failed") return [cardOf(card)];
  const [isBusy, scopes] = [card?.isBusy && card.phase !== "failed", scopesFor(panel)];
  const above = [
    scopes.length > 0 &&
      row(
        word("appliesTo"),
        select(
          scopes.map((scope) => [scope, word(scope)]),
          scopeIn(panel),
          setter("scope"),
        ),
      ),
    panel.trouble && troubleNotice(panel.trouble),
    ...(card ? failureOf(card) : []),
    changedElsewhere(panel),
  ];
  const beside = [control("cancel", closePanel, { "aria-disabled": isBusy }), isBusy && loading("saving")];
  return [
    form(
      { label: "save", run: save, isBusy, above, beside },
      text(panel, "title", "title", { required: !panel.item || Boolean(panel.start.title), pattern: ".*\\S.*" }),
      panel.draft.kind === "task" ? taskFields(panel) : eventFields(panel),
      text(panel, "link", "url"),
      text(panel, "notes", "notes"),
    ),
  ];
}
