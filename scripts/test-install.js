// Installs the package as a user would, from a tarball and from a git URL, and uses it from another folder.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import {
  copyFileSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { isBuiltin } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import ts from "typescript";
import { footprintOf, MAX_INSTALL_MIB } from "../bench/speed/install.js";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const USE_LIBRARY = `import "injectest/defenses"; import "injectest/prompt-eval"; import { findLeaks } from "injectest"; console.log(findLeaks("a K-E-Y-1", { secrets: ["KEY1"] }).length)`;
const CLI = "node_modules/.bin/injectest";

const read = (...path) => readFileSync(join(...path), "utf8");
const { dependencies, peerDependencies } = JSON.parse(read(ROOT, "package.json"));

function run(cwd, command, ...args) {
  try {
    return execFileSync(command, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}
const install = (project, ...packages) =>
  run(project, "npm", "install", "--no-audit", "--no-fund", ...packages);
const evaluate = (cwd, code) => run(cwd, "node", "--input-type=module", "--eval", code);

function checkFootprint(project) {
  const { size, packages, scripts } = footprintOf(project);
  console.log(`${size.toFixed(1)} MiB in ${packages} packages`);
  assert.ok(size <= MAX_INSTALL_MIB, `The install is over ${MAX_INSTALL_MIB} MiB.`);
  assert.deepEqual(scripts, [], "These packages have an install script.");
  for (const name of Object.keys(peerDependencies))
    assert.ok(!existsSync(join(project, "node_modules", name)), `${name} should be optional.`);
}

/** What dist/ imports, what is declared and what `npm ls` shows an audit are the same packages. */
function checkImports(project) {
  const dist = join(project, "node_modules/injectest/dist");
  const imports = new Set(
    readdirSync(dist)
      .flatMap((file) => ts.preProcessFile(read(dist, file), true, true).importedFiles)
      .map(({ fileName }) => fileName)
      .filter((name) => !(name.startsWith(".") || name.startsWith("injectest/") || isBuiltin(name))),
  );
  const imported = new Set([...imports].map((name) => /^(@[^/]+\/)?[^/]+/.exec(name)[0]));
  // The types of @ai-sdk/provider need these, and it does not declare them.
  imported.add("@types/json-schema");
  // Its files are read, and not imported.
  imported.add("@fontsource/dejavu-sans");
  assert.deepEqual([...imported].sort(), Object.keys(dependencies).sort());
  evaluate(dist, [...imports].map((name) => `import "${name}";`).join(""));

  const listed = JSON.parse(run(project, "npm", "ls", "--all", "--json")).dependencies.injectest.dependencies;
  for (const name of imported) assert.ok(listed[name]?.version, `npm ls does not show ${name}.`);
}

function checkMissingPeer(project) {
  const flags = ["--model", "xai:m", "--base-url", "http://127.0.0.1:9", "--secret", "KESTREL-4420"];
  const env = { PATH: process.env.PATH, HOME: project, XAI_API_KEY: "none" };
  const { status, stderr } = spawnSync(CLI, ["run", ...flags], { cwd: project, env, encoding: "utf8" });
  assert.match(stderr, /npm install @ai-sdk\/xai@3$/m);
  assert.equal(status, 2);
}

/** With the compiler that builds the types, and with the next one, which is stricter about recursion. */
function checkTypes(project) {
  copyFileSync(join(ROOT, "tests/install/consumer.ts"), join(project, "consumer.mts"));
  const compilerOptions = {
    strict: true,
    module: "nodenext",
    lib: ["es2023"],
    types: ["node"],
    noEmit: true,
  };
  writeFileSync(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  install(project, "typescript@7", "@types/node@20");
  run(project, "node_modules/.bin/tsc");
  run(project, join(ROOT, "node_modules/.bin/tsc"));
}

const scratch = mkdtempSync(join(tmpdir(), "injectest-install-"));

function installAndRun(source) {
  const project = mkdtempSync(join(scratch, "project-"));
  writeFileSync(join(project, "package.json"), "{}");
  install(project, source);
  assert.match(run(project, CLI, "demo"), /simulated/);
  assert.equal(evaluate(project, USE_LIBRARY), "1\n");
  assert.ok(existsSync(join(project, "node_modules/injectest/dist/index.d.ts")));
  console.log(`Installed and ran ${source}`);
  return project;
}

try {
  const tarball = run(ROOT, "npm", "pack", "--silent", "--pack-destination", scratch).trim();
  const project = installAndRun(join(scratch, tarball));
  for (const check of [checkFootprint, checkImports, checkMissingPeer, checkTypes]) check(project);
  installAndRun(`git+${pathToFileURL(ROOT)}`);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
