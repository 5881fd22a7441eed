// The fields of forms. A host's sandbox may forbid real forms, so Enter and the checks are done here.

import { h } from "../base/dom.js";
import { control } from "./controls.js";

/**
 * @import { Child } from "../base/dom.js"
 * @import { Word } from "../words/words.js"
 */

/** @param {Event} event */
function fieldOf(event) {
  return /** @type {HTMLInputElement} */ (event.target);
}

/** @param {string} type @param {string} value @param {(value: string) => void} change @param {Record<string, any>} [props] */
export function input(type, value, change, props) {
  const oninput = (/** @type {Event} */ event) => change(fieldOf(event).value);
  return type === "textarea"
    ? h("textarea", { value, oninput, rows: 3, ...props })
    : h("input", { type, value, oninput, ...props });
}

/** @param {string[][]} options Each a value and its label. @param {string} value @param {(value: any) => void} change @param {Record<string, any>} [props] */
export function select(options, value, change, props) {
  const onchange = (/** @type {Event} */ event) => change(fieldOf(event).value);
  return h(
    "select",
    { value, onchange, ...props },
    options.map(([own, label]) => h("option", { key: `option ${own}`, value: own }, label)),
  );
}

/** @param {Child} label @param {boolean} checked @param {(checked: boolean) => void} change @param {Record<string, any>} [props] */
export function check(label, checked, change, props) {
  const onchange = (/** @type {Event} */ event) => change(fieldOf(event).checked);
  return h("label.check", {}, h("input", { type: "checkbox", checked, onchange, ...props }), label);
}

/** The label names the first field, and any others name themselves. @param {string} label @param {...(Child | Child[])} fields */
export function row(label, ...fields) {
  const [first, ...rest] = fields.flat();
  const named =
    typeof first === "object" && first ? { ...first, props: { "aria-label": label, ...first.props } } : first;
  return h("div.field", { key: `field ${label}` }, h("span", {}, label), h("div", {}, named, rest));
}

/** @param {string} label @param {...(Child | Child[])} fields */
export function group(label, ...fields) {
  return h(
    "div.field",
    { key: `field ${label}`, role: label ? "group" : undefined, "aria-label": label || undefined },
    h("span", {}, label),
    h("div", {}, ...fields),
  );
}

/** @param {{label: Word, run: () => void, isBusy?: boolean, key?: string, above?: Child[], beside?: Child[]}} submit
 * @param {...(Child | Child[])} fields */
export function form({ label, run, isBusy, key = label, above = [], beside = [] }, ...fields) {
  const submit = (/** @type {Element} */ within) => {
    const all = [...(within.closest(".form")?.querySelectorAll("input, select") ?? [])];
    if (!isBusy && all.every((field) => /** @type {HTMLInputElement} */ (field).reportValidity())) run();
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    // While an input method is composing, Enter confirms the text and must not submit.
    if (
      event.key !== "Enter" ||
      event.isComposing ||
      !(event.target instanceof HTMLInputElement) ||
      event.target.type === "file"
    )
      return;
    event.preventDefault();
    submit(event.target);
  };
  const actions = h(
    "div.actions",
    {},
    control(label, submit, { class: "primary", key, "aria-disabled": isBusy }),
    beside,
  );
  return h("div.form", { onkeydown }, h("div.fields", { inert: Boolean(isBusy) }, ...fields), above, actions);
}

/** @template T @param {T[]} all @param {T} one @param {boolean} isAmong */
export function toggled(all, one, isAmong) {
  return [...all.filter((other) => other !== one), ...(isAmong ? [one] : [])];
}
