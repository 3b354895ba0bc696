// An edit that is under way stays open, and goes with any approval of its proposal.
"use strict";

function arrive() {
  for (const input of document.querySelectorAll("[data-decided] [name=item]")) drafts.drop(`proposal-${input.value}-`);
  drafts.restore();
  const editor = document.querySelector("#edit textarea");
  if (editor && drafts.isChanged(editor)) editor.form.hidden = false;
}

document.addEventListener("htmx:configRequest", ({ detail: { parameters, formData } }) => {
  if (parameters.verdict !== "approve") return;
  const items = formData.getAll("item");
  formData.delete("item");
  for (const item of items) {
    const id = item.split(":")[0];
    const edit = drafts.get(`proposal-${id}-content`);
    if (edit) formData.set(`content-${id}`, edit.value);
    formData.append("item", edit?.version ?? item); // an edit of an older text is refused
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
