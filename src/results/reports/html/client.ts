export const PAGE_SIZE = 50;
const PRINT_SIZE = 500;

/**
 * The page's only script. It inserts markup that was escaped when the report was written, and no other.
 * The filters live in the fragment, since a query would break the signed address of a CI artifact.
 */
export const CLIENT = `
const [data, form, list, more, shown, filtered] = ["rows", "filters", "list", "more", "shown", "filtered"].map((id) => document.getElementById(id));
document.body.classList.add("scripted");

addEventListener("click", async ({ target: button }) => {
  if (!button.matches(".copy")) return;
  const code = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(code);
    button.textContent = "Selected: copy it now";
  }
  setTimeout(() => (button.textContent = "Copy command"), 3000);
});

if (data) {
  const names = ["case", ...[...form.elements].map((field) => field.name)];
  // A plus is part of many a case's id, so it never stands for a space.
  const hashOf = (filters) => String(new URLSearchParams(filters)).replaceAll("+", "%20");
  const filtersIn = (hash) => [...new URLSearchParams(hash.slice(1).replaceAll("+", "%2B"))].filter(([name, value]) => value && names.includes(name));
  let rows;
  let matches;
  let applied = "";
  let count = list.children.length;
  const all = () => (rows ??= JSON.parse(data.textContent));
  const textOf = (row) => (row.text ??= row.html.replace(/<[^>]*>/g, "").toLowerCase());
  const wordsOf = (search) => search.toLowerCase().replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll('"', "&quot;").split(" ");

  function extend(limit) {
    matches ??= all();
    list.insertAdjacentHTML("beforeend", matches.slice(count, limit).map((row) => row.html).join(""));
    count = list.children.length;
    more.hidden = count >= matches.length;
    shown.textContent = "Showing " + count + " of " + matches.length + ".";
  }

  function filter() {
    const filters = filtersIn(location.hash);
    const state = new URLSearchParams(filters);
    if (hashOf(filters) === applied) return;
    applied = hashOf(filters);
    for (const field of form.elements) {
      const value = state.get(field.name) ?? "";
      if (field.value !== value) field.value = value;
    }
    matches = all().filter((row) => filters.every(([name, value]) =>
      name === "search" ? wordsOf(value).every((word) => textOf(row).includes(word)) : row.keys[name].includes(value)));
    list.replaceChildren();
    count = 0;
    extend(${PAGE_SIZE});
    if (state.has("case") && count > 0) list.firstChild.open = true;
    filtered.hidden = filters.length === 0;
    filtered.firstChild.textContent = "Filtered to " + matches.length + " of " + all().length + " findings, by " + filters.map((pair) => pair.join(": ")).join(", ") + ".";
  }

  function arrive() {
    filter();
    const at = new URLSearchParams(location.hash.slice(1)).get("at") ?? (applied && "findings");
    const section = document.getElementById(at || location.hash.slice(1));
    section?.scrollIntoView();
    (applied.startsWith("case=") && at === "findings" && list.querySelector("summary") || section?.querySelector("h2"))?.focus({ preventScroll: true });
  }

  let lastChanged;
  form.addEventListener("input", ({ target }) => {
    const state = hashOf([...new FormData(form)].filter(([, value]) => value));
    // One step back undoes a whole search, and not a letter of it.
    const isTyping = target === lastChanged && target.name === "search";
    history[isTyping ? "replaceState" : "pushState"]({}, "", "#" + state);
    lastChanged = target;
    filter();
  });
  addEventListener("click", (event) => {
    const hash = event.target.closest("a")?.getAttribute("href");
    if (!hash?.startsWith("#") || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.pushState({}, "", hash.includes("=") || !applied ? hash : "#" + applied + "&at=" + hash.slice(1));
    lastChanged = undefined;
    arrive();
  });
  // On Back the browser restores the place. An address that was typed has no state, and no place yet.
  addEventListener("popstate", ({ state }) => {
    lastChanged = undefined;
    if (state || !location.hash) filter();
    else arrive();
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", () => {
    const next = count;
    extend(count + ${PAGE_SIZE});
    list.children[next].querySelector("summary").focus();
  });
  form.hidden = false;
  more.hidden = count >= Number(list.dataset.total);
  if (location.hash.includes("=")) arrive();
  addEventListener("beforeprint", () => extend(${PRINT_SIZE}));
}

let closed = [];
addEventListener("beforeprint", () => {
  closed = [...document.querySelectorAll("details:not([open])")];
  for (const details of closed) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of closed) details.open = false;
});
`;
