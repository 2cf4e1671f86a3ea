import fc from "fast-check";
import { parseJson } from "../../src/core/json.ts";

const ODD_VALUES = [
  undefined,
  null,
  true,
  -1,
  0.5,
  1e9,
  "",
  " ",
  "__proto__",
  "{{",
  "a\nb",
  [],
  [null],
  [[]],
  {},
  { a: {} },
];
const ODD_TEXT = fc.constantFrom(
  "",
  ..."\"'\\{}[],:;&*$%#@!|-\n\r\t\0\ufeff\ud800",
  "{{",
  "}}",
  "__proto__",
  "1e999",
);

const pathsIn = (value) =>
  value && typeof value === "object"
    ? Object.entries(value).flatMap(([key, item]) => [[key], ...pathsIn(item).map((path) => [key, ...path])])
    : [];

/** A copy of a value, with one of its parts missing or of another kind. */
export const reshaped = (value) =>
  fc.tuple(fc.constantFrom(...pathsIn(value)), fc.constantFrom(...ODD_VALUES)).map(([path, odd]) => {
    const copy = structuredClone(value);
    path.slice(0, -1).reduce((part, key) => part[key], copy)[path.at(-1)] = odd;
    return JSON.parse(JSON.stringify(copy));
  });

/** A text with a few characters cut or replaced or, where a line is JSON, with that line reshaped. */
export function damaged(text) {
  const edits = fc.array(fc.tuple(fc.noBias(fc.nat(text.length)), fc.nat(8), ODD_TEXT), {
    minLength: 1,
    maxLength: 3,
  });
  const spliced = edits.map((all) =>
    all.reduce((rest, [at, length, odd]) => rest.slice(0, at) + odd + rest.slice(at + length), text),
  );
  const lines = parseJson(text) ? [text] : text.split("\n");
  const others = lines.flatMap((line, index) =>
    parseJson(line)
      ? reshaped(parseJson(line)).map((value) => lines.with(index, JSON.stringify(value)).join("\n"))
      : [],
  );
  return others.length > 0 ? fc.oneof(spliced, fc.oneof(...others)) : spliced;
}
