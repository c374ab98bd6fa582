// Making elements and addresses. A string always becomes a text node, never markup.
"use strict";

/** `el("a.pill", {href}, ...children)`. The attributes are optional; `on...` adds a listener. */
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value === true) element.setAttribute(key, "");
    else if (value !== false) element.setAttribute(key, value);
  }
  return fill(element, children);
}

/** Replaces an element's children. Lists are flattened, and what is empty or false is left out. */
function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child) element.append(child);
  }
  return element;
}

function address(view, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return `#/${view}${query.size ? "?" : ""}${String(query).replaceAll("%2F", "/")}`;
}

/** Keeps what was typed or chosen in the address, without a step for the back button. */
function remember(view, parameters) {
  history.replaceState(null, "", address(view, parameters));
}

/** For the back button: how far the view was scrolled, and its lists extended. */
function keepInHistory(change) {
  history.replaceState({ ...history.state, ...change }, "");
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function largestFirst(items, sizeOf) {
  return [...items].sort((one, other) => sizeOf(other) - sizeOf(one));
}
