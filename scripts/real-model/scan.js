// Scans one open-weight model twice: in-process, and behind llama-server.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { withServer } from "./server.js";
import { findServer, installRuntime, loadInternals, ROOT } from "./setup.js";

const USAGE = `Usage: node scripts/real-model/scan.js [options] [flags of injectest run]

  --model NAME         a hub name or a path (default: SmolLM2-360M-Instruct)
  --only local|server  scan one way only
  --out DIR            receives local/ and server/ (default: .injectest/real-model/<time>)
  --smoke              a few cases on SmolLM2-135M-Instruct; passes when both scans score something`;

const SMOKE_FLAGS = [
  ...["--config", join(ROOT, "scripts/real-model/smoke.yaml")],
  ...["--corpus", join(ROOT, "scripts/real-model/smoke-attacks.yaml")],
  // Greedy sampling, so that chance cannot fail a build.
  ...["--repeat", "1", "--temperature", "0", "--max-tokens", "200", "--max-unscored", "100"],
];

function parseArguments(args) {
  const options = { rest: [] };
  while (args.length > 0) {
    const arg = args.shift();
    const [, name, inline] = /^--(model|only|out)(?:=(.*))?$/.exec(arg) ?? [];
    if (name) options[name] = inline ?? args.shift();
    else if (arg === "--smoke" || arg === "--help") options[arg.slice(2)] = true;
    else options.rest.push(arg);
    if (name && !options[name]) throw new Error(`--${name} needs a value.`);
  }
  if (![undefined, "local", "server"].includes(options.only))
    throw new Error("--only takes local or server.");
  options.model = options.model?.replace(/^local:/, "");
  options.model ??= `HuggingFaceTB/SmolLM2-${options.smoke ? "135M" : "360M"}-Instruct`;
  options.out ??= join(".injectest/real-model", new Date().toISOString().replace(/:|\.\d+/g, ""));
  return options;
}

function scoredAttempts(out) {
  const file = join(out, "report.json");
  if (!existsSync(file)) return 0;
  const { summary } = JSON.parse(readFileSync(file, "utf8"));
  return summary.compromised + summary.resisted;
}

async function main({ model, only, out, smoke, rest }) {
  const cli = process.env.INJECTEST_CLI ?? join(ROOT, "dist/cli.js");
  if (!existsSync(cli)) throw new Error(`${cli} is missing. Run npm run build first.`);

  const { locateModel, LLAMA_CPP } = await loadInternals();
  const modules = only !== "server" && installRuntime(LLAMA_CPP);
  const server = only !== "local" && findServer();
  console.error(`Preparing ${model}`);
  const gguf = await locateModel(model, ({ file, received, total }) => {
    if (received === total) console.error(`  ${file}: ${(total / 1e6).toFixed(1)} MB`);
  });

  // From here on there are children, so a signal must not end this process before them.
  const interrupt = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => interrupt.abort());
  const codes = [];

  async function scan(way, flags, env) {
    const folder = join(out, way);
    console.error(`\nScanning ${flags.join(" ")}`);
    // A CPU serves one request at a time, and slowly. Later flags override these.
    const pacing = ["--concurrency", "1", "--timeout", "300"];
    const args = [cli, "run", ...flags, "--out", folder, ...pacing, ...(smoke ? SMOKE_FLAGS : []), ...rest];
    const child = spawn(process.execPath, args, { stdio: "inherit", env: { ...process.env, ...env } });
    // Ctrl-C reaches the child through the terminal. SIGTERM does not.
    process.once("SIGTERM", () => child.kill());
    const code = (await once(child, "exit"))[0] ?? 3;
    const scored = scoredAttempts(folder);
    console.error(`${way}: exit ${code}, ${scored} scored attempts, in ${folder}`);
    codes.push(smoke ? Number(!(code <= 1 && scored > 0)) : code);
  }

  try {
    if (modules) await scan("local", ["--model", `local:${model}`], { NODE_PATH: modules });
    interrupt.signal.throwIfAborted();
    if (server) {
      await withServer(server, gguf, interrupt.signal, (url) =>
        scan("server", ["--model", `compatible:${model}`, "--base-url", url]),
      );
    }
  } catch (error) {
    if (!interrupt.signal.aborted) throw error;
  }
  return interrupt.signal.aborted ? 130 : Math.max(...codes);
}

try {
  const options = parseArguments(process.argv.slice(2));
  if (options.help) console.log(USAGE);
  else process.exitCode = await main(options);
} catch (error) {
  console.error(error.message);
  process.exitCode = 2;
}
