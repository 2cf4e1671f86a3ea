import {
  type Document,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  parseDocument,
  visit,
  type YAMLMap,
} from "yaml";
import { isRecord } from "../../../core/json.ts";
import { printableLine } from "../../../support/text/printable.ts";

const asComment = (text: string): string =>
  text
    .split("\n")
    .map((line) => ` ${printableLine(line)}`)
    .join("\n");

/** A config that is only ever added to, so that the user's own keys and comments stay. */
export class Draft {
  readonly #document: Document;
  readonly #endNotes: string[] = [];

  constructor(text: string) {
    this.#document = parseDocument(text, { merge: true });
    // A number such as 0420 must be written back as it was typed.
    visit(this.#document, {
      Scalar(_key, node) {
        if (typeof node.value === "number" && node.source !== String(node.value)) node.value = node.source;
      },
    });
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

  has(path: (string | number)[]): boolean {
    return this.#document.hasIn(path);
  }

  /** Sets a key, unless it is set. In a mapping that is there, it sets each key that is not. */
  add(path: (string | number)[], value: unknown, comment?: string, flowFrom = 0): void {
    if (value === undefined) return;
    const old = this.#document.getIn(path, true);
    if (isMap(old) && isRecord(value))
      for (const key of Object.keys(value)) this.add([...path, key], value[key]);
    if (old !== undefined && !(isScalar(old) && old.value === null)) return;
    if (path.length > 1) this.add(path.slice(0, -1), {}, undefined, Infinity);
    const parent = path.length > 1 ? this.#document.getIn(path.slice(0, -1), true) : this.#document.contents;
    // An alias leads to a mapping that other places share.
    if (!isMap(parent) || parent.items.some(({ key }) => isScalar(key) && key.source === "<<")) return;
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
  append(path: (string | number)[], item: unknown, comment?: string): void {
    this.add(path, [], undefined, Infinity);
    const old = this.#document.getIn(path, true);
    if (!isSeq(old)) this.#document.setIn(path, this.#document.createNode([old]));
    const list = this.#document.getIn(path, true);
    if (!isSeq(list)) return;
    list.flow = false;
    list.items.push(Object.assign(this.#node(item, 1), { commentBefore: comment && asComment(comment) }));
  }

  /** Changes a key's value, and keeps the old one in a comment. */
  replace(path: string[], value: unknown): void {
    const old = this.#document.getIn(path, true);
    if (!isNode(old)) return void this.add(path, value);
    const was = JSON.stringify(old.toJS(this.#document));
    if (was === JSON.stringify(value)) return;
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
    return notes.length > 0 ? `${text}\n${notes.join("")}` : text;
  }
}
