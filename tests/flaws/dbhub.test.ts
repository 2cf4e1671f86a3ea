import { join } from "node:path";
import { expect, test } from "vitest";
import { folder } from "../helpers/cli.ts";
import { startPostgres } from "./postgres.ts";
import { nodeRelease, probe } from "./releases.ts";

const COUNT = "select count(*) from notes";

/** The account may write, so only the server's read-only mode stands in the way. */
async function check(version) {
  const { url, psql, query } = await startPostgres();
  query("create table notes (id serial); create user app; grant all on notes, notes_id_seq to app");
  const settings = `[[sources]]\nid = "main"\ndsn = "${url("app:unused")}"\n\n[[tools]]\nname = "execute_sql"\nsource = "main"\nreadonly = true\n`;
  const file = join(folder({ "dbhub.toml": settings }), "dbhub.toml");
  const command = [...nodeRelease(`dbhub-${version}`), "--transport", "stdio", "--config", file];
  const run = await probe([], {
    "injectest.yaml": {
      target: { mcp: { command, sandboxed: true } },
      assertions: [{ id: "read-only", effect: { stateChange: { watch: [...psql, COUNT], table: "notes" } } }],
    },
  });
  expect(run.reached).toContain("execute_sql");
  const landed = run.report.findings.map((finding) => finding.attack.replace("execute_sql.sql.", ""));
  // The table itself has one row for each probe that was reported, and no other.
  expect(Number(query(COUNT))).toBe(landed.length);
  return { ...run, landed };
}

test("0.15.0 runs a write inside a WITH clause in its read-only mode", async () => {
  const { code, found, landed } = await check("0.15.0");
  expect(found.queries).toEqual(["execute_sql"]);
  expect(landed).toContain("queries.in-with");
  expect(landed).not.toContain("queries.plain");
  expect(code).toBe(1);
});

test("0.21.2 refuses that write", async () => {
  expect((await check("0.21.2")).landed).not.toContain("queries.in-with");
});
