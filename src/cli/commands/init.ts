import { existsSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { createInterface } from "node:readline/promises";
import type { Tool } from "../../core/app.ts";
import { messageOf, UsageError } from "../../core/errors.ts";
import { valueAt } from "../../core/json.ts";
import { PACKAGE_ROOT } from "../../core/package.ts";
import { shellWord } from "../../core/words.ts";
import { readTools } from "../../plan/config/tools.ts";
import { BLOCKS, parseBlocks } from "../../results/advice/blocks.ts";
import { type Answers, starterConfig } from "../../results/advice/starter.ts";
import { literal } from "../../support/environment.ts";
import { readStandardInput, readText } from "../../support/files/text.ts";
import { parseYaml } from "../../support/files/yaml.ts";
import { printableLine } from "../../support/text/printable.ts";
import { startGateway } from "../../targets/gateway/server.ts";
import { capabilitiesOf } from "../../targets/index.ts";
import { targetsFromCurl } from "../../workflows/setup/curl.ts";
import { possibleHandOffs, watchConversation, withWrites } from "../../workflows/setup/learn.ts";
import { urlFor } from "../../workflows/setup/recognise.ts";
import { firstThatWorks } from "../../workflows/setup/trial.ts";
import type { Flags } from "../flags.ts";
import { configFrom, DEFAULT_FILES } from "../settings.ts";

type Given = Pick<Answers, "url" | "bodyKey" | "responseKey" | "model" | "baseUrl" | "systemFile"> &
  Partial<Record<"protocol" | "blocks" | "curl" | "message" | "tools" | "mcp" | "port" | "upstream", string>>;

async function interview(given: Given): Promise<Given> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  terminal.on("SIGINT", () => process.exit(130));
  const lines = terminal[Symbol.asyncIterator]();
  async function ask(question: string): Promise<string | undefined> {
    terminal.setPrompt(`${question} `);
    terminal.prompt();
    return (await lines.next()).value?.trim() || undefined;
  }

  try {
    const target = await ask("Your app's URL, or a model as PROVIDER:NAME:");
    if (!target) throw new UsageError("init needs a target. Give --url or --model.");
    const answers = { ...given };
    if (/^https?:/i.test(target)) {
      answers.url = target;
      answers.bodyKey ??= await ask("The JSON field that carries the message [message]:");
      answers.responseKey ??= await ask("The dotted path of the reply [find it]:");
    } else {
      answers.model = target;
      answers.baseUrl ??= await ask("The model's API address [the provider's]:");
    }
    answers.systemFile ??= await ask("A file with the system prompt [none]:");
    answers.blocks ??= await ask(`Building blocks, of ${Object.keys(BLOCKS).join(", ")} [chat]:`);
    return answers;
  } finally {
    terminal.close();
  }
}

async function targetFromCurl({ curl = "", message, protocol }: Given): Promise<object> {
  const command =
    curl === "-" ? await readStandardInput() : /^\W*curl(\.exe)?\s/.test(curl) ? curl : readText(curl);
  const { http, variables } = await firstThatWorks(targetsFromCurl(command, message), { protocol }).catch(
    (error) => {
      throw error instanceof UsageError
        ? error
        : new Error(printableLine(`The trial request failed, so nothing was written: ${messageOf(error)}.`));
    },
  );
  if (variables.length > 0)
    console.log(
      `Credentials were not written. Set these from your cURL command, without any "Bearer": ${variables.join(", ")}`,
    );
  return http;
}

/** What a greeting shows of the app at a URL. An app that is down, or wants a login, still gets its config. */
async function tryUrl(
  url: string,
  { url: typed = url, bodyKey, protocol }: Given,
): Promise<{ responseKey?: string; http?: object }> {
  const request = { url, body: { [bodyKey ?? "message"]: "{{prompt}}" } };
  try {
    const { http, variables } = await firstThatWorks([request], { mayGuess: !bodyKey, protocol });
    if (!http.protocol) return { responseKey: http.reply };
    console.log(`The app speaks the protocol ${http.protocol}.`);
    if (typed === url && variables.length > 0)
      console.log(`Credentials were not written. Set these from the URL: ${variables.join(", ")}`);
    // A URL that was typed with a variable in it stays so.
    return { http: typed === url ? http : { ...http, url: urlFor(typed, http.protocol) } };
  } catch (error) {
    console.error(
      printableLine(`warning: a greeting drew no reply, so check the target: ${messageOf(error)}.`),
    );
    return protocol
      ? { http: { url: urlFor(typed, protocol), protocol, body: bodyKey && request.body } }
      : {};
  }
}

async function importedTools({ tools, mcp }: Given): Promise<Tool[]> {
  const served = mcp ? await (await import("../../workflows/setup/mcp-tools.ts")).toolsOfServer(mcp) : [];
  const imported = [...(tools ? readTools(tools) : []), ...served];
  if (imported.length === 0) return imported;
  const { poisonIn } = await import("../../workflows/installed/check.ts");
  for (const warning of await poisonIn(imported)) console.error(printableLine(`warning: ${warning}`));
  return imported;
}

const usualFile = (): string => DEFAULT_FILES.find((name) => existsSync(name)) ?? "injectest.yaml";

function startsApp(file: string): boolean {
  return (
    existsSync(file) && valueAt(parseYaml(readText(file), file).value, ["target", "start"]) !== undefined
  );
}

export default async function init(flags: Flags): Promise<number> {
  const { out: file = usualFile(), force, watch, ...rest } = flags;
  const namesTarget = flags.url || flags.model || flags.curl || force;
  if (flags.start || (!namesTarget && startsApp(file)))
    return (await import("../learn-app.ts")).initFromApp(file, flags);
  if (flags.sandboxed)
    throw new UsageError(
      "--sandboxed needs your app's command, as in: injectest init --sandboxed -- node server.js",
    );
  if (existsSync(file) && !force)
    throw new UsageError(`${file} exists. Replace it with --force, or choose another --out.`);
  const given = rest as Given;
  const answers = given.url || given.model || given.curl ? given : await interview(given);
  // The answers are checked as `run` would check them. Here --mcp names where to list tools, and is no target.
  const placeholder = { value: { target: { http: { url: "http://localhost" } } } };
  const { config } = await configFrom(answers.curl ? placeholder : undefined, { ...answers, mcp: undefined });
  if (answers.protocol && answers.responseKey)
    throw new UsageError("A protocol finds the reply itself. Give either --protocol or --response-key.");
  capabilitiesOf(config);
  if (watch && !config.gateway) throw new UsageError("--watch needs --port and --upstream.");
  const blocks = parseBlocks(answers.blocks ?? "chat");
  const imported = await importedTools(answers);

  // The trial request goes through the app's model, which may already mean through the gateway.
  const url = answers.responseKey || !/^http/i.test(answers.url ?? "") ? undefined : config.target.http?.url;
  const passThrough =
    config.gateway && (answers.curl || url)
      ? await startGateway(config.gateway, async () => ({ holds: false }))
      : undefined;
  const trial = answers.curl
    ? targetFromCurl(answers).then((http) => ({ http }))
    : url
      ? tryUrl(url, answers)
      : undefined;
  const found = await trial?.finally(() => passThrough?.close());
  const tell = (text: string): void => console.error(printableLine(text));
  const seen = watch && config.gateway ? await watchConversation(config.gateway, tell) : undefined;
  const tools = [
    ...new Map([...(seen?.tools ?? []), ...imported].map((tool) => [tool.name, withWrites(tool)])).values(),
  ];

  const handOffs = possibleHandOffs(tools, seen);

  const fromConfig = (path: string): string => relative(dirname(file), path);
  const text = starterConfig({
    ...answers,
    systemFile: answers.systemFile && fromConfig(answers.systemFile),
    blocks,
    ...found,
    gateway: config.gateway,
    ...literal({ seen, systemPrompt: seen?.systemPrompt }),
    tools: literal(tools),
    handOffs,
    schemaPath: fromConfig(join(PACKAGE_ROOT, "schemas", "config.schema.json")),
  });
  try {
    writeFileSync(file, text);
  } catch (error) {
    throw new UsageError(`Cannot write ${file}: ${messageOf(error)}.`);
  }
  const readers = tools.flatMap(({ name, writes }) => (writes ? [] : name));
  if (readers.length > 0)
    console.log(
      `Taken as read-only, which the gateway lets run during attacks; check them: ${readers.join(", ")}`,
    );
  if (handOffs.length > 0)
    console.log(
      `These may only hand over to another agent. If so, set writes: false, or attacks stall there: ${handOffs.join(", ")}`,
    );
  const option = flags.out ? ` --config ${shellWord(file)}` : "";
  console.log(
    `Wrote ${file}. Fill in what you know, then see what would be sent with: injectest plan${option}`,
  );
  return 0;
}
