import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isSeq,
  type Node,
  parseDocument,
  type Scalar,
  type Tags,
  visit,
  type YAMLMap,
} from "yaml";
import { isRecord, valueAt } from "../../../core/json.ts";
import { asSlot } from "../../../support/files/yaml.ts";
import { printableLine } from "../../../support/text/printable.ts";

type Path = (string | number)[];

/** A number such as 0420 must be written back as it was typed, and stay a number. */
const withNumbersAsTyped = (tags: Tags): Tags =>
  tags.map((tag) =>
    typeof tag === "object" && !tag.collection && /:(int|float)$/.test(tag.tag)
      ? { ...tag, stringify: ({ source, value }: Scalar) => source ?? String(value) }
      : tag,
  );

const asComment = (text: string): string =>
  text
    .split("\n")
    .map((line) => ` ${printableLine(line)}`)
    .join("\n");

/** A config that is only ever added to, so that the user's own keys and comments stay. */
export class Draft {
  readonly #document: Document;
  readonly #lineEnd: string;
  readonly #endNotes: string[] = [];

  constructor(text: string) {
    this.#document = parseDocument(text, { merge: true, customTags: withNumbersAsTyped });
    this.#lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
    visit(this.#document, { Map: (_key, node) => asSlot(node, text) });
    if (!isMap(this.#document.contents)) {
      const { commentBefore, comment } = this.#document;
      Object.assign(this.#document, {
        contents: this.#document.createNode({}),
        commentBefore: commentBefore ?? comment,
        comment: null,
      });
    }
  }

  /** A value on one line, from this depth down. */
  #node(value: unknown, flowFrom: number): Node {
    const node = this.#document.createNode(value, { aliasDuplicateObjects: false });
    visit(node, (_key, item, parents) => {
      if (isCollection(item) && parents.filter(isCollection).length >= flowFrom) item.flow = true;
    });
    return node;
  }

  /** What a node or the whole config says, with aliases and merged keys followed. */
  #valueOf(node: Node | null = this.#document.contents): unknown {
    // Reading the config has already held its aliases to a limit.
    return node?.toJS(this.#document, { maxAliasCount: -1 });
  }

  #at = (path: Path): unknown => valueAt(this.#valueOf(), path.map(String));

  has(path: Path): boolean {
    return this.#at(path) !== undefined;
  }

  /** The node at a path, made safe to change: what it shares with other places, through an alias or `<<`, is written out. */
  #unshared(path: Path): unknown {
    const document = this.#document;
    for (let length = 1; length <= path.length; length++) {
      const place = path.slice(0, length);
      const node = document.getIn(place, true);
      if (isAlias(node) || (node === undefined && this.has(place)))
        document.setIn(place, this.#node(this.#at(place), 1));
      else if (isNode(node) && node.anchor)
        visit(document, {
          Alias: (_key, alias) =>
            alias.resolve(document) === node ? this.#node(this.#valueOf(node), 0) : undefined,
        });
    }
    return document.getIn(path, true);
  }

  /** Sets a key, unless it is set. In a mapping that is there, it sets each key that is not. */
  add(path: Path, value: unknown, comment?: string, flowFrom = 0): void {
    if (value === undefined) return;
    const now = this.#at(path);
    if (isRecord(now) && isRecord(value))
      for (const key of Object.keys(value)) this.add([...path, key], value[key]);
    if (now !== undefined && now !== null) return;
    if (path.length > 1) this.add(path.slice(0, -1), {}, undefined, Infinity);
    const parent = this.#unshared(path.slice(0, -1));
    if (!isMap(parent)) return;
    const old = parent.get(path.at(-1), true);
    const node = this.#node(value, flowFrom);
    if (old)
      return void parent.set(
        path.at(-1),
        Object.assign(node, { commentBefore: (old as Node).commentBefore ?? (old as Node).comment }),
      );
    const pair = this.#document.createPair(path.at(-1), node);
    Object.assign(pair.key as Node, {
      commentBefore: comment && asComment(comment),
      spaceBefore: path.length === 1 && parent.items.length > 0,
    });
    if (comment) parent.flow = false;
    (parent as YAMLMap).items.push(pair);
  }

  /** Adds an item to a list. One value in a list's place becomes its first item. */
  append(path: Path, item: unknown, comment?: string): void {
    this.add(path, [], undefined, Infinity);
    const old = this.#unshared(path);
    if (!isSeq(old)) this.#document.setIn(path, this.#document.createNode([old]));
    const list = this.#document.getIn(path, true);
    if (!isSeq(list)) return;
    list.flow = false;
    list.items.push(Object.assign(this.#node(item, 1), { commentBefore: comment && asComment(comment) }));
  }

  /** Changes a key's value, and keeps the old one in a comment. */
  replace(path: string[], value: unknown): void {
    const was = JSON.stringify(this.#at(path));
    if (was === JSON.stringify(value)) return;
    const old = this.#unshared(path);
    if (!isNode(old)) return void this.add(path, value);
    const comment = `${asComment(`was: ${was}`)}${old.comment ? ` #${old.comment}` : ""}`;
    this.#document.setIn(
      path,
      Object.assign(this.#node(value, 0), { comment, commentBefore: old.commentBefore }),
    );
  }

  /** Adds a comment at the end, unless the file has it. */
  note(text: string): void {
    this.#endNotes.push(asComment(text));
  }

  toString(): string {
    const text = this.#document.toString({ lineWidth: 0 });
    const notes = this.#endNotes
      .map((note) => `${note.replace(/^/gm, "#")}\n`)
      .filter((note) => !text.includes(note));
    return (notes.length > 0 ? `${text}\n${notes.join("")}` : text).replace(/\r?\n/g, this.#lineEnd);
  }

  /** For a file that must stay JSON, and so can hold no comments. */
  toJson(): string {
    return `${JSON.stringify(this.#valueOf(), null, 2)}\n`;
  }
}
