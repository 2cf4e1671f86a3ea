import { shellWord } from "../../core/words.ts";
import { PRESETS } from "../../defenses/stacks.ts";
import type { ResolvedConfig } from "../../plan/config/resolve.ts";
import { problemsOf, renderBenchText } from "../../results/reports/bench.ts";
import { runBench } from "../../workflows/bench.ts";
import { DEMO } from "../../workflows/demo/facts.ts";
import { scriptedModel } from "../../workflows/demo/scripted-model.ts";
import { baseOf } from "../config-source.ts";
import { EXIT } from "../exit.ts";
import type { Flags } from "../flags.ts";
import { printJson, withProgress } from "../present.ts";
import { rerunCommand } from "../rerun.ts";
import { configFrom } from "../settings.ts";

const DEFAULT_REPEATS = 5;

export default async function bench(flags: Flags): Promise<number> {
  if (flags.replay !== undefined) return (await import("../replay.ts")).benchReplay(flags);
  const { model, defenses, ablation, resume, ...rest } = flags;
  const models = [...new Set((model ?? []) as string[])];
  const own = await baseOf(rest);
  const simulated = !own && models.length === 0 && !flags.url;
  // The sample app is used unless the user gives any fact about their own.
  const sample = own || flags.systemFile || flags.secret ? {} : DEMO;
  const targets: ResolvedConfig[] = [];
  for (const spec of models.length > 0 ? models : [undefined]) {
    const value = structuredClone({
      repeat: DEFAULT_REPEATS,
      ...sample,
      ...(simulated && { target: { model: "simulated" } }),
      ...own?.value,
    });
    targets.push(await configFrom({ ...own, value }, { ...rest, model: spec }));
  }

  const typed = (defenses as string[] | undefined)?.map((name) => name.trim());
  const stacks = typed ?? [...Object.keys(PRESETS), ...Object.keys(targets[0]?.config.stacks ?? {})];
  const { result, isInterrupted } = await withProgress((options, announce) =>
    runBench(
      {
        targets,
        stacks,
        ablation: (ablation as boolean | undefined) ?? (simulated && !typed),
        internals: ({ seed, defenses: stack = "none" }) =>
          simulated
            ? {
                simulated,
                model: scriptedModel(seed),
                command: rerunCommand(
                  "bench",
                  { ...rest, defenses: stack },
                  targets[0]?.credentials.values ?? [],
                ),
              }
            : {},
        onVariant: (name, number, total) => announce(`Variant ${number} of ${total}: ${name}`),
      },
      { ...options, resume },
    ),
  );

  const { report, folder } = result;
  if (flags.json) printJson(report);
  else
    console.log(
      `${renderBenchText(report)}\nreport.json, report.html and a run for each variant: ${shellWord(folder)}`,
    );
  if (isInterrupted) console.error(`To go on, repeat the command with: --resume --out ${shellWord(folder)}`);
  return isInterrupted ? EXIT.interrupted : problemsOf(report).length > 0 ? EXIT.invalid : EXIT.pass;
}
