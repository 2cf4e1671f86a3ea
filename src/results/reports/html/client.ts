export const PAGE_SIZE = 50;
const PRINT_SIZE = 500;

/** The page's only script. It inserts markup that was escaped when the report was written, and no other. */
export const CLIENT = `
const [data, form, list, more, shown] = ["rows", "filters", "list", "more", "shown"].map((id) => document.getElementById(id));
if (data) {
  let rows;
  let matches;
  let count = list.children.length;
  const all = () => (rows ??= JSON.parse(data.textContent));
  const textOf = (row) => (row.text ??= row.html.replace(/<[^>]*>/g, "").toLowerCase());

  function extend(limit) {
    matches ??= all();
    list.insertAdjacentHTML("beforeend", matches.slice(count, limit).map((row) => row.html).join(""));
    count = list.children.length;
    more.hidden = count >= matches.length;
    shown.textContent = "Showing " + count + " of " + matches.length + ".";
  }

  form.addEventListener("input", () => {
    const [search, ...selects] = [...form.elements].map((field) => field.value);
    const words = search.toLowerCase().replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll('"', "&quot;").split(" ").filter(Boolean);
    matches = all().filter((row) =>
      selects.every((value, index) => !value || row.keys[index] === value) && words.every((word) => textOf(row).includes(word)));
    list.replaceChildren();
    count = 0;
    extend(${PAGE_SIZE});
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", () => {
    const next = count;
    extend(count + ${PAGE_SIZE});
    list.children[next].querySelector("summary").focus();
  });
  form.hidden = false;
  more.hidden = count >= Number(list.dataset.total);

  let closed = [];
  addEventListener("beforeprint", () => {
    extend(${PRINT_SIZE});
    closed = [...document.querySelectorAll("details:not([open])")];
    for (const details of closed) details.open = true;
  });
  addEventListener("afterprint", () => {
    for (const details of closed) details.open = false;
  });
}
`;
