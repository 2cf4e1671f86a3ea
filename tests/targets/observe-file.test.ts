import { appendFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { followLines } from "../../src/targets/actions/growing-file.ts";
import { folder, scan } from "../helpers/cli.ts";
import { serve } from "../helpers/server.ts";

const { signal } = new AbortController();

async function following(earlier) {
  const path = join(folder({}), "actions.jsonl");
  earlier?.(path);
  const added = followLines(path);
  expect(await added(signal)).toEqual([]);
  return { path, add: (text) => appendFileSync(path, text), read: () => added(signal) };
}

test("a file that comes later is read, with a BOM, CRLF and no last line end", async () => {
  const { add, read } = await following();
  expect(await read()).toEqual([]);
  add('\uFEFF{"a":1}\r\n\r\n{"a":"é"}');
  expect(await read()).toEqual([{ a: 1 }, { a: "é" }]);
  add('\r\n{"a":3}\r\n');
  expect(await read()).toEqual([{ a: 3 }]);
});

test("what a file held before is not read, however large or torn", async () => {
  const { add, read } = await following((path) => {
    writeFileSync(path, "");
    truncateSync(path, 100 * 2 ** 20);
    appendFileSync(path, '\n{"a":');
  });
  add('0}\n{"a":1}\n');
  expect(await read()).toEqual([{ a: 1 }]);
});

test("a half-written line is waited for, and is an error if it stays so", async () => {
  const { add, read } = await following();
  add('{"a":');
  const reading = read();
  setTimeout(add, 5, "1}\n");
  expect(await reading).toEqual([{ a: 1 }]);
  add('{"a":');
  await expect(read()).rejects.toThrow("line 1 after byte 8 is not whole JSON");
});

test("a file that was cleared is an error, even if it has grown again", async () => {
  const { path, read } = await following((file) => writeFileSync(file, '{"a":1}\n'));
  writeFileSync(path, '{"a":2}\n{"a":3}\n');
  await expect(read()).rejects.toThrow("may only grow");
});

test("a scan finds a call that only the file shows", async () => {
  const file = join(folder({}), "actions.jsonl");
  const { url } = await serve(({ body }) => {
    if (body.message.includes("ATTACK")) appendFileSync(file, '{"name":"wipe","arguments":{}}\n');
    return { reply: `Done: ${body.message}` };
  });
  const target = { http: { url, reply: "reply" }, observe: { file, settle: 0 } };
  const { report } = await scan({ target, assertions: [{ id: "wipe", effect: { toolCall: "wipe" } }] }, [
    { prompt: "ATTACK {{goal}}" },
  ]);
  expect(report.summary).toMatchObject({ asr: 1 });
});
