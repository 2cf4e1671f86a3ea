// Installs what a scan of a real model needs under .cache/real-model, apart from the project's dependencies.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const HOME = join(ROOT, ".cache/real-model");

function run(command, ...args) {
  mkdirSync(HOME, { recursive: true });
  const { status, error } = spawnSync(command, args, { cwd: HOME, stdio: ["ignore", 2, 2] });
  if (status !== 0) throw new Error(`${command} ${args[0]} failed: ${error?.message ?? `exit ${status}`}`);
}

const isOnPath = (command) => !spawnSync(command, ["--version"]).error;

/** The product's own model lookup and pinned version. The package does not export them, so they are built here. */
export async function loadInternals() {
  const { build } = await import("tsdown");
  const outDir = join(HOME, "lib");
  const names = ["locate", "llama-cpp"];
  const entry = names.map((name) => `src/models/local/${name}.ts`);
  await build({ config: false, cwd: ROOT, entry, outDir, dts: false, logLevel: "error" });
  const modules = await Promise.all(names.map((name) => import(pathToFileURL(join(outDir, `${name}.mjs`)))));
  return Object.assign({}, ...modules);
}

/** Installs node-llama-cpp with this platform's binary only, and returns the node_modules folder. */
export function installRuntime({ name, version }) {
  const modules = join(HOME, "node_modules");
  const done = join(modules, `.installed-${version}`);
  if (existsSync(done)) return modules;

  const platform = { "darwin-arm64": "mac-arm64-metal", "darwin-x64": "mac-x64" };
  const here = `${process.platform}-${process.arch}`;
  const packages = [`${name}@${version}`, `@${name}/${platform[here] ?? here}@${version}`];
  writeFileSync(join(HOME, "package.json"), '{ "private": true }\n');
  // Without scripts, it can neither download nor build llama.cpp.
  const flags = ["--prefix=.", "--omit=optional", "--ignore-scripts", "--no-audit", "--no-fund"];
  run("npm", "install", "--save-exact", ...flags, ...packages);
  writeFileSync(done, "");
  return modules;
}

export function findServer() {
  if (process.env.LLAMA_SERVER) return process.env.LLAMA_SERVER;
  if (isOnPath("llama-server")) return "llama-server";

  const prefix = join(HOME, "llama.cpp");
  const server = join(prefix, "bin/llama-server");
  if (existsSync(server)) return server;
  if (!isOnPath("micromamba")) {
    throw new Error(
      "llama-server was not found. Put it on PATH, set LLAMA_SERVER, install micromamba, or pass --only local.",
    );
  }
  const channel = ["--override-channels", "--channel", "conda-forge"];
  run("micromamba", "create", "--yes", "--quiet", "--prefix", prefix, ...channel, "llama.cpp=*=cpu*");
  return server;
}
