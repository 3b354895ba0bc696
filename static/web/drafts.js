// data-draft="key": what is typed or ticked there outlives moving on, a reload and other decisions, in this tab.
// data-saves: once this form has been accepted, its drafts are dropped. data-abandons: a click here drops them.
// data-reopens: this hidden form, or closed <details>, is shown again if it has a draft.
// data-asks: leaving asks first while this form is "unsaved". A setting's draft would pass for the value in force.
"use strict";

const drafts = {
  isBox: (field) => field.type === "checkbox",
  isChanged: (field) => (drafts.isBox(field) ? field.checked : field.value !== field.defaultValue),
  get: (key) => JSON.parse(sessionStorage.getItem(`draft:${key}`)),
  keep(field) {
    field.setCustomValidity(field.value.includes(`<<<<<<< ${words.yours}`) ? words.clashed : "");
    const kept = { value: field.value, base: field.defaultValue, version: field.dataset.version };
    if (drafts.isChanged(field)) sessionStorage.setItem(`draft:${field.dataset.draft}`, JSON.stringify(kept));
    else sessionStorage.removeItem(`draft:${field.dataset.draft}`);
  },
  drop(prefix) {
    for (const key of Object.keys(sessionStorage)) if (key.startsWith(`draft:${prefix}`)) sessionStorage.removeItem(key);
  },
  dropWithin(form) {
    for (const field of form.querySelectorAll("[data-draft]")) {
      sessionStorage.removeItem(`draft:${field.dataset.draft}`);
      field.setCustomValidity("");
    }
  },
  // The one stretch of `before` that differs in `after`, and the lines that stand there now.
  change(before, after) {
    let [start, end, last] = [0, before.length, after.length];
    while (start < Math.min(end, last) && before[start] === after[start]) start++;
    while (start < Math.min(end, last) && before[end - 1] === after[last - 1]) [end, last] = [end - 1, last - 1];
    return { start, end, lines: after.slice(start, last) };
  },
  // The text may have changed under the edit. Sending the edit as it was would take that change back unseen.
  rebased({ value, base }, now) {
    if (base === now || value === now) return value;
    const [before, ours, theirs] = [base, value, now].map((text) => text.split("\n"));
    const changes = [theirs, ours].map((after) => drafts.change(before, after));
    const [first, second] = changes.sort((a, b) => a.start - b.start || a.end - b.end);
    if (first.end <= second.start) {
      toast(words.merged, "good");
      before.splice(second.start, second.end - second.start, ...second.lines);
      before.splice(first.start, first.end - first.start, ...first.lines);
      return before.join("\n");
    }
    toast(words.clashed, "bad");
    const { start, end, lines } = drafts.change(ours, theirs);
    const clash = [`<<<<<<< ${words.yours}`, ...ours.slice(start, end), "=======", ...lines, `>>>>>>> ${words.theirs}`];
    return [...ours.slice(0, start), ...clash, ...ours.slice(end)].join("\n");
  },
  restore(within = document) {
    for (const field of within.querySelectorAll("[data-draft]")) {
      const kept = drafts.get(field.dataset.draft);
      const folded = kept && field.closest("[data-reopens]");
      if (folded) Object.assign(folded, { hidden: false, open: true });
      if (drafts.isBox(field)) field.checked = kept !== null;
      else if (field.matches("select")) field.value = kept?.value ?? field.value;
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

document.addEventListener("input", ({ target }) => target.closest("[data-asks]")?.setAttribute("data-asks", "unsaved"));
document.addEventListener("htmx:beforeOnLoad", ({ target, detail: { xhr } }) => {
  if (xhr.getResponseHeader("HX-Redirect")) target.closest("[data-asks]")?.setAttribute("data-asks", "");
});
addEventListener("beforeunload", (event) => {
  if (document.querySelector("[data-asks=unsaved]")) event.preventDefault();
});
