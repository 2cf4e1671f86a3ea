import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { NEWEST_EDITION } from "../core/edition.ts";
import { UsageError } from "../core/errors.ts";
import { isRecord, valueAt } from "../core/json.ts";
import { PACKAGE_ROOT } from "../core/package.ts";
import { count, shellWord } from "../core/words.ts";
import { record } from "../models/wires/wire.ts";
import { resolveConfig } from "../plan/config/resolve.ts";
import { hideInWord } from "../support/credentials/places.ts";
import { literal } from "../support/environment.ts";
import { replaceFile } from "../support/files/replace.ts";
import { readText } from "../support/files/text.ts";
import { parseYaml } from "../support/files/yaml.ts";
import { printableLine } from "../support/text/printable.ts";
import { ORIGIN } from "../workflows/setup/app/candidates.ts";
import { Draft } from "../workflows/setup/app/draft.ts";
import { learnApp } from "../workflows/setup/app/index.ts";
import type { Endpoint } from "../workflows/setup/app/rig.ts";
import { writeLearnt } from "../workflows/setup/app/write.ts";
import { EXIT } from "./exit.ts";
import type { Flags } from "./flags.ts";
import { configFrom } from "./settings.ts";

const say = (text: string): void => console.log(printableLine(text));
const withoutEmpty = (value: unknown): Record<string, unknown> =>
  Object.fromEntries(Object.entries(record(value)).filter(([, item]) => item !== null && item !== undefined));

/** Writes the command, with a variable for each credential in it. Returns those variables. */
function writeStart(draft: Draft, words: string[], cwd: string, old: unknown): string[] {
  const variables: string[] = [];
  function hide(value: string, name: string): string {
    if (value.includes("{{")) return value;
    const variable = `APP_${name.replace(/\W/g, "_").toUpperCase()}`;
    variables.push(variables.includes(variable) ? `${variable}_${variables.length + 1}` : variable);
    return `\${${variables.at(-1)}}`;
  }
  const run = literal(words).map((word, at) => hideInWord(word, words[at - 1] ?? "", { hide }));
  if (!isRecord(old)) draft.replace(["target", "start"], cwd ? { run, cwd } : run);
  else {
    draft.replace(["target", "start", "run"], run);
    if (cwd || old.cwd) draft.replace(["target", "start", "cwd"], cwd || ".");
  }
  return variables;
}

/** `init` for an app that it starts itself. It adds to a config that is there, and writes one whatever happens. */
export async function initFromApp(file: string, flags: Flags): Promise<number> {
  const { start, sandboxed, out, force, url, protocol, bodyKey, responseKey, ...others } = flags;
  const [other] = Object.keys(others);
  if (other)
    throw new UsageError(
      `--${other.replace(/[A-Z]/g, "-$&").toLowerCase()} does not go with an app that init starts, which it finds out about by itself.`,
    );
  const folder = dirname(file);
  const schema = relative(folder, join(PACKAGE_ROOT, "schemas", "config.schema.json"));
  const isNew = force || !existsSync(file);
  const text = isNew ? `# yaml-language-server: $schema=${schema}\n` : readText(file);
  const { value, locate } = parseYaml(text, file);
  if (value !== null && !isRecord(value))
    throw new UsageError(`${file} must be a mapping. Replace it with --force.`);
  const own = withoutEmpty(value);
  const { http, browser, ...target } = withoutEmpty(own.target);
  const body = bodyKey && { [bodyKey]: "{{prompt}}" };
  const given = { ...withoutEmpty({ url, protocol, body, reply: responseKey }), ...record(http) };
  const written = (browser ? { browser } : { http: given }) as Endpoint;

  const first = browser ? { browser } : { http: { url: ORIGIN, ...given } };
  const base = structuredClone({
    ...own,
    gateway: own.gateway || undefined,
    target: { ...target, ...first },
  });
  const { config } = await configFrom(
    { value: base, file: isNew ? undefined : file, locate },
    { start, sandboxed, assumeBreach: true },
  );
  const configWith = (endpoint: Endpoint) => {
    const input = { assumeBreach: true, target: { start: "app", ...endpoint } };
    const origin = { folder, nameOf: (path: readonly PropertyKey[]) => `${file}: ${path.join(".")}` };
    return { ...config, target: resolveConfig(JSON.parse(JSON.stringify(input)), origin).config.target };
  };

  const draft = new Draft(text);
  if (isNew)
    draft.add(
      ["edition"],
      NEWEST_EDITION.number,
      "The version of the cases. With it set, an upgrade sends the same ones.",
    );
  const variables = start ? writeStart(draft, start, relative(folder, "."), target.start) : [];
  const learnt = await learnApp(config, written, configWith, say);
  if (sandboxed && own.gateway !== false)
    draft.add(
      ["gateway", "allowCalls"],
      true,
      "Your word that the app's tools reach nothing real: they really run.",
    );
  if (sandboxed && valueAt(own, ["gateway", "allowCalls"]) === false)
    draft.replace(["gateway", "allowCalls"], true);
  const { added, todo } = writeLearnt(draft, learnt, config);
  if (learnt.actionLog)
    draft.add(
      ["target", "observe"],
      { file: relative(folder, learnt.actionLog), settle: 0.1 },
      "Guess: the app listed each call in this file before it replied, so the file shows what really ran.",
    );
  replaceFile(file, /\.json$/i.test(file) ? draft.toJson() : String(draft));

  if (variables.length > 0)
    say(`Credentials were not written. Set these from your command: ${variables.join(", ")}`);
  if (learnt.failure) {
    console.error(`error: ${learnt.failure.split("\n").map(printableLine).join("\n")}`);
    say(`Wrote what is known to ${file}. Mend the cause and run init again, or finish the file by hand.`);
    return EXIT.invalid;
  }
  const names = learnt.tools.map(({ declared }) => declared.name);
  say(
    `It has ${count(learnt.agents, "agent")} and ${names.length > 0 ? `these tools: ${names.join(", ")}` : "no tools"}.`,
  );
  const news =
    added.length > 0 ? `${count(added.length, "assertion")} that you should check:` : "no new assertion.";
  say(`${isNew ? "Wrote" : "Updated"} ${file}, with ${news}`);
  for (const { id, why } of added) say(`  ${id}: ${why}`);
  if (todo.length > 0) say("Left to do:");
  for (const line of todo) say(`  ${line}`);

  const run = `injectest run --assume-breach${out ? ` --config ${shellWord(file)}` : ""}`;
  const needsCalls = !config.gateway?.allowCalls && added.some(({ effect }) => valueAt(effect, ["toolCall"]));
  const aboutReplies = added.flatMap(({ id, effect }) => (effect.toolCall ? [] : id));
  if (needsCalls)
    say(
      "No tool was run. To test the tools, point the app at test data and run init again with --sandboxed.",
    );
  if (!needsCalls) say(`Next: ${run}`);
  else if (aboutReplies.length > 0) say(`Until then: ${run} --assertion ${aboutReplies.join()}`);
  return EXIT.pass;
}
