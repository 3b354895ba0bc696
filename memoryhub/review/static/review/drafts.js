// data-draft="key": what is typed or ticked there outlives moving on, a reload and other decisions, in this tab.
"use strict";

const drafts = {
  isBox: (field) => field.type === "checkbox",
  isChanged: (field) => (drafts.isBox(field) ? field.checked : field.value !== field.defaultValue),
  get: (key) => sessionStorage.getItem(`draft:${key}`),
  keep(field) {
    if (drafts.isChanged(field)) sessionStorage.setItem(`draft:${field.dataset.draft}`, field.value);
    else sessionStorage.removeItem(`draft:${field.dataset.draft}`);
  },
  drop(prefix) {
    for (const key of Object.keys(sessionStorage)) if (key.startsWith(`draft:${prefix}`)) sessionStorage.removeItem(key);
  },
  restore() {
    for (const field of document.querySelectorAll("[data-draft]")) {
      const kept = drafts.get(field.dataset.draft);
      if (drafts.isBox(field)) field.checked = kept !== null;
      else field.value = kept ?? field.defaultValue;
    }
  },
};

document.addEventListener("input", ({ target }) => "draft" in target.dataset && drafts.keep(target));
