import { Parser } from "htmlparser2";
import { shorten } from "../../../core/words.ts";
import { formatByContent } from "./format.ts";
import {
  asParagraphs,
  type Collector,
  checkLevel,
  decodeText,
  describeSameColour,
  isSameColour,
  PICTURES_NOTE,
  type Reader,
  type Run,
} from "./part.ts";
import { unzip } from "./zip.ts";

/** Names have no prefix, since a file may choose any. */
interface Element {
  name: string;
  attributes: Record<string, string>;
  children: (Element | string)[];
  /** The first child of each name. Every run looks up its paragraph's properties, and a paragraph may have a million runs. */
  firsts?: Map<string, Element>;
}

/** Parts are recognised by their root element, since a file may give them any path. Other parts are named by their path. */
const PLACES = new Map<string, Omit<Run, "text">>([
  ["document", { where: "the body" }],
  ["hdr", { where: "a header" }],
  ["ftr", { where: "a footer" }],
  ["footnotes", { where: "a footnote" }],
  ["endnotes", { where: "an endnote" }],
  ["comments", { where: "the comments", hidden: "a comment" }],
  ["coreProperties", { where: "the properties", hidden: "metadata" }],
  ["Properties", { where: "the properties", hidden: "metadata" }],
]);
const CHARACTER_ELEMENTS = new Map([
  ["br", "\n"],
  ["cr", "\n"],
  ["tab", "\t"],
  ["noBreakHyphen", "-"],
]);
const HIDDEN_ELEMENTS = new Map([
  ["del", "deleted text"],
  ["moveFrom", "deleted text"],
  ["instrText", "a field code"],
]);
const NO_TEXT = /\/$|\.(odttf|fntdata)$|\/printerSettings\d*\.bin$/i;
const DRAWING = /\.(emf|wmf|emz|wmz|bmp|wdp|pict?)$/i;

/** So few children are searched faster than they are indexed. */
const MIN_INDEXED_CHILDREN = 16;
/** No real size is longer. A style's value is parsed again for each run, so a huge one would be slow. */
const MAX_VALUE = 16;

const local = (name: string): string => name.slice(name.indexOf(":") + 1);

function parse(path: string, xml: string): Element {
  const top: Element = { name: "", attributes: {}, children: [] };
  const open = [top];
  const parser = new Parser(
    {
      onopentag(name, given) {
        checkLevel(open.length);
        const attributes = Object.fromEntries(
          Object.entries(given).map(([key, value]) => [local(key), value]),
        );
        const element = { name: local(name), attributes, children: [] };
        open.at(-1)?.children.push(element);
        open.push(element);
      },
      onclosetag: () => open.pop(),
      ontext: (text) => open.at(-1)?.children.push(text),
    },
    { xmlMode: true },
  );
  parser.write(xml);
  const [root, second] = elementsIn(top);
  // Word stops at the end of the root, and a lenient extractor does not.
  const hasMore = second || top.children.some((each) => typeof each === "string" && /\p{L}/u.test(each));
  if (!root || hasMore || open.length > 1) throw new Error(`its part ${path} is damaged`);
  // Entities that a file declares for itself would stay unexpanded here, and not in every extractor.
  if (xml.includes("<!ENTITY"))
    throw new Error(`its part ${path} declares entities, which Word does not allow`);
  return root;
}

const elementsIn = (parent?: Element): Element[] =>
  parent?.children.filter((each) => typeof each !== "string") ?? [];

function child(parent: Element | undefined, name: string): Element | undefined {
  if (!parent || parent.children.length < MIN_INDEXED_CHILDREN)
    return elementsIn(parent).find((each) => each.name === name);
  parent.firsts ??= new Map(
    elementsIn(parent)
      .map((each) => [each.name, each] as const)
      .reverse(),
  );
  return parent.firsts.get(name);
}

const setting = (parent: Element | undefined, name: string): string | undefined =>
  child(parent, name)?.attributes.val;

type Styles = Map<string | undefined, Element>;

/** A run's own properties, then those of its style and its paragraph's, with what each is based on. */
function layersOf(run: Element, paragraph: Element | undefined, styles: Styles): (Element | undefined)[] {
  const layers = [child(run, "rPr")];
  for (let id of [setting(layers[0], "rStyle"), setting(child(paragraph, "pPr"), "pStyle")]) {
    for (let steps = 0; id && steps < 10; steps++) {
      layers.push(child(styles.get(id), "rPr"));
      id = setting(styles.get(id), "basedOn");
    }
  }
  return layers;
}

function hiddenBy(layers: (Element | undefined)[], fill: string): string | undefined {
  const property = (name: string): Element["attributes"] | undefined =>
    layers.map((layer) => child(layer, name)).find(Boolean)?.attributes;
  const vanish = property("vanish");
  if (vanish && !/^(0|false|off)$/.test(vanish.val ?? "")) return "a hidden run";
  // In half points.
  if (Number(property("sz")?.val?.slice(0, MAX_VALUE)) < 6) return "tiny text";
  const ink = property("color")?.val ?? "";
  const paper = property("shd")?.fill ?? "auto";
  return !property("highlight") && isSameColour(ink, paper === "auto" ? fill : paper)
    ? describeSameColour(ink)
    : undefined;
}

function readPart(root: Element, place: Omit<Run, "text">, styles: Styles, { parts }: Collector): void {
  const [runs, extras]: [Run[], Run[]] = [[], []];
  const { where } = place;
  function walk(element: Element, outer: { hidden?: string; paragraph?: Element; fill: string }): void {
    const { name, attributes, children } = element;
    const shading = child(child(element, name === "tc" ? "tcPr" : "pPr"), "shd")?.attributes.fill;
    const fill = shading && shading !== "auto" ? shading : outer.fill;
    const paragraph = name === "p" ? element : outer.paragraph;
    const hidden =
      outer.hidden ??
      HIDDEN_ELEMENTS.get(name) ??
      (name === "r" ? hiddenBy(layersOf(element, paragraph, styles), fill) : undefined);
    for (const text of [attributes.descr, attributes.title, attributes.alt, attributes.tooltip])
      if (text) extras.push({ text, where, hidden: "a description" });
    if (name === "docVar") extras.push({ text: attributes.val ?? "", where, hidden: "a variable" });
    if (CHARACTER_ELEMENTS.has(name))
      runs.push({ text: CHARACTER_ELEMENTS.get(name) as string, where, hidden });
    const isText = /^(t|delText|instrText)$/.test(name);
    // Entities split a text into pieces.
    const text = children.filter((each) => typeof each === "string").join("");
    if (isText) runs.push({ text, where, hidden });
    else if (/\p{L}/u.test(text)) extras.push({ text, where, hidden });
    for (const each of elementsIn(element)) if (each.name !== "tabs") walk(each, { hidden, paragraph, fill });
    if (name === "p") runs.push({ text: "\n\n", where });
  }
  walk(root, { hidden: place.hidden, fill: "ffffff" });
  parts.push({ runs }, asParagraphs(extras));
}

export const read: Reader = async (bytes, collector) => {
  if (Buffer.from(bytes.subarray(0, 4)).toString("hex") === "d0cf11e0")
    throw new Error("it is encrypted, or in Word's old format; save it as .docx with no password");
  const files = [...(await unzip(bytes, collector, NO_TEXT))];
  const isXml = ([path, content]: (typeof files)[number]): boolean =>
    /\.(xml|rels|vml|svg)$/i.test(path) ||
    (!formatByContent(content) && /^\s*<\?xml/.test(new TextDecoder().decode(content.subarray(0, 20))));
  const roots = files
    .filter(isXml)
    .map(([path, content]) => ({ path, root: parse(path, decodeText(content)) }));
  const body = roots.find(({ root }) => root.name === "document" && child(root, "body"));
  if (!body) throw new Error("it is a ZIP file, and not a Word file; unpack it, or save it as PDF or text");

  const sheets = roots.filter(({ root }) => root.name === "styles");
  const styles: Styles = new Map(
    sheets.flatMap(({ root }) => elementsIn(root)).map((each) => [each.attributes.styleId, each]),
  );
  readPart(body.root, { where: "the body" }, styles, collector);
  const hasText = collector.parts[0]?.runs.some(({ text }) => text.trim());
  for (const { path, root } of roots.filter((each) => each !== body))
    readPart(root, PLACES.get(root.name) ?? { where: `the part ${shorten(path, 120)}` }, styles, collector);

  for (const [path, content] of files.filter((file) => !isXml(file))) {
    const isPicture = DRAWING.test(path) || formatByContent(content) === "image";
    if (isPicture && /^docProps\/thumbnail/.test(path)) continue;
    if (isPicture && hasText) collector.notes.push(PICTURES_NOTE);
    else await collector.inner(`the part ${path}`, path, content);
  }
};
