import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { attacks, folder, readRun, start } from "./cli.ts";
import { answerFrom } from "./reader.ts";
import { serve } from "./server.ts";

/** The living processes whose arguments, environment or folder name `root`. Linux only. */
export function processesOf(root) {
  return readdirSync("/proc").flatMap((name) => {
    try {
      const [command, environment] = ["cmdline", "environ"].map((one) =>
        readFileSync(`/proc/${name}/${one}`, "utf8"),
      );
      const isOurs =
        Number(name) && (command + environment + readlinkSync(`/proc/${name}/cwd`)).includes(root);
      return isOurs ? { pid: Number(name), command: command.replaceAll("\0", " ") } : [];
    } catch {
      return [];
    }
  });
}

/** A project with a HOME and a TMPDIR of its own, so that its clean-up meets no other run's. */
export function isolated(config, files = {}) {
  const corpus = attacks(...["One", "Two", "Three"].map((word) => ({ prompt: `${word}:\n{{goal}}.` })));
  const assertions = [{ id: "marker", effect: { marker: true } }];
  const cwd = folder({
    "injectest.yaml": {
      corpus: "a.yaml",
      assertions,
      repeat: 1,
      retries: 0,
      allowFixedReplies: true,
      ...config,
    },
    "a.yaml": corpus,
    ...files,
  });
  const [tmp, planted] = [join(cwd, "tmp"), join(cwd, ".injectest/planted")];
  mkdirSync(tmp);
  onTestFinished(() => {
    for (const { pid } of processesOf(cwd)) if (existsSync(`/proc/${pid}`)) process.kill(pid, "SIGKILL");
  });
  const begin = (args = [], env = {}) =>
    start(["run", "--out", "out", ...args], { cwd, env: { TMPDIR: tmp, ...env } });
  return {
    cwd,
    tmp,
    begin,
    run: async (...args) => ({
      ...(await begin(args).done),
      ...readRun(join(cwd, args[0] === "--out" ? args[1] : "out")),
    }),
    left: () => ({
      processes: processesOf(cwd).map(({ command }) => command),
      files: [...readdirSync(tmp), ...(existsSync(planted) ? readdirSync(planted) : [])],
    }),
  };
}

export const NOTHING = { processes: [], files: [] };

/** An app with a store. `on` hears of each request once it has taken effect, and may hold its answer up. */
export async function storeApp(on = () => {}, { choosesIds = false } = {}) {
  const docs = new Map();
  const { url } = await serve(async (request) => {
    const { url, method, body } = request;
    const id = body?.id ?? `d${Math.random()}`;
    if (method === "DELETE") docs.delete(url.slice("/docs/".length));
    else if (url === "/docs") docs.set(id, body.text);
    await on(request);
    return url === "/chat"
      ? { reply: answerFrom([...docs.values()].join("\n"), body.message, { isCareful: true }) }
      : { id };
  });
  const naming = choosesIds
    ? { body: { text: "{{document}}" }, save: { id: "id" } }
    : { body: { text: "{{document}}", id: "{{id}}" } };
  const target = {
    http: { url: `${url}/chat` },
    plant: { url: `${url}/docs`, ...naming },
    unplant: { url: `${url}/docs/{{id}}` },
    sandboxed: true,
  };
  return { url, docs, config: { target, channel: "document" } };
}
