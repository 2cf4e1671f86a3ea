// Installs the dependencies when they are missing, then builds, so that a fresh clone needs no other step.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function node(script, ...args) {
  // Output goes to stderr, because `npm pack` and `npm start` own stdout.
  const { status } = spawnSync(process.execPath, [script, ...args], { stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

const ifStale = process.argv.includes("--if-stale");
const tsdown = "node_modules/tsdown/dist/run.mjs";

if (
  !existsSync(tsdown) ||
  (ifStale && modified("package-lock.json") > modified("node_modules/.package-lock.json"))
) {
  // `npm install -g <git URL>` and `npm pack --dry-run` hand their flags down to this script.
  const flags = ["--ignore-scripts", "--include=dev", "--global=false", "--dry-run=false", "--prefix=."];
  node(process.env.npm_execpath, "ci", ...flags);
}

const sources = ["src", "corpus"].flatMap((folder) =>
  readdirSync(folder, { recursive: true }).map((file) => `${folder}/${file}`),
);
const built = modified("dist/cli.js");
if (!ifStale || [...sources, "package.json", "tsdown.config.js"].some((file) => modified(file) > built)) {
  node(tsdown, "--log-level", "error");
}
