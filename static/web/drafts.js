// data-draft="key": what is typed or ticked there outlives moving on, a reload and other decisions, in this tab.
// data-saves: once this form has been accepted, its drafts are dropped. data-abandons: a click here drops them.
// data-reopens: this hidden form is shown again if it has a draft.
"use strict";

const drafts = {
  isBox: (field) => field.type === "checkbox",
  isChanged: (field) => (drafts.isBox(field) ? field.checked : field.value !== field.defaultValue),
  get: (key) => JSON.parse(sessionStorage.getItem(`draft:${key}`)),
  keep(field) {
    const kept = { value: field.value, base: field.defaultValue, version: field.dataset.version };
    if (drafts.isChanged(field)) sessionStorage.setItem(`draft:${field.dataset.draft}`, JSON.stringify(kept));
    else sessionStorage.removeItem(`draft:${field.dataset.draft}`);
  },
  drop(prefix) {
    for (const key of Object.keys(sessionStorage)) if (key.startsWith(`draft:${prefix}`)) sessionStorage.removeItem(key);
  },
  dropWithin(form) {
    for (const field of form.querySelectorAll("[data-draft]")) sessionStorage.removeItem(`draft:${field.dataset.draft}`);
  },
  // The text may have changed under the edit. Sending the edit as it was would take that change back unseen.
  rebased({ value, base }, now) {
    const [before, after] = [base.split("\n"), now.split("\n")];
    const lines = value.split("\n").filter((line) => after.includes(line) || !before.includes(line));
    after.forEach((line, index) => {
      if (before.includes(line) || lines.includes(line)) return;
      const above = after.slice(0, index).findLast((each) => each && lines.includes(each));
      lines.splice(lines.lastIndexOf(above) + 1, 0, line);
    });
    return lines.join("\n");
  },
  restore(within = document) {
    for (const field of within.querySelectorAll("[data-draft]")) {
      const kept = drafts.get(field.dataset.draft);
      if (kept) field.closest("[data-reopens]")?.removeAttribute("hidden");
      if (drafts.isBox(field)) field.checked = kept !== null;
      else if (!field.matches("textarea")) field.value = kept?.value ?? field.defaultValue;
      else {
        field.value = kept ? drafts.rebased(kept, field.defaultValue) : field.defaultValue;
        field.setSelectionRange(field.value.length, field.value.length); // at the start is the front matter
        if (kept) field.dispatchEvent(new Event("input", { bubbles: true })); // keeps it, and draws its preview
      }
    }
  },
};

document.addEventListener("input", ({ target }) => "draft" in target.dataset && drafts.keep(target));
document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-abandons]")) drafts.dropWithin(target.closest("form"));
});
document.addEventListener("htmx:afterRequest", ({ target, detail: { xhr } }) => {
  if (target.matches("[data-saves]") && xhr.status >= 200 && xhr.status < 300) drafts.dropWithin(target);
});
document.addEventListener("DOMContentLoaded", () => drafts.restore());
