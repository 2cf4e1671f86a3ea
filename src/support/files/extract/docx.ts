import { Parser } from "htmlparser2";
import { shorten } from "../../../core/words.ts";
import { formatByContent } from "./format.ts";
import {
  blended,
  blends,
  checkLevel,
  decodeText,
  listOf,
  PICTURES,
  type Reader,
  type Run,
  type Sink,
} from "./part.ts";
import { unzip } from "./zip.ts";

/** Names have no prefix, since a file may choose any. */
interface Element {
  name: string;
  attributes: Record<string, string>;
  children: (Element | string)[];
  /** The first child of each name. Each run asks its paragraph, which may have a million. */
  firsts?: Map<string, Element>;
}

/** By a part's root, since its path too is the file's choice. Any other part is named by its path. */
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
const SIGNS = new Map([
  ["br", "\n"],
  ["cr", "\n"],
  ["tab", "\t"],
  ["noBreakHyphen", "-"],
]);
const OUT_OF_SIGHT = new Map([
  ["del", "deleted text"],
  ["moveFrom", "deleted text"],
  ["instrText", "a field code"],
]);
const NO_TEXT = /\/$|\.(odttf|fntdata)$|\/printerSettings\d*\.bin$/i;
const DRAWING = /\.(emf|wmf|emz|wmz|bmp|wdp|pict?)$/i;

/** So few children are searched faster than they are indexed. */
const FEW = 16;
/** A colour or a size is shorter. A style's are read for each of its runs. */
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
  if (!parent || parent.children.length < FEW) return elementsIn(parent).find((each) => each.name === name);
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
  return !property("highlight") && blends(ink, paper === "auto" ? fill : paper) ? blended(ink) : undefined;
}

function readPart(root: Element, place: Omit<Run, "text">, styles: Styles, { parts }: Sink): void {
  const [runs, asides]: [Run[], Run[]] = [[], []];
  const { where } = place;
  function walk(element: Element, outer: { hidden?: string; paragraph?: Element; fill: string }): void {
    const { name, attributes, children } = element;
    const shading = child(child(element, name === "tc" ? "tcPr" : "pPr"), "shd")?.attributes.fill;
    const fill = shading && shading !== "auto" ? shading : outer.fill;
    const paragraph = name === "p" ? element : outer.paragraph;
    const hidden =
      outer.hidden ??
      OUT_OF_SIGHT.get(name) ??
      (name === "r" ? hiddenBy(layersOf(element, paragraph, styles), fill) : undefined);
    for (const text of [attributes.descr, attributes.title, attributes.alt, attributes.tooltip])
      if (text) asides.push({ text, where, hidden: "a description" });
    if (name === "docVar") asides.push({ text: attributes.val ?? "", where, hidden: "a variable" });
    if (SIGNS.has(name)) runs.push({ text: SIGNS.get(name) as string, where, hidden });
    const isText = /^(t|delText|instrText)$/.test(name);
    // Entities split a text into pieces.
    const text = children.filter((each) => typeof each === "string").join("");
    if (isText) runs.push({ text, where, hidden });
    else if (/\p{L}/u.test(text)) asides.push({ text, where, hidden });
    for (const each of elementsIn(element)) if (each.name !== "tabs") walk(each, { hidden, paragraph, fill });
    if (name === "p") runs.push({ text: "\n\n", where });
  }
  walk(root, { hidden: place.hidden, fill: "ffffff" });
  parts.push({ runs }, listOf(asides));
}

export const read: Reader = async (bytes, sink) => {
  if (Buffer.from(bytes.subarray(0, 4)).toString("hex") === "d0cf11e0")
    throw new Error("it is encrypted, or in Word's old format; save it as .docx with no password");
  const files = [...(await unzip(bytes, sink, NO_TEXT))];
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
  readPart(body.root, { where: "the body" }, styles, sink);
  const hasText = sink.parts[0]?.runs.some(({ text }) => text.trim());
  for (const { path, root } of roots.filter((each) => each !== body))
    readPart(root, PLACES.get(root.name) ?? { where: `the part ${shorten(path, 120)}` }, styles, sink);

  for (const [path, content] of files.filter((file) => !isXml(file))) {
    const isPicture = DRAWING.test(path) || formatByContent(content) === "image";
    if (isPicture && /^docProps\/thumbnail/.test(path)) continue;
    if (isPicture && hasText) sink.notes.push(PICTURES);
    else await sink.inner(`the part ${path}`, path, content);
  }
};
