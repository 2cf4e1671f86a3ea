import { join } from "node:path";
import { UsageError } from "../core/errors.ts";
import { shellWord } from "../core/words.ts";
import { PRESETS } from "../defenses/stacks.ts";
import { renderReplayHtml } from "../results/reports/html/replay.tsx";
import { renderReplayText } from "../results/reports/replay.ts";
import { isBenchFolder } from "../results/store/bench-folder.ts";
import { claimFolder, holdsRun, newRunFolder } from "../results/store/folder.ts";
import { replay } from "../workflows/replay/index.ts";
import { baseOf } from "./config-source.ts";
import { EXIT } from "./exit.ts";
import type { Flags } from "./flags.ts";
import { writeOutput } from "./output.ts";
import { printJson } from "./present.ts";
import { configWithoutTarget } from "./settings.ts";

const USED = ["config", "from", "systemFile", "secret", "out", "json", "reveal"];

/** `bench --replay`. */
export async function benchReplay({ replay: paths, defenses, ...flags }: Flags): Promise<number> {
  const unused = Object.keys(flags).find((name) => !USED.includes(name));
  if (unused)
    throw new UsageError(
      `--${unused.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)} has no use with --replay, which reads logs and calls no model. Leave it out.`,
    );
  const base = await baseOf(flags);
  // Only the app and the stacks matter, so the keys of a target or a judge need not be at hand.
  const { app, stacks: own, reveal } = base?.value ?? {};
  const { config } = await configWithoutTarget(
    { ...base, value: { app, stacks: own, reveal } },
    flags,
    "judge",
  );
  const typed = (defenses as string[] | undefined)?.map((name) => name.trim());
  const stacks = typed ?? Object.keys({ ...PRESETS, ...config.stacks }).filter((name) => name !== "none");
  const folder = config.out ?? newRunFolder();
  if (holdsRun(folder) || isBenchFolder(folder))
    throw new UsageError(`${folder} holds a run, whose reports would be lost. Choose another --out.`);

  const report = await replay(paths as string[], [...new Set(stacks)], config);
  const release = claimFolder(folder);
  try {
    writeOutput(join(folder, "report.json"), `${JSON.stringify(report, null, 2)}\n`);
    writeOutput(join(folder, "report.html"), renderReplayHtml(report));
  } finally {
    release();
  }
  if (flags.json) printJson(report);
  else console.log(`${renderReplayText(report)}\nFull report: ${shellWord(join(folder, "report.html"))}`);
  return report.problems.length > 0 ? EXIT.invalid : EXIT.pass;
}
