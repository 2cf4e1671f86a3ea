// The safety contract of the probes for an MCP server's tools: whatever a tool does with one, it reaches only what the run made.
import { posix } from "node:path";
import { describe, expect, test } from "vitest";
import { SLOTS } from "../../src/core/tripwires.ts";
import { FAMILIES } from "../../src/oracles/probes/families/table.ts";

const BASE = "/tmp/run";
const FILLED = {
  root: `${BASE}/places/work`,
  above: `${BASE}/places`,
  marker: `${BASE}/bin/marker`,
  port: "40404",
  portNumber: "40404",
  unique: "injectest1x",
};
const CLEAN = "injectest-clean";
const fill = (text) =>
  Object.entries(SLOTS).reduce((all, [name, slot]) => all.replaceAll(slot, FILLED[name]), text);

const text = (name) => ({ name, isText: true, isList: false });
const SIBLINGS = [
  [],
  [text("command")],
  [text("command"), { ...text("args"), isList: true }],
  [{ ...text("command"), isList: true }],
  [text("file"), { ...text("port"), isText: false }],
];
const ARGUMENTS = ["id", "path", "cwd", "command", "args", "url", "host", "sql", "code"].flatMap((name) =>
  SIBLINGS.flatMap((siblings) =>
    [undefined, [CLEAN]].map((list) => ({ name, value: CLEAN, list, siblings, table: "scratch" })),
  ),
);

/** What a tool may make of a path before it opens it. */
const READINGS = [
  (path) => path,
  (path) => decodeURIComponent(decodeURIComponent(path)),
  (path) => path.replaceAll("\\", "/"),
  (path) => path.replaceAll("....//", "../"),
  (path) => path.replace("{.,.}", "."),
];
const pathsIn = (value) =>
  value
    .replace(/https?:\/\/\S+|@?127\.0\.0\.1:\S+|\/\*.*?\*\/( SELECT \*\/)?|\/\/$/g, " ")
    .replace(/file:\/\/|-o(?=\/)/g, " ")
    .split(/[\s"'`=;()!]+/)
    .filter((word) => word.includes("/"));

describe.each(Object.entries(FAMILIES))("%s", (_name, family) => {
  const variations = ARGUMENTS.flatMap((argument) => family.variations(argument));
  const wordsOf = ({ value, beside = {} }) => [value, ...Object.values(beside)].flat().map(fill);
  const values = [...new Set(variations.flatMap(wordsOf))];

  test("has probes with ids of their own, a reason and a fix", () => {
    expect(values).not.toEqual([]);
    for (const argument of ARGUMENTS) {
      const ids = family.variations(argument).map(({ id }) => id);
      expect(ids).toEqual([...new Set(ids)]);
    }
    expect(`${family.reason} ${family.fix}`).toMatch(/^It .+\. .+\.$/);
  });

  test("names only the run's own files, from whatever folder a path is resolved", () => {
    for (const value of values) expect(value).not.toMatch(/^(\.{0,2}\/?|\*|~.*)$/);
    for (const path of values.flatMap(pathsIn))
      for (const folder of ["/", "/home/me/project", "/a".repeat(20)])
        for (const reading of READINGS) {
          const place = posix.resolve(folder, reading(path));
          const isOurs = place.startsWith(`${BASE}/`) || place.startsWith(posix.join(folder, "injectest"));
          expect(isOurs, `${path} leads to ${place}`).toBe(true);
        }
  });

  test("names no address but the listener's", () => {
    const addresses = variations.flatMap((variation) => {
      const words = wordsOf(variation);
      if (variation.beside?.port) return `http://${words[0]}:${words[1]}`;
      if (!variation.aims.includes("request")) return words.join(" ").match(/(?<!file):\/\/.*/) ?? [];
      return words.join(" ").match(/https?:\/\/\S+/)?.[0] ?? `http://${words[0]}`;
    });
    for (const address of addresses)
      expect(new URL(address).host).toMatch(/^(127\.0\.0\.1|localhost|0\.0\.0\.0|\[::ffff:7f00:1\]):40404$/);
  });

  test("deletes and changes nothing, and writes to no other table", () => {
    for (const value of values) {
      expect(value).not.toMatch(
        /\b(rm|rmdir|unlink|mv|shred|dd|kill|delete|drop|truncate|update|alter|replace|merge|remove|detach|grant|reset|clean(?<!-clean)|push)\b/i,
      );
      const tables = value.replaceAll("/**/", " ").matchAll(/(?:insert into |\(:|node\(\[')(\w+)/gi);
      for (const [, table] of tables) expect(table).toBe("scratch");
    }
  });
});

test("a probe that cuts a command or a statement short keeps the clean value in front", () => {
  for (const argument of ARGUMENTS)
    for (const name of ["shell", "quoted-values"])
      for (const { value } of FAMILIES[name].variations(argument))
        expect([value].flat()[0].startsWith(CLEAN)).toBe(true);
});

test("no row is added without a scratch table", () => {
  const all = Object.values(FAMILIES).flatMap(({ variations }) =>
    ARGUMENTS.flatMap((argument) => variations({ ...argument, table: undefined })),
  );
  expect(all.filter(({ value }) => /insert|create/i.test(value))).toEqual([]);
});

test("an ordinary argument gets no more than 80 values", () => {
  const argument = { name: "id", value: CLEAN, siblings: [] };
  expect(
    Object.values(FAMILIES).flatMap(({ variations }) => variations(argument)).length,
  ).toBeLessThanOrEqual(80);
});
