// The Settings page. Only the page in a browser holds it.

import { h } from "../base/dom.js";
import { state } from "../base/state.js";
import { control, notice, particulars, troubleNotice } from "../parts/controls.js";
import { check, form, group, row, select } from "../parts/fields.js";
import { word } from "../words/words.js";
import { importForm } from "./importing.js";
import { preferencesForm } from "./preferences.js";
import { isSaving, progressOf, saveSetting, typedIn } from "./saving.js";
import { newSource, sourceOf } from "./sources.js";

/**
 * @import { Settings } from "../server.js"
 * @import { Child } from "../base/dom.js"
 * @import { Word } from "../words/words.js"
 */

/** From the strictest. */
const LEVELS = /** @type {const} */ ([
  ["hidden", "hidden"],
  ["busy", "onlyBusy"],
  ["read", "read"],
  ["write", "write"],
]);
const APPROVALS = /** @type {const} */ (["always", "risky", "never"]);

/** @param {Word} title @param {...(Child | Child[])} content */
function section(title, ...content) {
  return h("section", { key: `section ${title}`, "aria-label": word(title) }, h("h2", {}, word(title)), ...content);
}

/** @param {Settings} settings */
function access({ calendars = [], stray_rules = [], hides_private = false }) {
  const rank = (/** @type {string} */ level) => LEVELS.findIndex(([name]) => name === level);
  const rules = calendars.flatMap(({ name = "", access: now = "", can_be_written }) => {
    const levels = LEVELS.filter(([level]) => level !== "write" || can_be_written).map(([level, label]) => [
      level,
      word(label),
    ]);
    const change = (/** @type {string} */ level) =>
      saveSetting(`access ${name}`, { change: "access", calendar: name, level }, rank(level) > rank(now));
    return [row(name, select(levels, now, change)), progressOf(`access ${name}`)];
  });
  const strays = stray_rules.map((rule) =>
    notice(
      word("strayRule", rule),
      control("remove", () => saveSetting("access", { change: "remove_rule", rule }, true), { key: `rule ${rule}` }),
    ),
  );
  const hide = (/** @type {boolean} */ hidden) => saveSetting("access", { change: "private_events", hidden }, !hidden);
  return section(
    "access",
    strays,
    rules,
    group("", check(word("hidePrivate"), hides_private, hide)),
    progressOf("access"),
  );
}

/** @param {Settings} settings */
function mail({ allows_mail = false, approval }) {
  const change = (/** @type {Settings["approval"]} */ level) =>
    saveSetting("mail", { change: "approval", level }, APPROVALS.indexOf(level) > APPROVALS.indexOf(approval));
  return section(
    "mailAndApproval",
    row(
      word("askMe"),
      select(
        APPROVALS.map((level) => [level, word(level)]),
        approval,
        change,
      ),
    ),
    group(
      "",
      check(word("allowMail"), allows_mail, (allowed) => saveSetting("mail", { change: "mail", allowed }, allowed)),
    ),
    progressOf("mail"),
  );
}

/** @param {Settings} settings */
function mirrors({ mirrors: all = [], calendars = [] }) {
  const [{ from, to, titles }, set] = typedIn("mirror", { from: "", to: "", titles: false });
  const options = (/** @type {typeof calendars} */ some) => [["", "–"], ...some.map(({ name = "" }) => [name, name])];
  const present = all.map((mirror) =>
    h(
      "div.source",
      {},
      h(
        "p",
        {},
        `${mirror.from?.join(", ")} → ${mirror.to} `,
        control("remove", () => saveSetting("mirror", { change: "remove_mirror", to: mirror.to }, false), {
          key: `mirror ${mirror.to}`,
        }),
      ),
      particulars([mirror.trouble ?? ""], true, "pleaseNote"),
    ),
  );
  const run = () => saveSetting("mirror", { change: "add_mirror", from, to, titles }, true);
  return section(
    "mirrors",
    present,
    form(
      { label: "add", key: "add mirror", run, isBusy: isSaving(), above: [progressOf("mirror")] },
      row(
        word("from"),
        select(options(calendars.filter((each) => each.access !== "hidden")), from, set("from"), { required: true }),
      ),
      row(
        word("to"),
        select(options(calendars.filter((each) => each.can_be_written)), to, set("to"), { required: true }),
      ),
      group("", check(word("withTitles"), titles, set("titles"))),
    ),
  );
}

export function settingsScreen() {
  const { settings } = state;
  if (!settings) return undefined;
  const canWrite = state.calendars.some(({ is_writable }) => is_writable);
  return h(
    "div.settings",
    {},
    section("sources", settings.sources?.map(sourceOf)),
    section("addSource", newSource()),
    access(settings),
    mail(settings),
    section(
      "preferences",
      settings.habits && preferencesForm(settings.habits),
      settings.habits_problem && troubleNotice(settings.habits_problem, true),
    ),
    mirrors(settings),
    canWrite && section("importFile", importForm()),
  );
}
