// What the person changes from the view. It goes through the same tools and gates as what the model does.

import { lastDayOf } from "../base/dates.js";
import { callTool, canCall, host, resultOf, tellModel, textOf, troubleIn, troubleOf } from "../base/host.js";
import { asShown, calendarOf, sketched } from "../base/items.js";
import { state, update } from "../base/state.js";
import { fetchCalendars, goToDay, reload, whereabouts } from "./loading.js";
import { openPanel } from "./panels.js";

/**
 * @import { Account } from "../server.js"
 * @import { ToolResult } from "../base/host.js"
 * @import { Item } from "../base/items.js"
 * @import { Call, Card } from "../base/state.js"
 */

const STEADY_MS = 500;
const RETRY_PAUSES_MS = [200, 1000];

let [lastKey, steadying] = [0, 0];

/** @param {Card[]} cards */
export function setCards(cards) {
  clearTimeout(steadying);
  steadying = setTimeout(() => update({ areCardsSteady: true }), STEADY_MS);
  update({ cards, areCardsSteady: false });
}

/** @param {Omit<Card, "key">} card */
export function newCard(card) {
  return { ...card, key: `card ${++lastKey}` };
}

/** @param {string} key */
function cardAt(key) {
  return state.cards.find((card) => card.key === key);
}

/** @param {string} key @param {Partial<Card>} change */
export function amend(key, change) {
  const cards = state.cards.map((card) => (card.key === key ? { ...card, ...change } : card));
  if (change.phase) setCards(cards);
  else update({ cards });
}

/** @param {string} key */
export function dropCard(key) {
  if (cardAt(key)?.isInForm) update({ focus: "save" });
  setCards(state.cards.filter((card) => card.key !== key));
}

export function canApprove() {
  return canCall() && Boolean(host.key);
}

/** @param {{approval?: string, seal?: string, approve?: boolean}} given @returns {Promise<Account[]>} */
export async function callApprovals(given) {
  const key = host.isAbsent ? undefined : host.key;
  return (await callTool("view_approvals", { ...given, key })).waiting ?? [];
}

/** The server makes each attempt once, so asking again after a lost reply only fetches its outcome. A host may have
 * failed the call on purpose, so there only the person asks again. @param {Call} call */
async function deliver({ tool, given, attempt, asShown: as_shown }) {
  const once = () => resultOf(tool, { ...given, view: { attempt, as_shown } });
  let outcome = once();
  for (const pause of host.isAbsent ? RETRY_PAUSES_MS : []) {
    outcome = outcome.catch(() => new Promise((resolve) => setTimeout(resolve, pause)).then(once));
  }
  return outcome;
}

/** Runs a step of a card. Its buttons wait meanwhile. @param {string} key @param {() => Promise<void>} step */
async function busyWith(key, step) {
  if (cardAt(key)?.isBusy) return;
  amend(key, { isBusy: true, trouble: undefined });
  await step().catch((error) => {
    const [trouble, phase] = [troubleOf(error), cardAt(key)?.phase];
    if (phase === "waiting" && trouble.kind === "notFound") amend(key, { phase: "answered" });
    else amend(key, { trouble, phase: phase === "waiting" ? phase : "failed" });
  });
  amend(key, { isBusy: false });
}

/** @param {Account | undefined} account */
function effectsIn(account) {
  const rows = account?.changes?.map(({ before, after, changed, occurrences }) =>
    JSON.stringify([before, after, changed, occurrences]),
  );
  return JSON.stringify([rows?.sort(), account?.count, account?.mail, account?.losses]);
}

/** @param {ToolResult} result @returns {Partial<Card>} */
function told(result) {
  const [account, { warnings, remarks }] = [result._meta?.["calendar/view"], result.structuredContent ?? {}];
  return { account, warnings, remarks, text: account ? undefined : textOf(result) };
}

/** Shows what the call would do, and asks. @param {string} key @param {Call} call @param {"always" | "ifMany"} when */
async function ask(key, call, when) {
  const result = await deliver({ ...call, attempt: undefined, given: { ...call.given, preview: true } });
  if (result.isError) return fail(key, result);
  const { count = 0, mail, losses, changes = [] } = told(result).account ?? {};
  const isSmall = count <= 1 && !mail && !losses && changes.every((row) => !row.occurrences);
  if (count === 0 && !mail) amend(key, { ...told(result), phase: "told" });
  else if (when === "ifMany" && isSmall) await perform(key, call);
  else {
    amend(key, { ...told(result), phase: "asking", call });
    update({ focus: key });
  }
}

/** @param {string} key @param {ToolResult} result */
async function fail(key, result) {
  amend(key, {
    phase: "failed",
    trouble: troubleIn(result),
    account: undefined,
    call: undefined,
    warnings: [],
    remarks: [],
  });
  if (!cardAt(key)?.isInForm) update({ focus: key });
  await reload();
}

/** @param {string} key @param {Call} call @param {Account} [agreed] What the person has just said yes to. */
async function perform(key, call, agreed) {
  const sent = { ...call, attempt: call.attempt ?? crypto.getRandomValues(new Uint32Array(4)).join("-") };
  amend(key, { phase: "saving", call: sent });
  const result = await deliver(sent).catch((error) => {
    reload();
    throw error;
  });
  await present(key, { ...call, attempt: undefined }, result, agreed);
  if (result.isError) return;
  tellModel(`${call.tool}: ${textOf(result)}`);
  call.onSaved?.();
  const wasInForm = cardAt(key)?.isInForm;
  amend(key, { isInForm: false, isBusy: false });
  if (wasInForm) update({ panel: undefined });
  if (wasInForm || document.activeElement?.matches("body, .card, .card *")) update({ focus: key });
  if (cardAt(key)?.account?.changes?.some(({ subject }) => subject === "calendar")) fetchCalendars();
  await reload();
  if (call.reveals) await reveal(key);
}

/** Goes to what a card's change has saved, unless the person is already at something else. @param {string} key */
async function reveal(key) {
  const { id, after } = cardAt(key)?.account?.changes?.find((row) => row.after && row.id) ?? {};
  const isIdle = () =>
    !state.panel && !state.drag && !state.heading && document.activeElement?.matches("body, .card, .content, .chip");
  if (!after || !isIdle()) return;
  const item = sketched(after);
  update({ fresh: id, hidden: state.hidden.filter((label) => label !== calendarOf(item)?.label) });
  if (whereabouts()?.screen === "days" && item.firstDay && !isAmongTheDays(item)) await goToDay(item.firstDay);
  if (isIdle()) update({ focus: id });
}

/** @param {Item} item */
function isAmongTheDays({ firstDay, lastDay }) {
  const period = whereabouts()?.period;
  return period !== undefined && lastDay >= period.first && firstDay <= lastDayOf(period);
}

/** Turns a card into what `result` calls for.
 * @param {string} key @param {Call} call @param {ToolResult} result @param {Account} [agreed] */
async function present(key, call, result, agreed) {
  const needs = result._meta?.["calendar/needs"];
  if (needs?.approval && canApprove()) {
    const [{ approval, seal }, again] = [needs, { ...call, tool: needs.tool ?? call.tool }];
    const [account] = await callApprovals({ approval, seal }).catch((error) => {
      if (troubleOf(error).kind !== "notFound") throw error;
      return [];
    });
    amend(key, { phase: account ? "waiting" : "answered", call: again, seal, account, warnings: [], remarks: [] });
    if (agreed && effectsIn(agreed) === effectsIn(account)) await grant(key);
    else if (cardAt(key)?.isOwn) update({ focus: key });
  } else if (needs && !needs.forbidden && !needs.approval && cardAt(key)?.isOwn) await ask(key, call, "always");
  else if (result.isError) await fail(key, result);
  else amend(key, { ...told(result), phase: "told", call: undefined });
}

/** Without a call, as when another client asked, this only grants the write, and that client has to repeat it.
 * @param {string} key */
async function grant(key) {
  const { account, seal, call } = cardAt(key) ?? {};
  await callApprovals({ approval: account?.approval, seal, approve: true });
  if (call) await perform(key, call);
  else amend(key, { phase: "approved" });
}

/** @param {Card} card */
export function goAhead({ key, phase, call, account }) {
  if (phase === "waiting" || !call) return busyWith(key, () => grant(key));
  // A reply is itself the mail that was asked for.
  const notify = (account?.mail && call.tool !== "respond_to_event") || undefined;
  const given = { ...call.given, notify, allow_loss: account?.losses ? true : undefined };
  return busyWith(key, () => perform(key, { ...call, given }, account));
}

/** @param {Card} card */
export function refuse({ key, phase, account, seal, call, isOwn }) {
  if (phase !== "waiting") return dropCard(key);
  return busyWith(key, async () => {
    await callApprovals({ approval: account?.approval, seal, approve: false });
    if (isOwn) return dropCard(key);
    amend(key, { phase: "rejected" });
    tellModel(`The user declined the ${call?.tool} call that was waiting. Nothing was written. Do not repeat it.`);
  });
}

/** @param {Card} card */
export function tryAgain({ key, call }) {
  if (call) busyWith(key, () => perform(key, call));
}

/** @param {Card} card */
export function undo({ key, account }) {
  amend(key, { isOwn: true });
  busyWith(key, () => ask(key, { tool: "undo", given: { change: account?.change }, reveals: true }, "ifMany"));
}

/** Starts a write, on a card that takes the place of those that are finished. @param {Call} call @param {string} [draft] */
export async function act(call, draft) {
  const isInForm = draft !== undefined;
  const card = newCard({ phase: "saving", isOwn: true, isInForm, draft });
  const isOpen = (/** @type {Card} */ other) =>
    other.isInline || other.isBusy || other.phase === "waiting" || (other.call?.attempt && !other.isInForm);
  setCards([...state.cards.filter(isOpen), card]);
  if (!isInForm && state.panel) update({ panel: undefined, focus: state.panel.opener.key });
  await busyWith(card.key, () => (call.asksFirst ? ask(card.key, call, call.asksFirst) : perform(card.key, call)));
  return cardAt(card.key);
}

/** The result that the host has opened the view for. @param {ToolResult} result */
export async function showResult(result) {
  const card = newCard({ phase: "saving", isInline: true });
  setCards([card]);
  await busyWith(card.key, () => present(card.key, { tool: "", given: state.asked }, result));
  return cardAt(card.key);
}

/** Asks first which occurrences are meant, if the event repeats. @param {Item} item @param {Element} pressed @param {Call} call */
export function actOn(item, pressed, call) {
  const run = (/** @type {string | undefined} */ scope) =>
    act({ ...call, given: { id: item.id, scope, ...call.given }, asShown: asShown(item) });
  if (!item.repeats) run(undefined);
  else
    openPanel(pressed, {
      kind: "scope",
      item,
      run,
      scopes: call.tool === "respond_to_event" ? ["this", "all"] : ["this", "following", "all"],
    });
}

/** @param {Item} item @param {Element} pressed */
export function remove(item, pressed) {
  if (item.kind === "event") actOn(item, pressed, { tool: "delete_event", given: {}, asksFirst: "ifMany" });
  else
    act({
      tool: "change_tasks",
      given: { changes: [{ id: item.id, delete: true }] },
      asShown: asShown(item),
      asksFirst: "ifMany",
      onSaved: () => setTicked(item, false),
    });
}

/** @param {Item} task @param {boolean} isTicked */
function setTicked({ id = "" }, isTicked) {
  update({ ticked: [...state.ticked.filter((other) => other !== id), ...(isTicked ? [id] : [])] });
}

/** @param {Item} task */
export function tick(task) {
  if (state.cards.some(({ isBusy, call }) => isBusy && call?.asShown?.item === task.given)) return;
  const given = { changes: [{ id: task.id, done: !task.done }] };
  act({ tool: "change_tasks", given, asShown: asShown(task), onSaved: () => setTicked(task, !task.done) });
}
