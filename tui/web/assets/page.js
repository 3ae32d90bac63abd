"use strict";
// Shows what the address names, under its filter. Every figure was worked out beforehand.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const overview = document.getElementById("top");
const filterBox = document.getElementById("filter");
const place = document.getElementById("place");
const selects = all("select", filterBox);
const sources = new Map(all("noscript[data-page]").map((it) => [it.dataset.page, it]));
const pages = new Map();
const visits = new Map();
const title = document.title;
let current = overview;
let visit = null;
let applied = "";

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

// Pages

function pageNamed(name) {
  if (!pages.has(name) && sources.has(name)) {
    const holder = document.createElement("template");
    holder.innerHTML = sources.get(name).textContent;
    const page = holder.content.firstElementChild;
    if ("rows" in page.dataset) fillList(page);
    for (const steps of all(".steps:has(.step)", page)) steps.prepend(unfoldButton(steps));
    pages.set(name, page);
  }
  return pages.get(name);
}

function fillList(page) {
  const rows = pageNamed("rollouts").querySelector(".listed").children;
  const places = page.dataset.rows.split(" ").filter(Boolean).map(Number);
  const list = element("ol", "listed", "");
  for (const at of places) list.append(rows[at].cloneNode(true));
  page.querySelector(".unscripted").replaceWith(list);
}

function unfoldButton(steps) {
  const button = element("button", "unfold", "Unfold all");
  button.addEventListener("click", () => {
    const opens = button.textContent === "Unfold all";
    for (const fold of all("details", steps)) fold.open = opens;
    button.textContent = opens ? "Fold all" : "Unfold all";
  });
  return button;
}

// The filter

const chosen = () => selects.filter((it) => it.selectedIndex > 0);
const isAbout = (node, select) => node.dataset[select.name] === String(select.selectedIndex - 1);

function query() {
  const text = String(new URLSearchParams(chosen().map((it) => [it.name, it.value])));
  return text && `?${text}`;
}

function hideOthers(within) {
  for (const node of all("[data-model], [data-category]", within)) {
    node.hidden = chosen().some((it) => it.name in node.dataset && !isAbout(node, it));
  }
}

// Puts in the figures of the narrowest scope that the filter lies within, and names its dimensions.
function swapFigures(section) {
  const shown = section.querySelector(":scope > .figures");
  const fits = (it) => Object.keys(it.dataset).every((name) =>
    chosen().some((select) => select.name === name && isAbout(it, select)));
  const scopes = all(":scope > template", section).filter(fits);
  const scope = scopes.find((it) => Object.keys(it.dataset).length > 1) ?? scopes[0];
  section.querySelector(":scope > .scoped")?.remove();
  shown.hidden = Boolean(scope);
  if (!scope) return [];
  const figures = element("div", "scoped", "");
  figures.append(scope.content.cloneNode(true));
  shown.after(figures);
  return Object.keys(scope.dataset);
}

function filterOverview() {
  if (applied === query()) return;
  applied = query();
  for (const section of all("section", overview)) {
    const follows = section.dataset.follows?.split(" ") ?? swapFigures(section);
    const ignored = chosen().map((it) => it.name).filter((name) => !follows.includes(name));
    section.querySelector(":scope > .unfiltered")?.remove();
    if (ignored.length) {
      const said = `Not narrowed by ${ignored.join(" or ")}.`;
      section.querySelector("h2").after(element("p", "unfiltered", said));
    }
  }
  hideOthers(document.getElementById("heatmap"));
  makeTabStop(cells()[0]);
}

function filterList(page) {
  const list = page.querySelector(".listed");
  page.querySelector(".narrowed")?.remove();
  hideOthers(list);
  for (const note of all(".whole", page)) note.hidden = chosen().length > 0;
  if (!chosen().length) return;
  const place = (name) => (chosen().find((it) => it.name === name)?.selectedIndex ?? 0) - 1;
  const key = ["model", "category"].map(place).map((at) => (at < 0 ? "" : at)).join();
  const count = Number(new Map(page.dataset.counts.split(" ").map((it) => it.split(":"))).get(key) ?? 0);
  const here = all("li:not([hidden])", list).length;
  const names = chosen().map((it) => it.value).join(" and ");
  const said = `${count.toLocaleString("en")} rollout${count === 1 ? "" : "s"} under the filter (${names})`;
  const lacking = here < count ? `; this file has the transcripts of ${here || "none"}` : "";
  list.before(element("p", "subtitle narrowed", `${said}${lacking}.`));
}

// Addresses

function reveal(node) {
  for (let fold = node.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
}

function focusOn(node) {
  const target = node.matches("details") ? node.firstElementChild : node.querySelector("h1, h2");
  if (!target.matches("summary")) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

// A task page opens at the step that matters, with as much as fits of what stands above it.
function openTask(page, target) {
  const rollout = target.closest(".rollout") ?? page.querySelector(".rollout[open]");
  if (target !== page) {
    for (const other of all("details.rollout", page)) other.open = other === rollout;
  }
  const step = target.matches(".step") ? target : rollout?.querySelector(".step.key");
  scrollTo(0, 0);
  if (!step) return focusOn(rollout ?? page);
  reveal(step);
  focusOn(step);
  const words = step.querySelector("mark") ?? step.firstElementChild;
  words.scrollIntoView({ block: "nearest" });
  const below = words.getBoundingClientRect().top + scrollY - innerHeight * 0.7;
  scrollTo(0, below > 0 ? Math.max(below, Math.min(below + innerHeight * 0.4, rollout.offsetTop - 120)) : 0);
}

function show() {
  const [name, search] = location.hash.slice(1).split("?");
  const wanted = new URLSearchParams(search);
  for (const select of selects) {
    select.value = wanted.get(select.name) ?? "";
    select.selectedIndex = Math.max(select.selectedIndex, 0);
  }
  const page = pageNamed(name.split("-").slice(0, 2).join("-")) ?? overview;
  if (current !== overview) current.remove();
  if (page !== overview) overview.after(page);
  overview.hidden = page !== overview;
  current = page;
  const isTask = Boolean(page.querySelector(".rollout"));
  filterBox.hidden = isTask;
  place.hidden = !isTask;
  place.textContent = page.querySelector("h1").textContent;
  if (isTask) place.prepend(page.querySelector(".subtitle b").textContent, " · ");
  document.title = page === overview ? title : `${place.textContent} · ${title}`;
  if (page === overview) filterOverview();
  else if (!isTask) filterList(page);

  const found = name && document.getElementById(name);
  document.getElementById("missing")?.remove();
  if (name && !found) {
    const note = element("p", "unfiltered", "What this address names is not in this file.");
    page.querySelector("h1").after(Object.assign(note, { id: "missing" }));
  }
  visit = history.state?.visit ?? `${Date.now()} ${Math.random()}`;
  history.replaceState({ visit }, "");
  const target = found && page.contains(found) ? found : page;
  if (visits.has(visit)) {
    visits.get(visit).focused?.focus({ preventScroll: true });
    scrollTo(0, visits.get(visit).scrolled);
  } else if (isTask) {
    openTask(page, target);
  } else {
    reveal(target);
    if (name) focusOn(target);
    if (target === page) scrollTo(0, 0);
    else target.scrollIntoView();
  }
}

function leave() {
  visits.set(visit, { scrolled: scrollY, focused: document.activeElement });
}

function go(name) {
  leave();
  history.pushState(null, "", `#${name}${query()}`);
  show();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    go(link.getAttribute("href").slice(1));
  }
  const fold = event.target.closest("summary")?.parentElement;
  if (fold?.id && !fold.open) history.replaceState({ visit }, "", `#${fold.id}${query()}`);
});

filterBox.addEventListener("change", () => {
  const inView = all("section", current).findLast((it) => it.getBoundingClientRect().top < 150);
  const before = inView?.getBoundingClientRect().top;
  const select = document.activeElement;
  go(inView?.id ?? current.id);
  if (inView && before > 0) scrollBy(0, inView.getBoundingClientRect().top - before);
  select.focus({ preventScroll: true });
});

// The heatmap is one stop for Tab, and arrows move within it.

const cells = () => all(".tiles a").filter((it) => !it.closest("#heatmap [hidden]"));

function makeTabStop(cell) {
  for (const other of all(".tiles a:not([tabindex='-1'])")) other.tabIndex = -1;
  if (cell) cell.tabIndex = 0;
}

function nextCell(from, [right, down]) {
  const here = from.getBoundingClientRect();
  let [best, least] = [null, Infinity];
  for (const cell of cells()) {
    const { left, top } = cell.getBoundingClientRect();
    const [dx, dy] = [left - here.left, top - here.top];
    const [ahead, aside] = right ? [dx * right, Math.abs(dy)] : [dy * down, Math.abs(dx)];
    const distance = ahead + aside * (right ? 100 : 0.5);
    if (ahead > 4 && distance < least) [best, least] = [cell, distance];
  }
  return best;
}

document.getElementById("heatmap").addEventListener("keydown", (event) => {
  const way = { ArrowRight: [1, 0], ArrowLeft: [-1, 0], ArrowDown: [0, 1], ArrowUp: [0, -1] }[event.key];
  if (!way || event.altKey || event.metaKey || !event.target.matches(".tiles a")) return;
  event.preventDefault();
  const cell = nextCell(event.target, way) ?? event.target;
  makeTabStop(cell);
  cell.focus();
});

// Paper cannot be unfolded.

addEventListener("beforeprint", () => {
  const folded = all("section details:not([open]), .trouble:not([open])", current);
  for (const fold of folded) fold.open = true;
  addEventListener("afterprint", () => folded.forEach((it) => (it.open = false)), { once: true });
});

history.scrollRestoration = "manual";
document.documentElement.classList.add("scripted");
addEventListener("popstate", () => {
  leave();
  show();
});
makeTabStop(cells()[0]);
show();
