// Installs the package as a user would, from a tarball and from a git URL, and uses it from another folder.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const USE_LIBRARY = `import "injectest/defenses"; import { findLeaks } from "injectest"; console.log(findLeaks("a K-E-Y-1", { secrets: ["KEY1"] }).length)`;

const run = (cwd, command, ...args) =>
  execFileSync(command, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });

const scratch = mkdtempSync(join(tmpdir(), "injectest-install-"));
try {
  const tarball = run(ROOT, "npm", "pack", "--silent", "--pack-destination", scratch).trim();
  for (const source of [join(scratch, tarball), `git+${pathToFileURL(ROOT)}`]) {
    const project = mkdtempSync(join(scratch, "project-"));
    writeFileSync(join(project, "package.json"), "{}");
    run(project, "npm", "install", "--no-audit", "--no-fund", source);
    assert.match(run(project, "node_modules/.bin/injectest", "demo"), /simulated/);
    assert.equal(run(project, "node", "--input-type=module", "--eval", USE_LIBRARY), "1\n");
    assert.ok(existsSync(join(project, "node_modules/injectest/dist/index.d.ts")));
    assert.ok(!existsSync(join(project, "node_modules/node-llama-cpp")));
    console.log(`Installed and ran ${source}`);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
