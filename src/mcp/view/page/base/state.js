// The one state, from which the whole page is drawn.

/**
 * @import { Account, Calendar, Coverage, History, Outage, Settings, Totals } from "../server.js"
 * @import { Period } from "./dates.js"
 * @import { Trouble } from "./host.js"
 * @import { Item } from "./items.js"
 * @import { Draft } from "../actions/drafts.js"
 *
 * @typedef {"days" | "tasks" | "search" | "totals" | "history" | "settings"} Screen
 * @typedef {object} Place Where the person is.
 * @property {Screen} screen
 * @property {Period} period
 * @property {string} anchor The day that paging and switching keep in sight.
 * @property {string} [query]
 * @property {number} [limit] Of the history.
 *
 * @typedef {object} Sheet What is known of some days.
 * @property {string} first
 * @property {number} days
 * @property {Item[]} items
 * @property {string} completeBefore The events of later days are missing in part or in full.
 * @property {Coverage} [coverage] Present where free time is the question.
 *
 * @typedef {object} Call A write.
 * @property {string} tool
 * @property {object} given
 * @property {{item: object, is_in_full: boolean}} [asShown]
 * @property {string} [attempt] Present once it has been sent, and until its answer is known.
 * @property {"always" | "ifMany"} [asksFirst]
 * @property {boolean} [reveals] Whether to go to its item afterwards.
 * @property {() => void} [onSaved]
 *
 * @typedef {object} Card
 * @property {string} key
 * @property {"saving" | "asking" | "waiting" | "told" | "failed" | "approved" | "rejected" | "answered"} phase
 * @property {Call} [call]
 * @property {Account} [account]
 * @property {string[]} [warnings]
 * @property {string[]} [remarks]
 * @property {string} [text] In place of an account, from a host that drops those.
 * @property {Trouble} [trouble]
 * @property {string} [seal]
 * @property {boolean} [isOwn] Whether the person made the call, and not an assistant.
 * @property {boolean} [isInline] Whether it is the result that the view was opened for.
 * @property {boolean} [isInForm]
 * @property {string} [draft] What its form held, as JSON.
 * @property {boolean} [isBusy]
 * @property {boolean} [isExpanded]
 *
 * @typedef {{box: DOMRect, key?: string}} Opener
 * @typedef {{kind: "details", item: Item, isLoading: boolean, isGone?: boolean, trouble?: Trouble}} Details
 * @typedef {{kind: "form", item?: Item, earlier?: Item, start: Draft, draft: Draft, lastStart?: string, trouble?: Trouble}} Form
 * @typedef {{kind: "scope", item: Item, scopes: ("this" | "following" | "all")[], run: (scope: string) => void}} ScopeQuestion
 * @typedef {{kind: "more", day: string, keys: string[]} | {kind: "calendars"} | {kind: "goTo", day: string}} Small
 * @typedef {(Details | Form | ScopeQuestion | Small) & {opener: Opener}} Panel
 */

const initial = {
  /** The arguments of the call that opened the view. @type {Record<string, any>} */
  asked: {},
  /** The people whom the free slots are for. @type {string[]} */
  guests: [],
  now: "",
  timeZone: "",
  /** @type {Calendar[]} */
  calendars: [],
  /** @type {Outage[]} */
  outages: [],
  /** The labels of the calendars that the person has switched off. @type {string[]} */
  hidden: [],
  /** @type {Place | undefined} */
  place: undefined,
  /** What is being fetched. @type {{place?: Place, isQuiet?: boolean} | undefined} */
  heading: {},
  /** @type {Sheet | undefined} */
  sheet: undefined,
  /** The tasks, or what a search has found. @type {{items: Item[], more: number} | undefined} */
  list: undefined,
  /** @type {Totals | undefined} */
  totals: undefined,
  /** @type {History | undefined} */
  history: undefined,
  /** @type {Settings | undefined} */
  settings: undefined,
  /** What has been typed outside a panel, by field. @type {Record<string, any>} */
  typed: {},
  /** The setting that is being saved, or that failed. @type {{section: string, trouble?: Trouble, isSaved?: boolean, asksTerminal?: boolean} | undefined} */
  setting: undefined,
  /** @type {string[]} */
  warnings: [],
  /** What the page itself has to say of the result. @type {{word: "partial" | "noSlots", particulars?: string}[]} */
  shortfalls: [],
  /** Why the last fetch failed. @type {Trouble | undefined} */
  trouble: undefined,
  /** @type {Card[]} */
  cards: [],
  /** False for a moment after the cards have moved, so that a click meant for one button does not hit another. */
  areCardsSteady: true,
  /** @type {Panel | undefined} */
  panel: undefined,
  /** @type {{item: Item, day: string, start: string, end: string} | undefined} */
  drag: undefined,
  /** The ids of tasks that were ticked here. They keep their places until the person moves on. @type {string[]} */
  ticked: [],
  /** The id of what was last saved, which is never folded away. @type {string | undefined} */
  fresh: undefined,
  /** The key of what the next drawing focuses and brings into sight. @type {string | undefined} */
  focus: undefined,
  /** Whether the next drawing scrolls to where its screen begins. */
  seeks: true,
  width: window.innerWidth,
};

/** @typedef {typeof initial} State */

/** @type {Readonly<State>} */
export const state = initial;

/** @type {(() => void)[]} */
const listeners = [];
let isDrawOwed = false;

/** `listener` runs once after any run of changes. @param {() => void} listener */
export function afterChanges(listener) {
  listeners.push(listener);
  update({});
}

/** The only way in which the state changes. @param {Partial<State>} change */
export function update(change) {
  Object.assign(initial, change);
  if (isDrawOwed) return;
  isDrawOwed = true;
  queueMicrotask(() => {
    isDrawOwed = false;
    for (const listener of listeners) listener();
  });
}
