// Pages are built from nodes and never from markup, so a post's text can only ever be text.

const SVG = "http://www.w3.org/2000/svg";

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...nodes(children));
  return node;
}

export const nodes = (children) =>
  [children].flat(Infinity).filter((child) => child !== false && child != null && child !== "");

/** `h("p.note", {title}, ...children)`. Children that are false or null are left out. */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = fill(document.createElement(tag), attributes, children);
  node.classList.add(...classes);
  return node;
}

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS(SVG, tag), attributes, children);

export function toast(message) {
  const box = document.getElementById("toast");
  box.textContent = message;
  setTimeout(() => box.textContent === message && box.replaceChildren(), 8000);
}

/** A button that waits for its action, and shows why if that fails. */
export function button(label, action, { kind = "", pressed } = {}) {
  async function onclick({ currentTarget: self }) {
    self.disabled = true;
    try {
      await action();
    } catch (error) {
      toast(error.message);
    }
    self.disabled = false;
  }
  const state = pressed === undefined ? null : String(pressed);
  return h("button", { type: "button", class: kind, "aria-pressed": state, onclick }, label);
}

export function form(action, ...children) {
  function onsubmit(event) {
    event.preventDefault();
    const values = Object.fromEntries(new FormData(event.target));
    Promise.resolve(action(values)).catch((error) => toast(error.message));
  }
  return h("form", { onsubmit }, children);
}
