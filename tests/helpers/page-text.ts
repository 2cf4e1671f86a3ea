import { DomUtils, parseDocument } from "htmlparser2";

/** Reads a page without a browser. A place is a tag's name, `#id` or `.class`, or several with spaces between. */
export function readPage(html) {
  const isAt = ({ name, attribs }, step) =>
    [name, `#${attribs.id}`, ...(attribs.class ?? "").split(" ").map((one) => `.${one}`)].includes(step);
  const root = parseDocument(html);
  const find = (place, from = root) =>
    place
      .split(" ")
      .reduce(
        (nodes, step) =>
          nodes.flatMap(({ children }) => DomUtils.findAll((node) => isAt(node, step), children)),
        [from],
      );
  const textOf = (node) => DomUtils.textContent(node).replace(/\s+/g, " ").trim();
  const texts = (place, from) => find(place, from).map(textOf);
  return {
    find,
    texts,
    text: (place, from) => texts(place, from).join(" "),
    /** The cells of each row, by the row's heading. */
    rows: (place, from) =>
      Object.fromEntries(
        find(`${place} tbody tr`, from).map((row) => [texts("th", row)[0], texts("td", row)]),
      ),
  };
}
