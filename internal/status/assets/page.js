// @ts-check
// Keeps the page current, and follows its links without a reload. The server
// renders everything: this script builds no markup of its own.

const pollMs = 2000;
const timeoutMs = 15000;
const typingMs = 150;

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const filters = /** @type {HTMLFormElement} */ (byId("filters"));
const search = /** @type {HTMLInputElement} */ (byId("search"));

/** The server's last version of each live part, by id. */
const served = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.outerHTML]));
let etag = "";
let pollTimer = 0;
let typingTimer = 0;
let request = new AbortController();

/**
 * Fetches the page at the current address and takes in what has changed.
 * @param {boolean} asked whether the user asked for it
 * @returns {Promise<void>}
 */
async function refresh(asked) {
  clearTimeout(pollTimer);
  request.abort();
  const { signal } = (request = new AbortController());
  const started = performance.now();
  try {
    const response = await fetch(location.href, {
      headers: asked || !etag ? {} : { "If-None-Match": etag },
      signal: AbortSignal.any([signal, AbortSignal.timeout(timeoutMs)]),
    });
    if (response.status !== 304) {
      if (!response.ok) throw new Error(response.statusText);
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      etag = (update(page, asked) && response.headers.get("ETag")) || "";
    }
    showConnection(true);
  } catch {
    if (signal.aborted) return;
    showConnection(false);
  }
  showAges();
  // A large fleet takes longer to filter, so it is asked less often.
  const pause = Math.min(Math.max(pollMs, 20 * (performance.now() - started)), timeoutMs);
  pollTimer = window.setTimeout(() => document.hidden || refresh(false), pause);
}

/**
 * @param {Document} page
 * @param {boolean} asked
 * @returns {boolean} whether every part is now current
 */
function update(page, asked) {
  let current = true;
  document.title = page.title;
  for (const [id, html] of served) {
    const [part, fresh] = [byId(id), page.getElementById(id)];
    if (!fresh) throw new Error("not the status page");
    if (fresh.outerHTML === html) continue;
    if (!asked && inUse(part)) {
      current = false;
      continue;
    }
    served.set(id, fresh.outerHTML);
    const [focused, scrolled] = [document.activeElement?.id, asked ? 0 : part.scrollTop];
    for (const open of part.querySelectorAll("details[open]")) page.getElementById(open.id)?.setAttribute("open", "");
    part.replaceWith(fresh);
    fresh.scrollTop = scrolled;
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }
  return current;
}

/**
 * Says whether replacing a part would lose selected text or close a drop-down list.
 * @param {HTMLElement} part
 * @returns {boolean}
 */
function inUse(part) {
  const selection = getSelection();
  const selecting = selection !== null && !selection.isCollapsed && part.contains(selection.anchorNode);
  return selecting || part === document.activeElement;
}

/** @param {boolean} connected */
function showConnection(connected) {
  const word = connected ? "live" : "offline";
  if (byId("connection").textContent !== word) byId("connection").textContent = word;
  byId("offline").hidden = connected;
  document.body.classList.toggle("offline", !connected);
}

function showAges() {
  /** @type {[string, number][]} */
  const units = [["d", 86400], ["h", 3600], ["min", 60], ["s", 1]];
  for (const time of document.querySelectorAll("time")) {
    const when = new Date(time.dateTime);
    const seconds = (Date.now() - when.getTime()) / 1000;
    const [unit, size] = units.find(([, size]) => Math.abs(seconds) >= 2 * size) ?? ["", 0];
    const span = `${Math.floor(Math.abs(seconds) / size)} ${unit}`;
    time.textContent = size === 0 ? "just now" : seconds > 0 ? `${span} ago` : `in ${span}`;
    time.title = `${when.toLocaleString()} (${time.dateTime})`;
  }
}

/** Shows the view that the address names. */
function followAddress() {
  search.value = new URLSearchParams(location.search).get("q") ?? "";
  return refresh(true);
}

/** @param {HTMLAnchorElement} link */
async function follow(link) {
  clearTimeout(typingTimer);
  const turned = link.closest(".pager") !== null;
  history.pushState(null, "", link.href);
  await followAddress();
  if (turned) filters.scrollIntoView({ block: "nearest" });
  else if (link.id.startsWith("row-")) byId("detail").querySelector("h2")?.scrollIntoView({ block: "nearest" });
}

function applyFilters() {
  const query = new URLSearchParams();
  new FormData(filters).forEach((value, name) => value && query.set(name, String(value)));
  history.replaceState(null, "", `?${query}`);
  refresh(true);
}

/** @param {HTMLElement} button */
async function copyRule(button) {
  const rule = /** @type {HTMLElement} */ (button.closest("details")?.querySelector("pre"));
  try {
    await navigator.clipboard.writeText(rule.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    // Browsers offer the clipboard only on localhost and over HTTPS.
    getSelection()?.selectAllChildren(rule);
    button.textContent = "Selected: press Ctrl+C";
  }
}

document.addEventListener("click", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  if (target.matches("[data-copy]")) return void copyRule(target);
  const row = getSelection()?.isCollapsed ? target.closest(".objects tr") : null;
  const link = target.closest("a") ?? row?.querySelector("a");
  if (!link?.getAttribute("href")?.startsWith("?") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  follow(link);
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search) return;
  event.preventDefault();
  search.focus();
});
filters.addEventListener("input", () => {
  clearTimeout(typingTimer);
  typingTimer = window.setTimeout(applyFilters, typingMs);
});
filters.addEventListener("submit", (event) => {
  event.preventDefault();
  applyFilters();
});
window.addEventListener("popstate", followAddress);
document.addEventListener("visibilitychange", () => document.hidden || refresh(false));

showAges();
refresh(false);
