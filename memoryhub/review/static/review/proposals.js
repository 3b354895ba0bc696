// An edit that is under way stays open, and goes with any approval of its proposal.
"use strict";

function arrive() {
  for (const input of document.querySelectorAll("[data-decided] [name=item]")) drafts.drop(`proposal-${input.value}-`);
  drafts.restore();
  const editor = document.querySelector("#edit textarea");
  if (!editor || !drafts.isChanged(editor)) return;
  editor.form.hidden = false;
  htmx.trigger(editor, "input");
}

document.addEventListener("htmx:configRequest", ({ detail: { parameters, formData } }) => {
  for (const item of parameters.verdict === "approve" ? formData.getAll("item") : []) {
    const id = item.split(":")[0];
    const edit = drafts.get(`proposal-${id}-content`);
    if (edit !== null) parameters[`content-${id}`] = edit;
  }
});
document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-check-all]")) document.querySelectorAll("[type=checkbox][data-draft]").forEach(drafts.keep);
});
document.addEventListener("reset", ({ target }) => {
  setTimeout(() => target.querySelector("textarea").dispatchEvent(new Event("input", { bubbles: true })));
});
document.addEventListener("htmx:afterSettle", ({ target }) => target.id === "inbox" && arrive());
document.addEventListener("DOMContentLoaded", arrive);
