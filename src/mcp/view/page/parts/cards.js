// A write as a card: what the server says that it did or would do, and what the person can do about that.

import { goToDay } from "../actions/loading.js";
import { amend, dropCard, goAhead, refuse, tryAgain, undo } from "../actions/writes.js";
import { h } from "../base/dom.js";
import { canCall } from "../base/host.js";
import { sketched } from "../base/items.js";
import { state } from "../base/state.js";
import { hoursText, word } from "../words/words.js";
import { button, closeButton, control, factList, loading, particulars, troubleNotice } from "./controls.js";
import { effectRow } from "./effects.js";

/**
 * @import { Account } from "../server.js"
 * @import { Card } from "../base/state.js"
 * @import { Word } from "../words/words.js"
 */

const ROWS_AT_FIRST = 3;
/** Only these errors promise that nothing was written. */
const WITHOUT_EFFECT = ["invalid", "notFound", "unsupported", "refused", "mailIsOff", "stale"];

/** Why it failed. A write that was sent and got no answer may have been made. @param {Card} card */
export function failureOf({ trouble, call, phase }) {
  return [
    trouble && troubleNotice(trouble),
    trouble && phase === "failed" && call?.attempt && h("p", {}, word("mayBeSaved")),
  ];
}

/** @param {Card} card @returns {Word} */
function headingOf({ phase, account, trouble, isOwn }) {
  if (phase === "told") return account?.standing ?? "history";
  if (phase === "failed") return WITHOUT_EFFECT.includes(trouble?.kind ?? "") ? "unchanged" : "unconfirmed";
  return phase === "waiting" && isOwn ? "asking" : phase;
}

/** @param {Account} account */
export function countsOf({ count, removals, already_there }) {
  const counts = [
    count > 1 && word("changeCount", count),
    count > 1 && removals > 0 && word("removalCount", removals),
    already_there > 0 && `${word("alreadyThere")}: ${already_there}`,
  ];
  return counts.some(Boolean) && h("p.counts", {}, counts.filter(Boolean).join(" · "));
}

/** @param {Card} card */
function choicesOf(card) {
  const { key, phase, account, isOwn, isBusy, isInline, isInForm, call } = card;
  /** @param {Word} label @param {(card: Card) => void} run @param {boolean} [isPrimary] */
  const choice = (label, run, isPrimary) =>
    control(label, () => run(card), {
      key: `${key} ${label}`,
      class: isPrimary && "primary",
      "aria-disabled": Boolean(isBusy) || !state.areCardsSteady,
    });
  if (phase === "failed") return [call?.attempt && choice("tryAgain", tryAgain, true)];
  if (phase === "told") return [account?.standing === "saved" && account.change && canCall() && choice("undo", undo)];
  if (!account || (phase !== "asking" && phase !== "waiting")) return [];
  const day = account.changes?.map(({ before, after }) => sketched(after ?? before ?? {}).firstDay).find(Boolean);
  return [
    choice(isOwn ? "goAhead" : "approve", goAhead, true),
    choice(isOwn ? "cancel" : "reject", refuse),
    day && !isInline && !isInForm && !isOwn && choice("show", () => goToDay(day)),
  ];
}

/** Who is mailed, the counts and the buttons stand outside the part that scrolls, so that no event's text can push them away.
 * @param {Card} card */
export function cardOf(card) {
  const { key, phase, isBusy, isExpanded, warnings = [], remarks = [] } = card;
  const account = phase === "failed" ? undefined : card.account;
  const isOpen = phase === "asking" || phase === "waiting";
  const isAhead = phase !== "told" || account?.standing === "preview";
  const { changes = [], more = 0, mail, losses, unplaced = [] } = account ?? {};
  const rows = isExpanded ? changes : changes.slice(0, ROWS_AT_FIRST);
  const hasTerms = account && (isOpen || phase === "told");
  const heading = word(headingOf(card));
  const choices = choicesOf(card).filter(Boolean);
  return h(
    "section.card",
    {
      key,
      class: isOpen ? "waiting" : phase === "told" ? account?.standing : phase,
      role: "group",
      "aria-label": heading,
      tabindex: -1,
    },
    !isOpen && !isBusy && (!card.isInline || state.place) && closeButton(() => dropCard(key)),
    h("h2", {}, heading),
    account && countsOf(account),
    hasTerms &&
      factList(
        [
          [word(isAhead ? "wouldMail" : "mailed"), mail?.join(", ") ?? (isAhead && word("nobody"))],
          [word(isAhead ? "wouldLose" : "lost"), losses && h("span", { lang: "en" }, losses.join("\n"))],
        ],
        { class: "terms" },
      ),
    h(
      "div.effects",
      { tabindex: changes.length > 0 || card.text ? 0 : undefined },
      factList(
        unplaced.map(({ title, missing_minutes, reason }) => [
          word("noRoom"),
          [`${title} (${hoursText(missing_minutes)})\n`, h("small", { lang: "en" }, reason)],
        ]),
      ),
      particulars(warnings, true, "pleaseNote"),
      rows.map((row) => effectRow(row, isAhead, changes)),
      card.text && h("p", { lang: "en" }, card.text),
      particulars(remarks),
    ),
    rows.length < changes.length
      ? button(
          ".rest",
          {},
          () => amend(key, { isExpanded: true }),
          `${word("andMore", changes.length + more - rows.length)} · ${more > 0 ? word("showMore") : word("showAll", changes.length)}`,
        )
      : more > 0 && h("p.counts", {}, word("andMore", more)),
    failureOf(card),
    (choices.length > 0 || isBusy) && h("div.actions", {}, choices, isBusy && loading()),
  );
}
