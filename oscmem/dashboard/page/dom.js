// DOM helpers. They insert strings as text nodes, never as markup.

export const getElement = (id) => document.getElementById(id);
export const createOptions = (names) => names.map((name) => new Option(name));

export function createElement(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Set the text only if it differs, so that a call in every frame causes no layout. */
export function setText(element, text) {
  if (element.textContent !== String(text)) element.textContent = text;
}
