// @ts-check
// Keeps the page current, and follows its links without a reload. The server
// renders everything: this script builds no markup of its own.

import { patch } from "./patch.js";
import { keepPlace } from "./place.js";

const pollMs = 2000;
const outdatedMs = 5000;
const timeoutMs = 15000;
const typingMs = 150;

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const filters = /** @type {HTMLFormElement} */ (byId("filters"));
const search = /** @type {HTMLInputElement} */ (byId("search"));

/** The query that the page shows, its ETag, and when the server last confirmed it. */
let shown = { query: location.search, etag: "", at: Date.now() };
let failed = false;
let request = new AbortController();
let pollTimer = 0;
let typingTimer = 0;

/**
 * Fetches the page at the current address, and patches in what has changed.
 * @returns {Promise<boolean>} false if it failed, or a newer request took its place
 */
async function refresh() {
  clearTimeout(pollTimer);
  request.abort();
  const { signal } = (request = new AbortController());
  const query = location.search;
  document.body.classList.toggle("loading", query !== shown.query);
  try {
    const response = await fetch(pollAddress(), {
      headers: shown.etag ? { "If-None-Match": shown.etag } : {},
      signal: AbortSignal.any([signal, AbortSignal.timeout(timeoutMs)]),
    });
    if (response.status !== 304) {
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      keepPlace(() => update(page), query === shown.query);
    }
    shown = { query, etag: response.headers.get("ETag") ?? "", at: Date.now() };
    failed = false;
    document.body.classList.remove("loading");
  } catch {
    if (signal.aborted) return false;
    failed = true;
  }
  tick();
  pollTimer = window.setTimeout(() => document.hidden || refresh(), pollMs);
  return !failed;
}

/**
 * While the user stays on one view, this asks for the details that are on the screen, and not for the first row's.
 * @returns {URL}
 */
function pollAddress() {
  const address = new URL(location.href);
  const object = document.querySelector("[data-object]")?.getAttribute("data-object");
  if (object && location.search === shown.query) address.searchParams.set("shown", object);
  return address;
}

/**
 * @param {Document} page
 * @returns {void}
 */
function update(page) {
  const [about, main] = [page.getElementById("about"), page.getElementById("main")];
  if (!about || !main || !page.getElementById("counts")) throw new Error("not the status page"); // a proxy's error or login page
  document.title = page.title;
  showAges(page);
  patch(byId("about"), about);
  patch(byId("main"), main);
  showChoices();
}

/**
 * Sets each menu to what the address says. No attribute holds a user's choice, so a patch cannot.
 * @returns {void}
 */
function showChoices() {
  for (const select of filters.querySelectorAll("select")) {
    const value = new URLSearchParams(location.search).get(select.name) ?? "";
    if (select.value !== value) select.value = value;
  }
}

/**
 * Says "live" only on the strength of a recent answer, so a request that hangs shows as soon as one that fails.
 * @returns {void}
 */
function tick() {
  const outdated = failed || Date.now() - shown.at > outdatedMs;
  setText(byId("connection"), outdated ? "not updating" : "live");
  document.body.classList.toggle("outdated", outdated);
  byId("outdated").hidden = !outdated;
  byId("outdated").querySelector("time")?.setAttribute("datetime", new Date(shown.at).toISOString());
  showAges(document);
}

/**
 * @param {Document} page
 * @returns {void}
 */
function showAges(page) {
  /** @type {[string, number][]} */
  const units = [["d", 86400], ["h", 3600], ["min", 60], ["s", 1]];
  for (const time of page.querySelectorAll("time")) {
    const when = new Date(time.dateTime);
    const seconds = (Date.now() - when.getTime()) / 1000;
    const [unit, size] = units.find(([, size]) => Math.abs(seconds) >= 2 * size) ?? ["", 0];
    const span = `${Math.floor(Math.abs(seconds) / size)} ${unit}`;
    setText(time, size === 0 ? "just now" : seconds > 0 ? `${span} ago` : `${span} from now`);
    time.title = `${when.toLocaleString()} (${time.dateTime})`;
  }
}

/**
 * @param {HTMLElement} element
 * @param {string} text
 * @returns {void}
 */
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Shows the view that the address names. It goes to where the user left that view, or else to what the fragment names.
 * @returns {Promise<void>}
 */
async function followAddress() {
  clearTimeout(typingTimer);
  for (const input of filters.querySelectorAll("input")) {
    if (input.type !== "hidden") input.value = new URLSearchParams(location.search).get(input.name) ?? "";
  }
  showChoices();
  if (!(await refresh())) return;
  const left = history.state?.left;
  if (left) scrollTo(0, left.scrollY);
  const target = document.getElementById(left?.id || location.hash.slice(1));
  target?.focus();
  // The focus may bring only the middle of a tall event on to the screen.
  if (!left) target?.querySelector("time")?.scrollIntoView({ block: "nearest" });
}

/**
 * Adds a step that Back undoes. A browser restores the scroll before the earlier view is there, so this notes it.
 * @param {string} address
 * @param {string} id of the link by which the user leaves, if any
 * @param {boolean} typed
 * @returns {void}
 */
function goTo(address, id, typed) {
  history.replaceState({ ...history.state, left: { id, scrollY } }, "");
  history.pushState({ typed }, "", address);
}

/**
 * @param {HTMLAnchorElement} link
 * @returns {Promise<void>}
 */
async function follow(link) {
  const turnsPage = link.closest(".pager") !== null;
  if (link.href === location.href) history.replaceState(null, "");
  else goTo(link.href, link.id, false);
  await followAddress();
  if (turnsPage) filters.scrollIntoView({ block: "nearest" });
}

/**
 * Each choice is a step that Back undoes, and so is each spell of typing.
 * @param {boolean} typed
 * @returns {void}
 */
function applyFilters(typed) {
  clearTimeout(typingTimer);
  const query = new URLSearchParams();
  new FormData(filters).forEach((value, name) => value && query.set(name, String(value)));
  if (typed && history.state?.typed) history.replaceState({ typed }, "", `?${query}`);
  else goTo(`?${query}`, "", typed);
  refresh();
}

/**
 * @param {HTMLElement} button follows the text that it copies
 * @returns {Promise<void>}
 */
async function copy(button) {
  const text = /** @type {Element} */ (button.previousElementSibling);
  try {
    await navigator.clipboard.writeText(text.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    // Browsers offer the clipboard only on localhost and over HTTPS.
    getSelection()?.selectAllChildren(text);
    button.textContent = "Press Ctrl+C";
  }
  button.addEventListener("blur", () => setText(button, "Copy"), { once: true });
}

document.addEventListener("click", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  if (target.matches("[data-copy]")) return void copy(target);
  const row = getSelection()?.isCollapsed ? target.closest(".objects tr") : null;
  const link = target.closest("a") ?? row?.querySelector("a");
  if (!link?.getAttribute("href")?.startsWith("?") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  follow(link);
});
document.addEventListener("keydown", (event) => {
  if (event.target instanceof HTMLInputElement) return;
  if (event.key === "Escape") document.getElementById("close")?.click();
  if (event.key !== "/") return;
  event.preventDefault();
  search.focus();
});
filters.addEventListener("input", (event) => {
  if (!(event.target instanceof HTMLInputElement)) return applyFilters(false);
  clearTimeout(typingTimer);
  typingTimer = window.setTimeout(applyFilters, typingMs, true);
});
filters.addEventListener("submit", (event) => {
  event.preventDefault();
  applyFilters(true);
});
window.addEventListener("popstate", followAddress);
document.addEventListener("visibilitychange", () => document.hidden || refresh());

setInterval(tick, 1000);
tick();
refresh();
