import pc from "picocolors";
import { UsageError } from "../../core/errors.ts";
import { BLOCKS, blocksOf, parseBlocks } from "../../results/advice/blocks.ts";
import { assertionLines } from "../../results/advice/starter.ts";
import { threatModel } from "../../results/advice/threat-model.ts";
import { joinSections } from "../../results/reports/layout.ts";
import type { Flags } from "../flags.ts";
import { printJson } from "../present.ts";
import { configFileBase, configFrom } from "../settings.ts";

export default async function showThreatModel(flags: Flags, operands: string[]): Promise<number> {
  const named = parseBlocks([...operands, flags.blocks ?? ""].join());
  const base = configFileBase(flags.config);
  const config = base && (await configFrom(base, {})).config;
  const blocks = [...new Set([...(config ? blocksOf(config) : []), ...named])];
  const model = threatModel(blocks, config?.app.tools.find(({ writes }) => writes)?.name);
  if (model.threats.length === 0) {
    const choices = Object.entries(BLOCKS).map(([block, meaning]) => `\n  ${block.padEnd(18)} ${meaning}`);
    throw new UsageError(
      `Name the app's building blocks, with at least one by which text enters, or give --config.${choices.join("")}`,
    );
  }
  if (flags.json) {
    printJson(model);
    return 0;
  }

  const { threats, trifecta } = model;
  const sections = [
    [
      `${pc.bold("Building blocks")}  ${blocks.join(", ")}${base ? pc.dim(` (read from ${base.file}; name any others as arguments)`) : ""}`,
    ],
    ...threats.map(({ name, boundary, assertion, tags }) => [
      pc.bold(name),
      `  crosses: ${boundary}`,
      pc.dim(`  ${tags.join(" ")}`),
      ...assertionLines(assertion),
    ]),
  ];
  if (trifecta) {
    const parts = `private data, untrusted input (${trifecta.untrustedInput.join(", ")}) and an outbound channel (${trifecta.outbound.join(", ")})`;
    sections.push([
      pc.red(pc.bold("Lethal trifecta")),
      `  This agent holds ${parts} at once.`,
      `  ${trifecta.fix}`,
    ]);
  }
  process.stdout.write(joinSections(sections));
  return 0;
}
