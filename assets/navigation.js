// Choosers, the list of sections, the code toggle, and links into hidden content.
const MIN_SECTIONS_FOR_LIST = 4;

// Both storage functions ignore failure, because a browser's settings can deny access to localStorage.
function loadChoice(name) {
  try {
    return localStorage.getItem(`matchups-choice-${name}`);
  } catch {
    return null;
  }
}

function saveChoice(name, key) {
  try {
    localStorage.setItem(`matchups-choice-${name}`, key);
  } catch {}
}

// Turns the output of an.chooser into a drop-down list. Lists with the same label share their selection.
function initializeChooser(chooser) {
  const title = chooser.querySelector(".chooser-label");
  const name = title.textContent.toLowerCase();
  const choices = [...chooser.querySelectorAll(".choice")].filter((choice) => choice.closest(".chooser") === chooser);
  const keys = choices.map((choice) => choice.querySelector(".choice-name").textContent);
  const select = createElement("select", { name, className: "form-select", autocomplete: "off" });
  const label = createElement("label", { textContent: title.textContent });
  select.append(...keys.map((key) => new Option(key, key)));
  label.append(select);
  title.replaceWith(label);

  function showChoice(key) {
    select.value = key;
    choices.forEach((choice, index) => (choice.hidden = keys[index] !== key));
  }
  select.addEventListener("change", () => {
    setUrlParameters({ [name]: select.value });
    saveChoice(name, select.value);
    dispatchEvent(new CustomEvent("choice", { detail: { name, key: select.value } }));
  });
  addEventListener("choice", ({ detail }) => {
    if (detail.name === name && keys.includes(detail.key)) showChoice(detail.key);
  });
  // A date or a season is not restored, so that a returning reader sees the latest.
  const savedKey = /\d/.test(keys[0]) ? null : loadChoice(name);
  showChoice([getUrlParameter(name), savedKey, keys[0]].find((key) => keys.includes(key)));
}

// Adds a folded list of the chapter's sections, which the style sheet shows where the sidebar is hidden.
function addSectionList() {
  const links = document.querySelectorAll("#TOC a[data-scroll-target]");
  const sections = [...links].filter((link) => document.getElementById(link.dataset.scrollTarget.slice(1))?.matches(".level2"));
  if (sections.length < MIN_SECTIONS_FOR_LIST) return;
  const details = createElement("details", { className: "section-list" });
  const list = createElement("ul");
  for (const section of sections) {
    const link = createElement("a", { href: section.dataset.scrollTarget, textContent: section.textContent });
    list.appendChild(createElement("li")).append(link);
  }
  details.append(createElement("summary", { textContent: "On this page" }), list);
  insertBelowTitle(details);
}

function insertBelowTitle(element) {
  const title = document.querySelector("main > section.level1 > h1") ?? document.querySelector("main > header");
  title?.after(element);
}

// On a page with `body-classes: code-on-request`, one button replaces the "Code" line above each cell.
function addCodeToggle() {
  const folds = document.querySelectorAll(".code-on-request details.code-fold");
  if (!folds.length) return;
  const button = createElement("button", { type: "button", className: "btn code-toggle", textContent: "Show code" });
  button.addEventListener("click", () => {
    const isShown = document.body.classList.toggle("code-shown");
    button.textContent = isShown ? "Hide code" : "Show code";
    for (const fold of folds) fold.open = isShown;
  });
  insertBelowTitle(button);
}

// Opens the tabs and choices that contain target, and scrolls to it.
function revealElement(target) {
  for (let element = target; element; element = element.parentElement) {
    if (element.matches("details")) element.open = true;
    if (element.matches(".tab-pane")) {
      bootstrap.Tab.getOrCreateInstance(document.getElementById(`${element.id}-tab`)).show();
    }
    if (element.matches(".choice")) {
      const select = element.closest(".chooser").querySelector("select");
      select.value = element.querySelector(".choice-name").textContent;
      select.dispatchEvent(new Event("change"));
    }
  }
  target.scrollIntoView({ block: target.matches("tr") ? "center" : "start", behavior: "instant" });
}

function revealAnchor() {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (target && !target.checkVisibility()) revealElement(target);
}

// The site's search links to a table's row as ?row=name.
function revealRow() {
  const name = getUrlParameter("row");
  const cells = [...document.querySelectorAll(".site-search td.name")].filter((cell) => cell.textContent === name);
  for (const cell of cells) {
    cell.closest(".results").dispatchEvent(new CustomEvent("reveal-row", { detail: name }));
    cell.parentElement.classList.add("search-target");
  }
  const club = getUrlParameter("club");
  const target = cells.find((cell) => club && cell.checkVisibility()) ?? cells[0];
  if (target) revealElement(target.parentElement);
}

document.querySelectorAll(".chooser").forEach(initializeChooser);
addSectionList();
addCodeToggle();
addEventListener("load", revealAnchor);
addEventListener("load", revealRow);
addEventListener("hashchange", revealAnchor);

// Quarto labels the links to the previous and next page with other text than they display, which breaks voice control.
addEventListener("DOMContentLoaded", () => {
  for (const link of document.querySelectorAll("a.pagination-link")) link.removeAttribute("aria-label");
});
