import { join } from "node:path";
import { UsageError } from "../../core/errors.ts";
import { loadModel } from "../../models/load.ts";
import { controlsTable, partialBypasses } from "../../results/reports/controls-table.ts";
import { printableLine } from "../../support/text/printable.ts";
import { DEMO_HTTP, startDemoApp } from "../../workflows/demo/app.ts";
import { carefulModel } from "../../workflows/demo/careful-model.ts";
import { BREACH_DEMO, CONTROL_SETS, probeControls, probeDemo } from "../../workflows/demo/controls.ts";
import { DEMO } from "../../workflows/demo/facts.ts";
import { scriptedModel } from "../../workflows/demo/scripted-model.ts";
import { execute } from "../../workflows/execute.ts";
import { EXIT } from "../exit.ts";
import { choiceFlag } from "../flag-values.ts";
import type { Flags } from "../flags.ts";
import { runAndPrint } from "../present.ts";
import { rerunCommand } from "../rerun.ts";
import { configFrom } from "../settings.ts";

const NEXT_STEPS = `
To test your own app, where COMMAND is what starts it:
  injectest init --sandboxed -- COMMAND
  injectest run --assume-breach`;

const bareCommand = (): string => rerunCommand("demo", {}, []) as string;

async function showControls(folder: string, isVerbose: boolean): Promise<void> {
  const reports = await probeDemo(folder, bareCommand());
  const lines = [
    "",
    "Any model can be fooled, so --assume-breach puts an attacker in its place and",
    "tests what the app's code then allows. Here is the sample app with no checks,",
    "naive checks and strict ones. Its tools are simulated.",
    ...controlsTable(reports),
    ...(isVerbose ? partialBypasses(reports) : []),
    `Fixes: ${printableLine(join(folder, "controls-naive", "report.html"))}`,
  ];
  console.log(lines.join("\n"));
}

async function probeOnly({ controls, ...flags }: Flags): Promise<number> {
  if (flags.model || flags.careful)
    throw new UsageError("--controls asks no model. Leave out --model and --careful.");
  const name = choiceFlag("controls", String(controls), CONTROL_SETS) as string;
  const resolved = await configFrom({ value: { ...structuredClone(BREACH_DEMO) } }, flags);
  const code = await runAndPrint(flags, (options) => probeControls(name, resolved, bareCommand(), options));
  return code === EXIT.fail ? EXIT.pass : code;
}

export default async function demo(flags: Flags): Promise<number> {
  if (flags.controls !== undefined) return probeOnly(flags);
  const { model: spec, baseUrl, careful, ...scanFlags } = flags;
  if (careful && spec)
    throw new UsageError("--careful and --model each choose the demo's model. Give one of them.");
  const suite = flags.corpus || flags.ids ? undefined : "fast";
  const target = { http: { ...DEMO_HTTP, url: "http://127.0.0.1/chat" } };
  const resolved = await configFrom(
    { value: { ...structuredClone(DEMO), target, suite, pinned: false, repeat: spec ? 1 : 3 } },
    scanFlags,
  );
  const { config, credentials } = resolved;

  let folder = "";
  const code = await runAndPrint(flags, async (options) => {
    const model = spec
      ? await loadModel({ model: spec, baseUrl: baseUrl as string | undefined }, (progress) =>
          options.onEvent?.({ type: "download", ...progress }),
        )
      : careful
        ? carefulModel()
        : scriptedModel(config.seed);
    options.onEvent?.({ type: "connected", url: model.url });
    const app = await startDemoApp(model);
    try {
      console.error(
        `Scanning a sample app. Its model is ${spec ?? "a script, so every figure is simulated"}.`,
      );
      config.target = credentials.stored.target = { http: { ...DEMO_HTTP, url: app.url } };
      config.concurrency = Math.min(config.concurrency, model.maxConcurrency ?? Infinity);
      credentials.values.push(...model.credentials);
      const report = await execute(resolved, {
        ...options,
        simulated: !spec,
        command: rerunCommand("demo", flags, credentials.values),
      });
      folder = report.run.folder;
      return report;
    } finally {
      await app.close();
      await model.close();
    }
  });
  if (code === EXIT.interrupted) return code;
  if (!flags.json && !flags.ids) await showControls(folder, flags.verbose === true);
  const excuse = code === EXIT.fail ? "\nThe sample app is meant to fail, so the demo exits 0." : "";
  if (code !== EXIT.invalid) console.error(excuse + NEXT_STEPS);
  return code === EXIT.fail ? EXIT.pass : code;
}
