// Behaviour that pages ask for with data attributes, since the content policy allows no inline script.
"use strict";

const words = document.body.dataset;

function toast(text, tone) {
  const notice = Object.assign(document.createElement("div"), { className: `notice ${tone}`, textContent: text });
  document.getElementById("toasts").replaceChildren(notice);
  if (tone === "good") setTimeout(() => notice.remove(), 4000);
}

function errorOf(request) {
  try {
    return JSON.parse(request.responseText).error ?? words.failed;
  } catch {
    return words.failed;
  }
}

// A failed request swaps nothing, so what was typed stays.
document.addEventListener("htmx:responseError", ({ detail }) => toast(errorOf(detail.xhr), "bad"));
document.addEventListener("htmx:sendError", () => toast(words.offline, "bad"));
document.addEventListener("htmx:configRequest", ({ detail }) => (detail.headers["X-CSRFToken"] = words.csrf));
document.addEventListener("htmx:afterSettle", ({ target }) => {
  const invalid = target.querySelector?.('[aria-invalid="true"]');
  invalid?.focus();
  invalid?.scrollIntoView({ block: "center" }); // focus alone can leave it, or its message, under a sticky bar
});
// data-reveal: a list that scrolls keeps its current item in view
document.addEventListener("htmx:load", () => {
  const item = document.querySelector("[data-reveal] > [aria-current]");
  if (item) item.parentElement.scrollTop = item.offsetTop - (item.parentElement.clientHeight - item.offsetHeight) / 2;
});
for (const notice of document.querySelectorAll("#toasts .good")) setTimeout(() => notice.remove(), 5000);

const actions = {
  // data-copy: copy the <pre> beside the button
  async copy(button) {
    const source = button.parentElement.querySelector("pre");
    getSelection().selectAllChildren(source);
    if (!navigator.clipboard) return; // plain HTTP: the text is selected, ready for Ctrl-C
    await navigator.clipboard.writeText(source.textContent);
    toast(words.copied, "good");
  },
  // data-toggle="id": show or hide that element
  toggle(button) {
    const target = document.getElementById(button.dataset.toggle);
    target.hidden = !target.hidden;
    button.setAttribute("aria-expanded", !target.hidden);
    if (!target.hidden) target.querySelector("textarea, input:not([type=hidden])")?.focus();
  },
  // data-dialog="id": open that <dialog>
  dialog: (button) => document.getElementById(button.dataset.dialog).showModal(),
  // data-check-all="name": set every checkbox of that name like this one
  checkAll(box) {
    for (const other of document.getElementsByName(box.dataset.checkAll)) other.checked = box.checked;
  },
  menu: () => document.body.classList.toggle("menu-open"),
  switchTheme() {
    const root = document.documentElement;
    const now = root.dataset.theme || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
    root.dataset.theme = now === "dark" ? "light" : "dark";
    document.cookie = `memoryhub_theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
  },
};

document.addEventListener("click", ({ target }) => {
  target.closest("#toasts .notice")?.remove();
  if (!target.closest(".sidebar, [data-menu]")) document.body.classList.remove("menu-open");
  const control = target.closest("button, input");
  for (const name in control?.dataset ?? {}) actions[name]?.(control);
});

// data-submit: send the form when this control changes
document.addEventListener("change", ({ target }) => "submit" in target.dataset && target.form.requestSubmit());

// Each tab keeps its workspace in its own address, from which its links and requests take it.
const switcher = document.querySelector(".switcher");

function keepWorkspace() {
  const address = new URL(location);
  if (!switcher?.dataset.chosen || address.searchParams.has("workspace")) return;
  address.searchParams.set("workspace", switcher.dataset.chosen);
  history.replaceState(history.state, "", address);
}
keepWorkspace();
document.addEventListener("htmx:pushedIntoHistory", keepWorkspace);
// Switching takes the search and the filters along.
switcher?.addEventListener("formdata", ({ formData }) => {
  if (switcher.getAttribute("action") !== location.pathname) return;
  for (const form of document.querySelectorAll("main form[hx-get]")) {
    for (const [name, value] of new FormData(form)) if (value && name !== "workspace") formData.append(name, value);
  }
});
document.querySelector("form.language")?.addEventListener("formdata", ({ formData }) => {
  formData.set("next", location.pathname + location.search);
});

// data-key="a": that key presses the control, or goes to the field
document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, select, input:not([type=checkbox])");
  if (event.isComposing) return;
  if (typing && event.key === "Escape") return event.target.blur();
  if (typing && event.key === "Enter" && (event.ctrlKey || event.metaKey)) return event.target.form?.requestSubmit();
  if (typing || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  const control = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  // A held key, or one pressed while the page is changing, must not act on something that nobody has seen.
  const isChanging = document.querySelector(".htmx-request:not([hx-trigger=load])"); // a card that fills in is no change
  if (!control?.getClientRects().length || event.repeat || isChanging) return;
  event.preventDefault();
  if (control.matches("textarea, input:not([type=checkbox])")) control.focus();
  else control.click();
});
