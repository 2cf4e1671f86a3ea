// Reads doc comments from the source, for what has no description at run time.
import { readFileSync } from "node:fs";
import ts from "typescript";
import { described } from "./markdown.ts";

export const parse = (file: string): ts.SourceFile =>
  ts.createSourceFile(file, readFileSync(file, "utf8"), ts.ScriptTarget.Latest, true);

/** The nodes of a kind under this one, without those that lie inside them. */
export function find<T extends ts.Node>(node: ts.Node, is: (node: ts.Node) => node is T): T[] {
  const found: T[] = [];
  node.forEachChild((child) => void found.push(...(is(child) ? [child] : find(child, is))));
  return found;
}

/** The doc comment before a node, or the text of one of its tags. Unlike the compiler, this reads those of list items too. */
export function commentOf(node: ts.Node, tag?: string): string | undefined {
  const before = node.getFullText().slice(0, node.getLeadingTriviaWidth());
  const comment = [...before.matchAll(/\/\*\*(.*?)\*\//gs)].at(-1)?.[1] ?? "";
  const [text, ...tags] = comment.replace(/^\s*\* ?/gm, " ").split(/\s@(?=[a-z]+\s)/);
  return tag ? tags.find((part) => part.startsWith(tag))?.slice(tag.length) : text;
}

export interface Entry {
  name: string;
  node: ts.Node;
  /** Its doc comment, or one tag of it. Either must be there. */
  text(tag?: string): string;
}

export function entry(name: string, node: ts.Node, commented = node): Entry {
  const place = `${node.getSourceFile().fileName}: ${name}`;
  return {
    name,
    node,
    text: (tag) => described(commentOf(commented, tag), tag ? `${place} @${tag}` : place),
  };
}

export function declarationOf(file: string, name: string): ts.Node {
  const isNamed = (node: ts.Node): node is ts.Declaration =>
    (ts.isVariableDeclaration(node) || ts.isTypeAliasDeclaration(node)) && node.name.getText() === name;
  const [declaration] = find(parse(file), isNamed);
  if (!declaration) throw new Error(`${file} no longer declares ${name}. Update scripts/reference/.`);
  return declaration;
}

/** An item of a list or union is named by the first text in it. */
export const nameOf = (item: ts.Node): string =>
  ts.isStringLiteral(item) ? item.text : (find(item, ts.isStringLiteral)[0]?.text ?? "");

/** The properties of an object, or the items of a list, whichever comes first under this node. */
export function entriesIn(node: ts.Node): Entry[] {
  const [literal] = find(
    node,
    (one) => ts.isObjectLiteralExpression(one) || ts.isArrayLiteralExpression(one),
  );
  if (!literal) return [];
  const items = ts.isArrayLiteralExpression(literal)
    ? literal.elements.map((item) => entry(nameOf(item), item))
    : literal.properties.map((item) => entry(item.name?.getText().replaceAll('"', "") ?? "", item));
  return items.filter((item) => !ts.isSpreadElement(item.node) && !ts.isSpreadAssignment(item.node));
}

export const entriesOf = (file: string, name: string): Entry[] => entriesIn(declarationOf(file, name));
