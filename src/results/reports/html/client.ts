export const PAGE_SIZE = 50;
/** @limit Printing a report lists its first {} matching findings. */
const MAX_LAID_OUT = 500;

/**
 * The page's only script. It inserts markup that was escaped when the report was written, and no other.
 * The filters and the open findings live in the fragment, since a query would break the signed address of a CI artifact.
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
  const names = [...form.elements].map((field) => field.name);
  // A plus is part of many a case's id, so it never stands for a space.
  const hashOf = (pairs) => "#" + String(new URLSearchParams(pairs)).replaceAll("+", "%20").replaceAll("%2F", "/");
  const address = () => new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B"));
  const asCases = (ids) => ids.map((id) => ["case", id]);
  const idOf = (finding) => finding.id.slice("case=".length);
  const openFindings = () => [...list.children].filter((finding) => finding.open);
  let rows;
  let matches;
  let filters = [];
  let count = list.children.length;
  let lastChanged;
  const all = () => (rows ??= JSON.parse(data.textContent));
  const textOf = (row) => (row.text ??= row.html.replace(/<[^>]*>/g, "").toLowerCase());
  const wordsOf = (search) => search.toLowerCase().replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll('"', "&quot;").split(" ");
  const fits = (row) => filters.every(([name, value]) =>
    name === "search" ? wordsOf(value).every((word) => textOf(row).includes(word)) : row.keys[name].includes(value));

  function extend(limit) {
    matches ??= all();
    list.insertAdjacentHTML("beforeend", matches.slice(count, limit).map((row) => row.html).join(""));
    count = list.children.length;
    more.hidden = count >= matches.length;
    shown.textContent = "Showing " + count + " of " + matches.length + ".";
  }

  function updateLinks() {
    for (const finding of openFindings())
      finding.querySelector(".permalink").setAttribute("href", hashOf([...filters, ...asCases([idOf(finding)])]));
  }

  // Makes the list what the address says.
  function render() {
    const state = address();
    const open = new Set(state.getAll("case"));
    filters = [...state].filter(([name, value]) => value && names.includes(name));
    for (const field of form.elements) {
      const value = state.get(field.name) ?? "";
      if (field.value !== value) field.value = value;
    }
    matches = all().filter(fits);
    // To lay out thousands of findings for the sake of one would take seconds, so such a one comes first.
    const far = new Set(matches.filter((row, at) => at >= ${MAX_LAID_OUT} && open.has(row.id)));
    matches = [...far, ...matches.filter((row) => !far.has(row))];
    list.replaceChildren();
    count = 0;
    extend(Math.max(history.state?.count ?? ${PAGE_SIZE}, matches.findLastIndex((row) => open.has(row.id)) + 1));
    for (const finding of list.children) finding.open = open.has(idOf(finding));
    updateLinks();
    filtered.hidden = filters.length === 0;
    filtered.firstChild.textContent = "Filtered to " + matches.length + " of " + all().length + " findings, by " + filters.map((pair) => pair.join(": ")).join(", ") + ".";
  }

  // Goes to the place that a new address names. On Back and on a reload, the browser restores the place itself.
  function arrive() {
    history.replaceState({}, "");
    render();
    const at = location.hash.includes("=") ? address().get("at") : location.hash.slice(1);
    const place = document.getElementById(at) ?? openFindings().at(-1) ?? document.getElementById("findings");
    place.scrollIntoView();
    place.querySelector("h2, summary")?.focus({ preventScroll: true });
  }

  function remember() {
    history.replaceState({ count }, "", hashOf([...filters, ...asCases(openFindings().map(idOf))]));
    lastChanged = undefined;
    updateLinks();
  }

  form.addEventListener("input", ({ target }) => {
    // One step back undoes a whole search, and not a letter of it.
    const isTyping = target === lastChanged && target.name === "search";
    history[isTyping ? "replaceState" : "pushState"]({}, "", hashOf([...new FormData(form)].filter(([, value]) => value)));
    lastChanged = target;
    render();
  });
  // The toggle event would also come when printing opens the findings.
  list.addEventListener("click", (event) => {
    const finding = event.target.closest("summary")?.parentElement;
    if (!finding) return;
    event.preventDefault();
    finding.open = !finding.open;
    remember();
  });
  addEventListener("click", (event) => {
    const hash = event.target.closest("a")?.getAttribute("href");
    if (!hash?.startsWith("#") || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    // A link to a section leaves the list as it is.
    const kept = [...filters, ...asCases(address().getAll("case"))];
    history.replaceState({ count }, "");
    history.pushState({}, "", hash.includes("=") || kept.length === 0 ? hash : hashOf([...kept, ["at", hash.slice(1)]]));
    lastChanged = undefined;
    arrive();
  });
  // An address that was typed has no state.
  const follow = () => (history.state || !location.hash ? render() : arrive());
  addEventListener("popstate", () => {
    lastChanged = undefined;
    follow();
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", () => {
    const next = count;
    extend(count + ${PAGE_SIZE});
    remember();
    list.children[next].querySelector("summary").focus();
  });
  form.hidden = false;
  more.hidden = count >= Number(list.dataset.total);
  if (location.hash || history.state) follow();
  addEventListener("beforeprint", () => extend(${MAX_LAID_OUT}));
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
