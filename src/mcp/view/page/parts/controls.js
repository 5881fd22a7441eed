// Buttons, notices, lists of facts and links.

import { h } from "../base/dom.js";
import { host, openLink } from "../base/host.js";
import { word } from "../words/words.js";

/**
 * @import { Child } from "../base/dom.js"
 * @import { Trouble } from "../base/host.js"
 * @import { Word } from "../words/words.js"
 * @typedef {(pressed: HTMLElement, click: MouseEvent) => unknown} Action
 */

/** A web or mail address, without the punctuation of the sentence around it. */
const ADDRESS =
  /((?:https?:\/\/|\bwww\.)(?:[^\s<>"()、。，（）「」]|\([^\s<>()]*\))+(?<![.,;:!?'\]])|\b[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+)/i;

/** The second click of a double click does nothing unless `repeats` is set, since what is under the pointer may have changed.
 * @param {string} selector @param {Record<string, any>} props @param {Action} action @param {...(Child | Child[])} children */
export function button(selector, { repeats, ...props }, action, ...children) {
  const onclick = (/** @type {MouseEvent} */ click) => {
    if ((repeats || click.detail <= 1) && !props["aria-disabled"])
      action(/** @type {HTMLElement} */ (click.currentTarget), click);
  };
  return h(`button${selector}`, { type: "button", ...props, onclick }, ...children);
}

/** @param {Word} label @param {Action} action @param {Record<string, any>} [props] */
export function control(label, action, props) {
  return button(".control", { key: label, ...props }, action, word(label));
}

/** @param {() => void} action */
export function closeButton(action) {
  return button(".close", { "aria-label": word("close") }, action, "×");
}

/** @param {Word} [label] */
export function loading(label = "loading") {
  return h("span.loading", { role: "status" }, word(label));
}

/** The server's own sentences, which are in English. @param {string[]} texts @param {boolean} [isOpen] @param {Word} [label] */
export function particulars(texts, isOpen = false, label = "particulars") {
  const lines = texts.filter(Boolean).map((text) => h("p", { lang: "en" }, text));
  return lines.length > 0 && h("details", { open: isOpen }, h("summary", {}, word(label)), lines);
}

/** @param {string} text @param {...Child} more */
export function notice(text, ...more) {
  return h("div.notice", { role: "alert" }, h("p", {}, text), ...more);
}

/** Where the kind alone does not say what to correct, the particulars are open. @param {Trouble} trouble @param {boolean} [isOpen] */
export function troubleNotice(
  { kind, particulars: text = "" },
  isOpen = ["invalid", "unsupported", "refused"].includes(kind),
) {
  return notice(word(kind), particulars([text], isOpen));
}

/** @param {[string, Child | Child[]][]} facts @param {Record<string, any>} [props] */
export function factList(facts, props) {
  const present = facts.filter(([, value]) => [value].flat().some(Boolean));
  return (
    present.length > 0 &&
    h(
      "dl",
      props,
      present.flatMap(([label, value]) => [h("dt", {}, label), h("dd", {}, h("bdi", {}, value))]),
    )
  );
}

/** A link shows the very address that it opens. @param {string | undefined} text @returns {Child[]} */
export function withLinks(text = "") {
  if (!host.capabilities.openLinks) return [text];
  return text.split(ADDRESS).map((part, index) => {
    if (index % 2 === 0) return part;
    const href = /^https?:/i.test(part) ? part : /^www\./i.test(part) ? `https://${part}` : `mailto:${part}`;
    const onclick = (/** @type {MouseEvent} */ click) => {
      click.preventDefault();
      openLink(href).catch(console.warn);
    };
    return h("a", { href, rel: "noopener noreferrer", onclick }, part);
  });
}
