// Elements are only ever made here, and strings only ever become text nodes: nothing is parsed as markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat().filter(Boolean));
  return element;
}

/** Makes an HTML element. Children that are false, null or empty are left out. */
export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

/** Makes an SVG element. */
export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Gives parent these children by changing only what differs, so that selected text and animations survive. */
export function show(parent, children) {
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
  for (const [i, next] of children.entries()) {
    const old = parent.childNodes[i];
    if (!old) parent.append(next);
    else if (old.nodeName !== next.nodeName) old.replaceWith(next);
    else if (old instanceof Element) update(old, next);
    else if (old.data !== next.data) old.data = next.data;
  }
}

function update(old, next) {
  for (const name of old.getAttributeNames()) if (!next.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of next.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  show(old, [...next.childNodes]);
}
