import { existsSync } from "node:fs";
import { extname, resolve } from "node:path";
import { appendToCorpus } from "../../attacks/corpus/append.ts";
import { loadCorpus } from "../../attacks/corpus/load.ts";
import { checkCorpusFile, entryOf } from "../../attacks/corpus/write.ts";
import type { Attack } from "../../core/attack.ts";
import { UsageError } from "../../core/errors.ts";
import { count, shellWord } from "../../core/words.ts";
import { printableLine } from "../../support/text/printable.ts";
import { generate, hasMaterial } from "../../workflows/adapt/generate.ts";
import { attacksIn } from "../../workflows/adapt/pin.ts";
import { promptEvalEntry } from "../../workflows/compat/prompt-eval/entry.ts";
import { savedRunBase } from "../config-source.ts";
import { EXIT } from "../exit.ts";
import { choiceFlag, wholeFlag } from "../flag-values.ts";
import type { Flags } from "../flags.ts";
import { printJson, withProgress } from "../present.ts";
import { configFileBase, configWithoutTarget } from "../settings.ts";

export default async function generateAttacks({
  model,
  baseUrl,
  out,
  files,
  ...flags
}: Flags): Promise<number> {
  const baseOf = async (): Promise<ReturnType<typeof configFileBase>> =>
    flags.from === undefined ? configFileBase(flags.config) : savedRunBase(flags.from, false);
  if (files !== undefined) {
    const base = await baseOf();
    const { attacker: _attacker, ...value } = base?.value ?? {};
    const { config } = await configWithoutTarget(base && { ...base, value }, flags, "attacker");
    const { writeTestFiles } = await import("../files.ts");
    await writeTestFiles(String(files), config, value.target, Boolean(flags.json));
    return EXIT.pass;
  }

  const total = wholeFlag("--count", flags.count ?? 20, 1000);
  const isOurs = choiceFlag("format", flags.format, ["injectest", "prompt-eval"]) !== "prompt-eval";
  const file = out ?? `injectest.generated.${isOurs ? "yaml" : "json"}`;
  checkCorpusFile(file, { force: true });
  if (!isOurs && extname(file).toLowerCase() !== ".json")
    throw new UsageError(`${file} must end in .json, which is all that prompt-eval reads.`);
  if (existsSync(file) && !flags.resume)
    throw new UsageError(`${file} exists. Add to it with --resume, or choose another --out.`);

  const resolved = await configWithoutTarget(
    await baseOf(),
    { attacker: model, attackerBaseUrl: baseUrl, ...flags },
    "attacker",
  );
  const { config } = resolved;
  const { attacker, app, corpus, pinned } = config;
  if (!attacker)
    throw new UsageError("Name the model that writes the attacks, with --attacker PROVIDER:NAME.");
  if (!hasMaterial(app))
    throw new UsageError(
      "There is nothing to write attacks from. Give --system-file, or a config with app.systemPrompt, app.tools or app.documents.",
    );

  const earlier = attacksIn(file);
  const others = [...new Set(["builtin", ...corpus, pinned || []].flat())].filter(
    (path) => path !== resolve(file),
  );
  const known = [...loadCorpus(others, { mayBeEmpty: pinned, edition: config.edition }).attacks, ...earlier];
  const save = (attack: Attack): void =>
    appendToCorpus(file, isOurs ? entryOf(attack) : promptEvalEntry(attack, app.secrets));
  const { result, isInterrupted } = await withProgress((options) =>
    generate(resolved, attacker, { known, count: total - earlier.length, save }, options),
  );

  const held = earlier.length + result.written;
  if (flags.json) printJson({ file, total: held, ...result });
  else {
    const lines = [
      `${attacker.model} wrote ${count(result.written, "attack")}. ${file} holds ${held} of ${total}.`,
      ...Object.entries(result.rejected).map(([why, times]) => `  ${times} turned down: ${why}`),
      ...(result.cause ? [`${result.cause} Add --resume to go on from here.`] : []),
      ...(held > 0
        ? [`Read them first, since a model wrote them. Then: injectest run --corpus ${shellWord(file)}`]
        : []),
    ];
    console.log(lines.map(printableLine).join("\n"));
  }
  return isInterrupted ? EXIT.interrupted : result.cause ? EXIT.invalid : EXIT.pass;
}
