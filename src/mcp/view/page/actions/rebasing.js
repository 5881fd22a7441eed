// A form whose item has been changed elsewhere.

import { differ, merged } from "../base/lists.js";
import { draftOf, guestsIn } from "./drafts.js";

/**
 * @import { Item } from "../base/items.js"
 * @import { Form } from "../base/state.js"
 */

/** Half of a pair from each side would make an event that neither meant. */
const TOGETHER = [
  ["startDay", "endDay"],
  ["allDay", "startTime", "endTime"],
];

/** The person's edits, on top of the item as it is now. @param {Form} form @param {Item} item @returns {Form} */
export function rebased(form, item) {
  const start = draftOf(item);
  const isEdited = (/** @type {string} */ name) => differ(Reflect.get(form.draft, name), Reflect.get(form.start, name));
  const edits = Object.entries(form.draft).filter(([name]) =>
    (TOGETHER.find((names) => names.includes(name)) ?? [name]).some(isEdited),
  );
  const draft = {
    ...start,
    ...Object.fromEntries(edits),
    guests: merged(guestsIn(form.start), guestsIn(form.draft), guestsIn(start)).join(", "),
    reminders: merged(form.start.reminders, form.draft.reminders, start.reminders),
  };
  return { ...form, item, earlier: form.item, start, draft, lastStart: `${draft.startDay}T${draft.startTime}` };
}
