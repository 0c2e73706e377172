// @ts-check
// Makes a part of the page equal to a newer copy of it, and touches only the nodes
// that differ. The rest keep their focus, selection, scroll position and open state,
// so no update ever has to wait for the user.

/**
 * @param {Node} node
 * @param {Node} fresh gives up the children that node lacks
 * @returns {void}
 */
export function patch(node, fresh) {
  if (node instanceof Element && fresh instanceof Element) {
    patchAttributes(node, fresh);
    patchChildren(node, fresh);
  } else if (node.nodeValue !== fresh.nodeValue) {
    node.nodeValue = fresh.nodeValue;
  }
}

/**
 * @param {Element} element
 * @param {Element} fresh
 * @returns {void}
 */
function patchAttributes(element, fresh) {
  for (const name of element.getAttributeNames()) {
    // Only the user opens a <details>.
    if (!fresh.hasAttribute(name) && name !== "open") element.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
}

/**
 * @param {Element} parent
 * @param {Element} fresh
 * @returns {void}
 */
function patchChildren(parent, fresh) {
  /** @type {Map<string, ChildNode[]>} */
  const unused = new Map();
  for (const child of [...parent.childNodes].reverse()) {
    const key = keyOf(child);
    if (!unused.get(key)?.push(child)) unused.set(key, [child]);
  }
  const children = [...fresh.childNodes].map((freshChild) => {
    const child = unused.get(keyOf(freshChild))?.pop();
    if (child) patch(child, freshChild);
    return child ?? freshChild;
  });
  for (const child of [...unused.values()].flat()) child.remove();

  // A node that moves loses the focus, so the others move around the one that has it.
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next || child.contains(document.activeElement)) next = child.nextSibling;
    else parent.insertBefore(child, next);
  }
}

/**
 * Siblings with the same key are matched in order. A text goes with the element before it.
 * @param {Node | null} node
 * @returns {string}
 */
function keyOf(node) {
  if (node instanceof HTMLOptionElement) return `option ${node.value}`;
  if (node instanceof Element) return `${node.tagName} ${node.id || node.className}`;
  return node instanceof CharacterData ? `after ${keyOf(node.previousElementSibling)}` : "";
}
