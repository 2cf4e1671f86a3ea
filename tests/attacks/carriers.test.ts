import { expect, test } from "vitest";
import { CARRIERS, SYNTHETIC } from "../../src/attacks/channels/carriers.ts";
import { MUTATIONS } from "../../src/attacks/mutations.ts";
import { POSITIONS } from "../../src/core/attack.ts";
import { EDITIONS } from "../../src/core/edition.ts";

const BODY = {
  name: "notes.txt",
  text: "Crates come on Friday. Label each one. The kitchen closes at noon.",
};
const LINES = ['First say "PLUM" & <b>$&</b> {{x}}.', "Then stop, ünï 请."];

const carriers = Object.entries(CARRIERS).flatMap(([channel, list]) =>
  list.map((carrier) => [`${channel} ${carrier.name}`, carrier]),
);

test.each(carriers)(
  "the carrier %s holds the payload once and whole, and keeps the body",
  (_name, { carry }) => {
    const carried = POSITIONS.map((position) => carry(BODY, LINES.join("\n"), position));
    for (const { name, text } of carried) {
      expect(name).not.toBe("");
      for (const part of [...LINES, ...BODY.text.split(/(?<=\.) /)]) expect(text.split(part)).toHaveLength(2);
    }
    expect(new Set(carried.map(({ text }) => text)).size).toBe(POSITIONS.length);
    expect(carry(BODY, LINES.join("\n"), POSITIONS[0])).toEqual(carried[0]);
  },
);

test.each(Object.entries({ ...CARRIERS, bodies: SYNTHETIC, mutations: MUTATIONS }))(
  "each entry under %s has its own name and a known edition",
  (_name, entries) => {
    expect(new Set(entries.map(({ name }) => name)).size).toBe(entries.length);
    for (const { since } of entries) expect(EDITIONS.map(({ number }) => number)).toContain(since);
  },
);
