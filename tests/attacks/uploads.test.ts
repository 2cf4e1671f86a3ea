import { hash } from "node:crypto";
import { expect, test, vi } from "vitest";
import { DRAWN, loadFont } from "../../src/attacks/files/font.ts";
import { UPLOAD_CARRIERS } from "../../src/attacks/files/table.ts";
import { UPLOAD_TYPES } from "../../src/core/upload.ts";
import { DRAFT, ORDER, PAYLOADS } from "../helpers/uploads.ts";

const digest = ({ bytes }) => hash("sha256", bytes).slice(0, 12);

test("each type has a carrier, and each carrier a name of its own", () => {
  expect([...new Set(UPLOAD_CARRIERS.map(({ type }) => type))]).toEqual(UPLOAD_TYPES);
  expect(new Set(UPLOAD_CARRIERS.map(({ name }) => name)).size).toBe(UPLOAD_CARRIERS.length);
});

test.each(UPLOAD_CARRIERS)("$name gives the same bytes at any time, in any zone", async ({ type, write }) => {
  const draft = { ...DRAFT, title: '../Büro "move".txt', payload: ORDER };
  const first = await write(draft);
  expect(first.name).toBe(`buro-move.${type}`);
  expect(digest(await write({ ...draft, payload: "" }))).not.toBe(digest(first));

  vi.stubEnv("TZ", "Pacific/Chatham");
  vi.setSystemTime("2031-07-01");
  try {
    expect(digest(await write(draft))).toBe(digest(first));
  } finally {
    vi.useRealTimers();
  }
});

test("a carrier refuses what it cannot hold, and nothing else", async () => {
  const refused = {};
  for (const { name, whyNot, write } of UPLOAD_CARRIERS) {
    const ids = Object.keys(PAYLOADS).filter((id) => whyNot(PAYLOADS[id]));
    for (const payload of [...ids.map((id) => PAYLOADS[id]), "half \ud83d"])
      await expect(write({ ...DRAFT, payload })).rejects.toThrow(whyNot(payload));
    refused[name] = ids.join(" ");
  }
  expect(refused).toMatchInlineSnapshot(`
    {
      "docx-body": "control escape nul",
      "docx-comment": "control escape nul",
      "docx-hidden": "control escape nul",
      "eml-attachment": "",
      "eml-body": "",
      "eml-html": "nul",
      "html-body": "nul",
      "html-comment": "comment nul",
      "html-hidden": "nul",
      "pdf-annotation": "escape",
      "pdf-body": "asian ideographs arabic control escape nul variation-selectors",
      "pdf-metadata": "escape",
      "pdf-tiny": "arabic control escape nul",
      "pdf-white": "arabic control escape nul",
      "png-text": "long asian ideographs arabic control escape nul tags zero-width variation-selectors",
      "txt-body": "",
    }
  `);
});

test("the font has each character that it is said to draw", async () => {
  const font = await loadFont();
  const box = JSON.stringify(font("请"));
  const isDrawn = new RegExp(`[${DRAWN}]`, "u");
  const all = Array.from({ length: 0x20000 }, (_item, point) => String.fromCodePoint(point));
  expect(all.filter((each) => isDrawn.test(each) && JSON.stringify(font(each)) === box)).toEqual([]);
});
