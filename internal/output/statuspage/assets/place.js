// @ts-check
// Keeps the user's place through updates: the focus, the selection, the scroll and the open sections.
// A place holds until the user moves. So what leaves the page for a while, as an object's fields do
// while driftd or the API server restarts, comes back as it was.

const focusable = "a[href], summary, button, [tabindex]";

/** Goes back to the place, as far as the page now allows. */
let restore = () => {};
/** @type {unknown[]} The position after the last update. If it has changed since, the user has moved. */
let lastPosition = [];

const detailPane = () => document.querySelector(".detail");
const openSections = () => [...document.querySelectorAll("details[open]")];
const position = () => [location.href, document.activeElement, scrollY, detailPane()?.scrollTop, openSections().length];

/**
 * @param {() => void} update changes the page
 * @param {boolean} sameView is false if the user has asked for another view, in which only the focus is kept
 * @returns {void}
 */
export function keepPlace(update, sameView) {
  if (!sameView || position().some((part, i) => part !== lastPosition[i])) {
    const steps = sameView ? [saveOpenSections(), saveFocus(), saveScroll()] : [saveFocus()];
    restore = () => steps.forEach((step) => step());
  }
  const restoreSelection = saveSelection();
  update();
  restore();
  restoreSelection();
  lastPosition = sameView ? position() : [];
}

/**
 * @param {Element} element
 * @returns {() => Element | null | undefined} finds the element, or the one that an update has made in its stead
 */
function track(element) {
  const { id } = element.closest("[id]") ?? element;
  const sameTag = () => [...(document.getElementById(id)?.querySelectorAll(element.tagName) ?? [])];
  const index = sameTag().indexOf(element);
  return () => (element.isConnected ? element : element.id ? document.getElementById(id) : sameTag()[index]);
}

/** @returns {() => void} */
function saveOpenSections() {
  const sections = openSections().map((old) => ({ old, find: track(old) }));
  return () => sections.forEach(({ old, find }) => old.isConnected || find()?.setAttribute("open", ""));
}

/**
 * If the focused element is gone, the nearest one that is left gets the focus.
 * @returns {() => void}
 */
function saveFocus() {
  const focused = document.activeElement;
  if (!focused || focused === document.body) return () => {};
  const find = track(focused);
  /** @type {Element[]} */
  let nearest = [];
  for (let scope = focused.parentElement; scope; scope = scope.parentElement) {
    const all = [...scope.querySelectorAll(focusable)];
    const index = Math.max(all.indexOf(focused), 0);
    nearest = nearest.concat(all.slice(0, index).reverse(), all.slice(index), scope.matches(focusable) ? scope : []);
  }
  return () => {
    for (const candidate of [find(), ...nearest]) {
      if (candidate instanceof HTMLElement) candidate.focus({ preventScroll: true });
      if (candidate === document.activeElement) return;
    }
  };
}

/**
 * On a wide screen the details scroll by themselves, and on a narrow one with the page.
 * @returns {() => void}
 */
function saveScroll() {
  const page = document.documentElement;
  const pane = detailPane();
  const [rows, parts] = [".objects tbody tr", ".detail > [id]"];
  if (!pane || getComputedStyle(pane).position !== "sticky") return saveOffsets(page, `${rows}, ${parts}`);
  const steps = [saveOffsets(page, rows), saveOffsets(pane, parts)];
  return () => steps.forEach((step) => step());
}

/**
 * Of the elements on the screen, this holds still the one that moves least. A browser
 * would hold the topmost, and so follow a row to wherever its new state sorts it.
 * @param {Element} scroller
 * @param {string} selector matches elements that have ids
 * @returns {() => void}
 */
function saveOffsets(scroller, selector) {
  if (scroller.scrollTop === 0) return () => {};
  const origin = () => (scroller === document.documentElement ? 0 : scroller.getBoundingClientRect().top);
  const offsetOf = (/** @type {Element} */ element) => element.getBoundingClientRect().top - origin();
  const onScreen = [...scroller.querySelectorAll(selector)]
    .map((element) => ({ id: element.id, offset: offsetOf(element), height: element.getBoundingClientRect().height }))
    .filter(({ offset, height }) => offset + height > 0 && offset < scroller.clientHeight);
  return () => {
    const shifts = onScreen.flatMap(({ id, offset }) => {
      const element = document.getElementById(id);
      return element ? offsetOf(element) - offset : [];
    });
    const [least = 0] = shifts.sort((a, b) => Math.abs(a) - Math.abs(b));
    if (Math.abs(least) >= 1) scroller.scrollBy(0, least);
  };
}

/**
 * A node that moves loses the selection.
 * @returns {() => void}
 */
function saveSelection() {
  const selection = getSelection();
  if (!selection?.anchorNode || !selection.focusNode || selection.isCollapsed) return () => {};
  const { anchorNode, anchorOffset, focusNode, focusOffset } = selection;
  const texts = [anchorNode.textContent, focusNode.textContent];
  return () => {
    const isIntact = [anchorNode, focusNode].every((node, i) => node.isConnected && node.textContent === texts[i]);
    if (isIntact && selection.isCollapsed) selection.setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
  };
}
