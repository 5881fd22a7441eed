// Describing the page, and making it so. Elements are kept from one drawing to the next, so that the focus, a pressed
// key and what is scrolled all survive. Text only ever enters the page here, as text nodes.

/**
 * @typedef {{tag: string, props: Record<string, any>, children: (Part | string)[]}} Part
 * @typedef {Part | string | false | null | undefined} Child
 */

/** A person can change these, so they are compared with the element and not with its last description. */
const LIVE = ["value", "checked"];

/** @type {WeakMap<Node, Part>} */
const drawn = new WeakMap();

/** `key` tells an element from its siblings, and lets the focus find it.
 * @param {string} selector A tag, then classes after dots. @param {Record<string, any>} [props]
 * @param {...(Child | Child[])} children @returns {Part} */
export function h(selector, props = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const all = [...classes, props.class].flat().filter(Boolean).join(" ");
  const present = /** @type {(Part | string)[]} */ (children.flat().filter(Boolean));
  return { tag, props: { ...props, class: all || undefined, kind: classes[0] }, children: present };
}

/** @param {Part | string | undefined} part */
function identity(part) {
  return typeof part === "object" ? `${part.tag} ${part.props.key ?? part.props.kind}` : "";
}

/** @param {HTMLElement} element @param {string} name @param {any} value @param {any} old */
function assign(element, name, value, old) {
  if (name === "style") {
    for (const property of Object.keys({ ...old, ...value }))
      element.style.setProperty(property, value?.[property] ?? "");
  } else if (name.startsWith("on")) Reflect.set(element, name, value ?? null);
  else if (value === undefined || (value === false && !name.startsWith("aria-"))) element.removeAttribute(name);
  else element.setAttribute(name, value);
}

/** @param {HTMLElement} element @param {Part} part */
export function patch(element, part) {
  const [old, { props }] = [drawn.get(element)?.props ?? {}, part];
  drawn.set(element, part);
  for (const name of Object.keys({ ...old, ...props })) {
    if (name === "kind" || LIVE.includes(name) || old[name] === props[name]) continue;
    assign(element, name === "key" ? "data-key" : name, props[name], old[name]);
  }
  patchChildren(element, part.children);
  for (const name of LIVE) {
    if (name in props && Reflect.get(element, name) !== props[name]) Reflect.set(element, name, props[name]);
  }
}

/** @param {HTMLElement} parent @param {(Part | string)[]} children */
function patchChildren(parent, children) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of parent.childNodes) {
    const name = identity(drawn.get(node));
    spare.set(name, [...(spare.get(name) ?? []), node]);
  }
  const nodes = children.map(
    (child) =>
      spare.get(identity(child))?.shift() ??
      (typeof child === "string" ? document.createTextNode("") : document.createElement(child.tag)),
  );
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const [index, node] of nodes.entries()) {
    const child = children[index];
    if (typeof child !== "string") patch(/** @type {HTMLElement} */ (node), child);
    else if (node.nodeValue !== child) node.nodeValue = child;
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @param {string | undefined} key @returns {HTMLElement | undefined} */
export function byKey(key) {
  const found = key && document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  return found instanceof HTMLElement ? found : undefined;
}
