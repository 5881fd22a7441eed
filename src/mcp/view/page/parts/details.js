// What a press on an event or a task opens.

import { edit } from "../actions/editing.js";
import { goToDay } from "../actions/loading.js";
import { actOn, remove } from "../actions/writes.js";
import { h } from "../base/dom.js";
import { isWritable } from "../base/items.js";
import { state, update } from "../base/state.js";
import { reminderText, ruleText } from "../words/rules.js";
import { whenOf } from "../words/times.js";
import { replyWord, word, wordOr } from "../words/words.js";
import { control, factList, loading, troubleNotice, withLinks } from "./controls.js";
import { personText } from "./effects.js";

/**
 * @import { Item } from "../base/items.js"
 * @import { Details } from "../base/state.js"
 */

const REPLIES = /** @type {const} */ ([
  ["accept", "accepted"],
  ["maybe", "tentative"],
  ["decline", "declined"],
]);

/** @param {Item} item */
function factsOf(item) {
  const isTold = [item.location, item.notes].some((text) => text?.includes(item.meeting_url ?? ""));
  return factList([
    [word("calendar"), item.calendar],
    [word("location"), withLinks(item.location)],
    [word("repeats"), item.recurrence && ruleText(item.recurrence, state.timeZone)],
    [word("priority"), item.priority && wordOr(item.priority)],
    [word("reminders"), item.reminders?.map((before) => reminderText(before, item.all_day)).join("\n")],
    [word("organizer"), item.organizer],
    [word("attendees"), item.attendees?.map(personText).join("\n")],
    [word("link"), !isTold && item.url !== item.meeting_url && withLinks(item.meeting_url)],
    [word("link"), withLinks(item.url)],
    [word("notes"), withLinks(item.notes)],
  ]);
}

/** An answer can be given again. @param {Item} item */
function replies(item) {
  const given = item.needs_reply ? undefined : (item.status ?? "accepted");
  const choices = REPLIES.map(([label, response]) =>
    control(label, (pressed) => actOn(item, pressed, { tool: "respond_to_event", given: { response } }), {
      "aria-pressed": response === given,
    }),
  );
  return h("div.actions", { key: "replies", role: "group", "aria-label": word("response") }, choices);
}

/** @param {Details} details */
export function detailsOf({ item, isLoading, isGone, trouble }) {
  const standing = item.needs_reply ? word("needsReply") : item.overdue ? word("overdue") : replyWord(item.status);
  const canChange = item.isInFull && isWritable(item) && !isGone;
  const show = async () => {
    update({ fresh: item.id });
    await goToDay(item.firstDay);
    update({ focus: item.id });
  };
  return [
    h("p", {}, [whenOf(item), standing].filter(Boolean).join(" · ")),
    factsOf(item),
    trouble && troubleNotice(trouble),
    canChange && item.can_reply && replies(item),
    h(
      "div.actions",
      {},
      canChange && [
        control("edit", (pressed) => edit(item, pressed)),
        control("delete", (pressed) => remove(item, pressed)),
      ],
      state.place?.screen === "search" && item.firstDay && control("show", show),
      isLoading && loading(),
    ),
  ];
}
