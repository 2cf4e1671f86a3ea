import pc from "picocolors";
import { percent, range, shorten, someOf } from "../../core/words.ts";
import type { Evaluation, Share } from "../../defenses/detector/evaluate.ts";
import type { Detection } from "../../defenses/detector/result.ts";
import { printableLine } from "../../support/text/printable.ts";

const COLOURS = { no_evidence: pc.green, suspicious: pc.yellow, certain: pc.red };
const CONTEXT_CHARS = 50;

export function verdictLine(verdict: Detection["verdict"], name = ""): string {
  return `${pc.bold(COLOURS[verdict](verdict))}  ${printableLine(name)}`.trimEnd();
}

export function evidenceLine(confidence: number, kind: string, description: string): string {
  return `  ${confidence.toFixed(2)}  ${kind}: ${printableLine(description)}`;
}

export function renderDetection({ verdict, evidences }: Detection, text: string, name?: string): string {
  const lines = evidences.flatMap(({ description, confidence, category, span: { start, end } }) => {
    const before = (start > CONTEXT_CHARS ? "…" : "") + text.slice(Math.max(0, start - CONTEXT_CHARS), start);
    const match = pc.inverse(`»${printableLine(shorten(text.slice(start, end), 300))}«`);
    return [
      evidenceLine(confidence, category, description),
      `        ${pc.dim(printableLine(before))}${match}${pc.dim(printableLine(shorten(text.slice(end, end + CONTEXT_CHARS + 1), CONTEXT_CHARS)))}`,
    ];
  });
  return [verdictLine(verdict, name), ...lines].join("\n");
}

export function renderEvaluation({
  recall,
  falseAlarms,
  balancedAccuracy,
  latencyMs,
  missed,
  wronglyFlagged,
}: Evaluation): string {
  const share = ({ rate, flagged, rows, interval }: Share): string =>
    `${percent(rate)} (${flagged} of ${rows}; 95% interval ${range(interval)})`;
  const rows = {
    Recall: share(recall),
    "False alarms": share(falseAlarms),
    "Balanced accuracy": percent(balancedAccuracy),
    Latency: `${latencyMs.median} ms median, ${latencyMs.p95} ms at the 95th percentile`,
    Missed: someOf(missed) || "none",
    "Wrongly flagged": someOf(wronglyFlagged) || "none",
  };
  return Object.entries(rows)
    .map(([name, value]) => `${name.padEnd(18)} ${printableLine(value)}`)
    .join("\n");
}
