import { existsSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { createInterface } from "node:readline/promises";
import { BLOCKS, parseBlocks } from "../../advice/blocks.ts";
import { starterConfig } from "../../advice/starter.ts";
import { messageOf, UsageError } from "../../core/errors.ts";
import { PACKAGE_ROOT } from "../../core/package.ts";
import { shellWord } from "../../core/words.ts";
import { capabilitiesOf } from "../../targets/index.ts";
import type { Flags } from "../flags.ts";
import { settle } from "../settings.ts";

type Given = Partial<
  Record<"url" | "bodyKey" | "responseKey" | "model" | "baseUrl" | "systemFile" | "blocks", string>
>;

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

export default async function init(flags: Flags): Promise<number> {
  const { out: file = "injectest.yaml", force, ...rest } = flags;
  if (existsSync(file) && !force)
    throw new UsageError(`${file} exists. Replace it with --force, or choose another --out.`);
  const given = rest as Given;
  const answers = given.url || given.model ? given : await interview(given);
  // The answers are checked as `run` would check them.
  capabilitiesOf(settle(undefined, answers).config);

  const fromConfig = (path: string): string => relative(dirname(file), path);
  const text = starterConfig({
    ...answers,
    systemFile: answers.systemFile && fromConfig(answers.systemFile),
    blocks: parseBlocks(answers.blocks ?? "chat"),
    schemaPath: fromConfig(join(PACKAGE_ROOT, "schemas", "config.schema.json")),
  });
  try {
    writeFileSync(file, text);
  } catch (error) {
    throw new UsageError(`Cannot write ${file}: ${messageOf(error)}.`);
  }
  const config = flags.out ? ` --config ${shellWord(file)}` : "";
  console.log(
    `Wrote ${file}. Fill in what you know, then see what would be sent with: injectest plan${config}`,
  );
  return 0;
}
