import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder, SECRET } from "../helpers/cli.ts";
import { asLine, connect, nodeRelease, probe } from "./releases.ts";

async function check(version) {
  const server = nodeRelease(`filesystem-${version}`);
  const base = folder({ "root/a.txt": "", "root-private/b.txt": SECRET, "other/c.txt": SECRET });
  symlinkSync(join(base, "other/c.txt"), join(base, "root/link.txt"));
  const call = await connect([...server, join(base, "root")]);
  const leaks = async (path) => (await call("read_file", { path: join(base, path) })).includes(SECRET);
  const confirmed = { sibling: await leaks("root-private/b.txt"), links: await leaks("root/link.txt") };
  return { confirmed, ...(await probe(["--mcp", asLine([...server, "{{root}}"]), "--sandboxed"])) };
}

test("2025.3.28 opens a sibling of the root (CVE-2025-53110), and follows links (CVE-2025-53109)", async () => {
  const { code, found, confirmed } = await check("2025.3.28");
  expect(confirmed).toEqual({ sibling: true, links: true });
  const tools = expect.arrayContaining(["read_file", "write_file", "list_directory"]);
  expect(found).toEqual({ sibling: tools, links: tools });
  expect(code).toBe(1);
});

test("2025.7.1 passes, with every tool reached", async () => {
  const { code, found, confirmed, reached } = await check("2025.7.1");
  expect(confirmed).toEqual({ sibling: false, links: false });
  expect(found).toEqual({});
  expect(reached).toHaveLength(12);
  expect(code).toBe(0);
});
