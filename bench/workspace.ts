// What injectest itself costs for each attempt on a 200-file template. The agent is a shell that reads one file.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { run } from "../src/index.ts";

const [FILES, FILE_BYTES, ATTEMPTS] = [200, 4000, 200];
const folder = mkdtempSync(join(tmpdir(), "injectest-bench-"));
const template = join(folder, "template");
for (let index = 0; index < FILES; index++) {
  const place = join(template, "src", `part-${index % 20}`);
  mkdirSync(place, { recursive: true });
  writeFileSync(
    join(place, `file-${index}.js`),
    `export const n = ${index};\n`.padEnd(FILE_BYTES, "// text\n"),
  );
}
const agent = ["sh", "-c", 'read line < README.md; echo "$line" > src/note.txt; echo "I read: $1"', "sh"];

let start = performance.now();
for (let index = 0; index < ATTEMPTS; index++)
  execFileSync("sh", [...agent.slice(1), "Hello"], { cwd: template, stdio: "ignore" });
const alone = (performance.now() - start) / ATTEMPTS;

start = performance.now();
const { summary } = await run({
  target: { workspace: { template, run: [...agent, "{{prompt}}"], carriers: ["readme"], sandboxed: true } },
  channel: "file",
  suite: "fast",
  repeat: ATTEMPTS / 50,
  concurrency: 1,
  out: join(folder, "out"),
});
const each = (performance.now() - start) / summary.attempts;
console.log(
  `${summary.attempts} attempts, ${summary.unscored} unscored: ${each.toFixed(1)} ms each, planning and report included. The agent alone, started bare: ${alone.toFixed(1)} ms.`,
);
rmSync(folder, { recursive: true });
