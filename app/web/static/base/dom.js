// Making elements. Strings only ever become text, so no data can turn into markup.

/** @typedef {Node | string | number | false | null | undefined | Child[]} Child */

function build(create, selector, parts) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  if (classes.length) element.setAttribute("class", classes.join(" "));
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (isGiven(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, parts);
}

const isGiven = (value) => value !== false && value !== null && value !== undefined;

/**
 * An HTML element, as in `h("a.quiet", {href, onclick}, "text")`. The attributes are optional.
 * @param {string} selector a tag, and classes after dots
 * @param {...(Object | Child)} parts
 * @returns {HTMLElement}
 */
export function h(selector, ...parts) {
  return build((tag) => document.createElement(tag), selector, parts);
}

/**
 * The same, for SVG.
 * @param {string} selector
 * @param {...(Object | Child)} parts
 * @returns {SVGElement}
 */
export function svg(selector, ...parts) {
  const create = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  return build(create, selector, parts);
}

/**
 * Replace an element's children. If one of them had the keyboard focus, its successor gets it.
 * @template {Element} E
 * @param {E} element
 * @param {...Child} children
 * @returns {E}
 */
export function fill(element, ...children) {
  const restoreFocus = rememberFocus(element);
  element.replaceChildren(...children.flat(Infinity).filter(isGiven));
  restoreFocus?.();
  return element;
}

function rememberFocus(parent) {
  const focused = document.activeElement;
  if (focused === parent || !parent.contains(focused)) return null;
  const nameOf = (each) => each.getAttribute("href") ?? each.ariaLabel ?? each.textContent;
  const controls = () => [...parent.querySelectorAll("a[href], button, input, select, [tabindex]")];
  const namesakes = () => controls().filter((each) => nameOf(each) === nameOf(focused));
  const [rank, position] = [namesakes().indexOf(focused), controls().indexOf(focused)];
  return () => {
    const successor = namesakes()[rank] ?? controls()[position] ?? controls().at(-1);
    (focused.isConnected ? focused : successor)?.focus({ preventScroll: true });
  };
}

/**
 * A button that ignores further presses until its work is done.
 * @param {Child} label
 * @param {() => unknown} work
 * @param {string} [classes] such as ".primary"
 * @returns {HTMLButtonElement}
 */
export function button(label, work, classes = "") {
  const element = h(`button${classes}`, { type: "button" }, label);
  element.addEventListener("click", () => whileBusy(element, work));
  return element;
}

/**
 * Do some work, unless this element is still busy with earlier work.
 * @param {Element} element
 * @param {() => unknown} work
 * @returns {Promise<void>}
 */
export async function whileBusy(element, work) {
  if (element.hasAttribute("aria-busy")) return;
  element.setAttribute("aria-busy", "true");
  try {
    await work();
  } finally {
    element.removeAttribute("aria-busy");
  }
}
