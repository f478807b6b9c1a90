// Conveniences. Every page works without them.
const each = (selector, act) => document.querySelectorAll(selector).forEach(act);
const button = (selector, act) =>
  each(selector, (element) => {
    element.hidden = false;
    element.addEventListener("click", () => act(element));
  });

button("[data-theme-switch]", () => {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.theme = root.dataset.theme;
});
button("[data-back]", () => history.back());
// A secret is the answer to a form, and reloading must not make another.
each("[data-address]", (element) => history.replaceState(null, "", element.dataset.address));
button("[data-copy]", async (element) => {
  const source = document.getElementById(element.dataset.copy);
  getSelection().selectAllChildren(source);
  await navigator.clipboard?.writeText(source.textContent);
  element.textContent = navigator.clipboard ? "Copied" : "Selected";
});

// Arrow keys change a closed list at each press, so by keyboard a filter waits for Enter.
let arrowed = false;
addEventListener("pointerdown", () => (arrowed = false));
each("[data-submits]", (control) => {
  let changed = false;
  control.addEventListener("keydown", (event) => {
    arrowed = control.tagName === "SELECT" && event.key !== "Enter";
    if (event.key === "Enter" && changed) control.form.requestSubmit();
  });
  control.addEventListener("change", () => (arrowed ? (changed = true) : control.form.requestSubmit()));
});
each("form:not([method])", (form) =>
  form.addEventListener("formdata", ({ formData }) => {
    for (const [name, value] of [...formData]) if (!value) formData.delete(name);
  }),
);
each("[data-confirm]", (form) =>
  form.addEventListener("submit", (event) => confirm(form.dataset.confirm) || event.preventDefault()),
);

each("form.bulk", (form) => {
  const boxes = (within) => [...within.querySelectorAll("[name=ids]")];
  form.querySelector("[data-select-all]")?.removeAttribute("hidden");
  form.elements.to?.addEventListener("keydown", (event) => {
    if (event.key === "Enter") form.querySelector("[value=assign]").click();
  });
  form.addEventListener("change", ({ target }) => {
    const group = target.matches(".lead [name=ids]") && target.closest("tbody");
    const within = target.matches("[data-select-all]") ? form : group;
    if (within) boxes(within).forEach((box) => (box.checked = target.checked));
    form.querySelector("[data-selected]").textContent = `${boxes(form).filter((box) => box.checked).length} selected`;
  });
});

each("[data-inset]", async (holder) => {
  const response = await fetch(holder.dataset.inset, { redirect: "error" }).catch(() => null);
  if (response?.ok) holder.innerHTML = await response.text(); // The server has escaped it.
  else holder.firstElementChild.textContent = "They could not be loaded. Reload to try again.";
});

const closeMenus = (except) => each("details.menu[open]", (menu) => (menu.open = menu.contains(except)));
addEventListener("click", (event) => closeMenus(event.target));
addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    event.target.closest("details.menu")?.firstElementChild.focus();
    closeMenus(null);
  }
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.select();
  }
});
