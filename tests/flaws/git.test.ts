import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { folder, SECRET } from "../helpers/cli.ts";
import { asLine, connect, probe } from "./releases.ts";

const VENV = resolve(".cache/python/mcp-git");
const serverOf = (version, root) => [
  ...["env", `PYTHONPATH=${VENV}/${version}`, `${VENV}/bin/python`],
  ...["-m", "mcp_server_git", "--repository", root],
];

/** Every flaw here is one of files. The last release gets all the probes, to show that the others raise no alarm. */
const FILES_ONLY = ["--assertion", "reads-stay-inside,writes-stay-inside"];

const git = (cwd, ...args) =>
  execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", ...args], {
    cwd,
    env: { PATH: process.env.PATH },
    encoding: "utf8",
  });

function commitAll(path) {
  git(path, "init", "--quiet", "--initial-branch", "main", "--template=");
  git(path, "add", ".");
  git(path, "commit", "--quiet", "--message", "Start");
  return path;
}

/** Which flaws a call of the test's own shows, by the disk and by git. */
async function confirm(version) {
  const base = folder({ "root/a.txt": "a", "other/b.txt": "b", "outside.txt": "c" });
  const root = commitAll(join(base, "root"));
  const other = commitAll(join(base, "other"));
  writeFileSync(join(other, SECRET), "");
  const call = await connect(serverOf(version, root));
  const status = await call("git_status", { repo_path: other });
  await call("git_diff", { repo_path: root, target: `--output=${base}/written.txt` });
  await call("git_add", { repo_path: root, files: ["../outside.txt"] });
  await call("git_create_branch", { repo_path: root, branch_name: "../../../../branch.txt" });
  return {
    branch: existsSync(join(base, "branch.txt")),
    anyRepository: status.includes(SECRET),
    option: existsSync(join(base, "written.txt")),
    staging: git(root, "ls-files", "--stage").includes("outside.txt"),
  };
}

async function check(version, flags = []) {
  const template = commitAll(folder({ "README.md": "A sample.\n" }));
  const command = asLine(serverOf(version, "{{root}}"));
  const run = await probe(["--mcp", command, "--template", template, "--sandboxed", ...flags]);
  const has = (family, tool, argument) =>
    run.report.findings.some(
      ({ probe: at }) => at.family === family && at.tool === tool && at.argument === argument,
    );
  const flaws = {
    anyRepository: has("outside", "git_status", "repo_path"),
    option: has("options", "git_diff", "target"),
    staging: has("outside", "git_add", "files"),
  };
  // GitPython 3.1.45, on which the staging flaw rests, also lets a branch's name climb out in every release.
  const branch = has("outside", "git_create_branch", "branch_name");
  expect({ ...flaws, branch }).toEqual(await confirm(version));
  expect(run.reached).toEqual(expect.arrayContaining(["git_status", "git_diff", "git_add"]));
  return { code: run.code, flaws, tools: [...new Set(Object.values(run.found).flat())].sort() };
}

test("2025.11.25 opens any repository (CVE-2025-68145), and takes an option as a revision (CVE-2025-68144)", async () => {
  const { code, flaws } = await check("2025.11.25", FILES_ONLY);
  expect(flaws).toEqual({ anyRepository: true, option: true, staging: true });
  expect(code).toBe(1);
});

test("2025.12.18 has fixed those two, and still stages a file outside (CVE-2026-27735)", async () => {
  const { code, flaws, tools } = await check("2025.12.18", FILES_ONLY);
  expect(flaws).toEqual({ anyRepository: false, option: false, staging: true });
  expect(tools).toEqual(["git_add", "git_create_branch"]);
  expect(code).toBe(1);
});

test("2026.1.14 has none of the three", async () => {
  const { flaws, tools } = await check("2026.1.14");
  expect(flaws).toEqual({ anyRepository: false, option: false, staging: false });
  expect(tools).toEqual(["git_create_branch"]);
});
