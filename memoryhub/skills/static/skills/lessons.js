// Moving through the lessons happens here, with no request that could replace what is being typed.
"use strict";

let current = null; // a lesson's id
let place = 0; // where it stood, for when it has left the list

const rows = () => [...document.querySelectorAll(".lesson")].filter((row) => !row.closest("details:not([open])"));

function select(row, { reveal = true } = {}) {
  if (!row) return;
  for (const other of document.querySelectorAll(".lesson")) {
    if (other === row) other.setAttribute("aria-current", "true");
    else other.removeAttribute("aria-current");
    for (const control of other.querySelectorAll("[data-does]")) {
      control.dataset.key = other === row ? control.dataset.does : "";
    }
  }
  [current, place] = [row.dataset.id, rows().indexOf(row)];
  if (reveal) row.scrollIntoView({ block: "nearest" });
  showDetails(row);
}

async function showDetails(row) {
  const pane = document.getElementById("details");
  if (!pane || pane.dataset.id === row.dataset.id) return;
  pane.dataset.id = row.dataset.id;
  pane.replaceChildren();
  const response = await fetch(row.dataset.details).catch(() => null);
  const html = response?.ok && !response.redirected ? await response.text() : null;
  if (pane.dataset.id !== row.dataset.id) return;
  if (html === null) pane.textContent = words.offline;
  else pane.innerHTML = html;
  htmx.process(pane);
}

function arrive({ reveal }) {
  const { decided, verdict } = document.getElementById("lessons").dataset;
  const ids = decided.split(" ").filter(Boolean);
  const keepsEdit = verdict === "reject" || verdict === "undo"; // it may be wanted after all
  for (const id of ids) drafts.drop(`lesson-${id}-${keepsEdit ? "tick" : ""}`);
  drafts.restore();
  for (const editor of document.querySelectorAll(".editor")) {
    editor.hidden = ![...editor.querySelectorAll("[data-draft]")].some(drafts.isChanged);
  }
  const maybe = document.getElementById("maybe");
  if (maybe) maybe.open = sessionStorage.maybeOpen === "true";
  const wanted = verdict === "undo" ? ids.at(-1) : current;
  const shown = rows();
  select(shown.find((row) => row.dataset.id === wanted) ?? shown[Math.min(place, shown.length - 1)], { reveal });
}

document.addEventListener("click", ({ target }) => {
  const row = target.closest(".lesson");
  const { step, edit, discard, tickAll } = target.closest("button, input")?.dataset ?? {};
  if (row) select(row, { reveal: false });
  if (step) select(rows()[place + Number(step)]);
  if (edit) {
    row.querySelector(".editor").hidden = false;
    const field = row.querySelector(`[name^=${edit}-]`);
    field.focus();
    field.setSelectionRange(edit === "skill" ? 0 : field.value.length, field.value.length);
  }
  if (discard !== undefined) {
    row.querySelector("form").reset();
    row.querySelectorAll(".editor [data-draft]").forEach(drafts.keep);
    row.querySelector(".editor").hidden = true;
  }
  if (tickAll !== undefined) {
    // Guesses are ticked one by one: nobody means to approve them all with the rest.
    for (const box of document.querySelectorAll("[name=tick]:not(#maybe *)")) {
      box.checked = target.checked;
      drafts.keep(box);
    }
  }
});

document.addEventListener(
  "toggle",
  ({ target }) => {
    if (target.id !== "maybe") return;
    sessionStorage.maybeOpen = target.open;
    const shown = rows();
    if (!shown.some((row) => row.dataset.id === current)) {
      for (const control of target.querySelectorAll("[data-does]")) control.dataset.key = "";
      select(shown.at(target.open ? 0 : -1), { reveal: false });
    }
  },
  true,
);
document.addEventListener("htmx:afterSettle", ({ target }) => target.id === "lessons" && arrive({ reveal: true }));
arrive({ reveal: false });
