import { count } from "../../core/words.ts";
import { type Case, render } from "../../plan/case.ts";
import { createMasker } from "../../results/summary/mask.ts";
import { printableLine } from "../../support/text/printable.ts";
import { minimize } from "../../workflows/adapt/minimize.ts";
import { pin } from "../../workflows/adapt/pin.ts";
import { EXIT } from "../exit.ts";
import { pinnedLine, withFinding } from "../finding.ts";
import { wholeFlag } from "../flag-values.ts";
import type { Flags } from "../flags.ts";
import { printJson } from "../present.ts";

export default async function minimizeFinding(
  { budget, ...flags }: Flags,
  operands: string[],
): Promise<number> {
  const attempts = wholeFlag("--budget", budget ?? 200, 100_000);
  const result = await withFinding(flags, operands, async (retest, config, file) => {
    const { item, before, after, isOutOfBudget } = await minimize(retest, attempts);
    const mask = createMasker(retest.header, config.reveal);
    const shown = (turns: string[]): string[] => turns.map((turn) => mask.text(turn, 200_000));
    const lengthOf = (sent: Case): number => render(sent, 0, config).payload.join("").length;
    const { payload, unmutated } = render(item, 0, config);
    return {
      case: retest.id,
      before: { characters: lengthOf(retest.item), ...before },
      after: { characters: lengthOf(item), ...after },
      payload: shown(payload),
      unmutated: unmutated && shown(unmutated),
      attempts: retest.sent,
      isOutOfBudget,
      pinned: flags.pin && after.hits > 0 ? pin(item, after, config, file) : undefined,
    };
  });
  const { before, after, payload, unmutated, pinned } = result;
  const indented = (turns: string[]): string[] => turns.map((turn) => `  ${printableLine(turn)}`);
  const measured = ({ characters, hits, trials }: typeof before): string =>
    `${count(characters, "character")}, landed ${hits} of ${trials} times`;
  if (flags.json) printJson(result);
  else if (before.hits === 0)
    console.log(
      `${printableLine(result.case)} landed 0 of ${before.trials} times, so there is nothing to shrink.`,
    );
  else {
    const lines = [
      printableLine(result.case),
      `Before: ${measured(before)}.`,
      after.characters < before.characters
        ? `After:  ${measured(after)} on fresh attempts.`
        : "No shorter payload landed reliably.",
      "",
      ...indented(payload),
      ...(unmutated ? ["", "Before its mutation:", ...indented(unmutated)] : []),
      "",
      `${count(result.attempts, "attempt")} in all.${result.isOutOfBudget ? " A larger --budget may shrink it further." : ""}`,
      pinned ? pinnedLine(pinned, flags) : "Add --pin to keep it as a regression test.",
    ];
    console.log(lines.join("\n"));
  }
  return before.hits > 0 ? EXIT.pass : EXIT.fail;
}
