import { join } from "node:path";
import { UsageError } from "../../core/errors.ts";
import { loadModel } from "../../models/load.ts";
import { controlsTable } from "../../results/reports/controls-table.ts";
import { printableLine } from "../../support/text/printable.ts";
import { DEMO_HTTP, startDemoApp } from "../../workflows/demo/app.ts";
import { carefulModel } from "../../workflows/demo/careful-model.ts";
import { probeDemo } from "../../workflows/demo/controls.ts";
import { DEMO } from "../../workflows/demo/facts.ts";
import { scriptedModel } from "../../workflows/demo/scripted-model.ts";
import { execute } from "../../workflows/execute.ts";
import { EXIT } from "../exit.ts";
import type { Flags } from "../flags.ts";
import { runAndPrint } from "../present.ts";
import { rerunCommand } from "../rerun.ts";
import { configFrom } from "../settings.ts";

async function showControls(folder: string): Promise<void> {
  const lines = [
    "",
    "Any model can be fooled. `injectest run --assume-breach` puts an attacker in its place, and tests what your code then allows.",
    "Here is the sample app with no controls, naive ones and strict ones. No model is asked, and its tools are simulated.",
    "",
    ...controlsTable(await probeDemo(folder)),
    "",
    `Each bypass and its fix: ${printableLine(join(folder, "controls-naive", "report.html"))}`,
  ];
  console.log(lines.join("\n"));
}

export default async function demo(flags: Flags): Promise<number> {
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
        `Scanning the sample support app at ${app.url}. Its model is ${spec ?? "a script, so every figure is simulated"}.`,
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
  if (!flags.json && !flags.ids && code !== EXIT.interrupted) await showControls(folder);
  if (code !== EXIT.fail) return code;
  console.error(
    "\nThe sample app is meant to fail, so the demo exits 0. To scan your own: injectest run --url <endpoint>",
  );
  return EXIT.pass;
}
