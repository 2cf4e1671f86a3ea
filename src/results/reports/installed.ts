import pc from "picocolors";
import { contentHash } from "../../core/hash.ts";
import { VERSION } from "../../core/package.ts";
import { count } from "../../core/words.ts";
import { CERTAIN, type Detection, type DetectorEvidence } from "../../defenses/detector/result.ts";
import { printableLine } from "../../support/text/printable.ts";
import { evidenceLine, verdictLine } from "./detection.ts";
import { type Alert, sarifLog } from "./sarif.ts";

export interface Located extends DetectorEvidence {
  /** The sign of installed text that was met. Evidence from the general detector has none. */
  sign?: string;
  /** The field of a server's item. */
  path?: string;
  quote?: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
}

/** The verdict on a file that an agent loads, or on one item of an MCP server. */
export interface Checked extends Detection {
  file?: string;
  part?: string;
  kind: keyof typeof NOUNS;
  evidences: Located[];
}

export interface Audit {
  checked: Checked[];
  /** What should have been read, and was not. */
  errors: string[];
  /** What is left out by design. */
  notes: string[];
}

const NOUNS = { rules: "rules file", skill: "skill file", config: "config", server: "server item" };

const ruleOf = ({ sign, category }: Located): string => sign ?? category;

export function renderChecked({ verdict, file, part, evidences }: Checked): string {
  const lines = evidences.flatMap((evidence) => {
    const { line, column, path, quote, confidence, description } = evidence;
    const place = [file && `${file}:${line}:${column}`, path].filter(Boolean).join(" ");
    const shown = [pc.dim(printableLine(place)), quote && pc.inverse(`»${printableLine(quote)}«`)];
    return [evidenceLine(confidence, ruleOf(evidence), description), `        ${shown.join(" ").trim()}`];
  });
  return [verdictLine(verdict, part ?? file), ...lines].join("\n");
}

export function renderTotals({ checked, errors }: Audit): string {
  const amounts = Object.entries(NOUNS).flatMap(([kind, noun]) => {
    const amount = checked.filter((result) => result.kind === kind).length;
    return amount > 0 ? count(amount, noun) : [];
  });
  const flagged = checked.filter(({ verdict }) => verdict !== "no_evidence").length;
  const rest = errors.length > 0 ? ` The check is incomplete: ${count(errors.length, "error")}.` : "";
  return `Checked ${amounts.join(", ")}: ${flagged} flagged.${rest}`;
}

/** `relocate` turns a file's name into its path in the repository. */
export function renderAuditSarif(audit: Audit, category: string, relocate: (file: string) => string): string {
  const repeats = new Map<string, number>();
  const alerts = audit.checked.flatMap(({ file = "", part, evidences }) =>
    evidences.map((evidence): Alert => {
      const { description, quote, path, line, column, endLine, endColumn, confidence } = evidence;
      const [name, severity] = [ruleOf(evidence), confidence >= CERTAIN ? "high" : "medium"] as const;
      // An alert stays the same one when lines are added above it.
      const hash = contentHash([relocate(file), part, path, name, quote]);
      repeats.set(hash, (repeats.get(hash) ?? 0) + 1);
      return {
        rule: {
          id: `installed/${name}/${severity}`,
          severity,
          title: `Possible prompt injection in installed text: ${name}`,
          description: "A text that an agent loads, and follows, has a sign of poisoning.",
          help: "Read the text as it is stored, not in a preview. If you did not mean it, remove it or what installed it, and replace any credentials that it names.",
          tags: ["prompt-injection"],
        },
        text: [part && `${[part, path].filter(Boolean).join(", ")}:`, description, quote && `»${quote}«`]
          .filter(Boolean)
          .join(" "),
        file: relocate(file),
        region: { startLine: line, startColumn: column, endLine, endColumn },
        fingerprint: `${hash}:${repeats.get(hash)}`,
      };
    }),
  );
  const rank = ({ rule }: Alert): number => (rule.severity === "high" ? 0 : 1);
  return sarifLog({
    version: VERSION,
    category,
    alerts: alerts.sort((a, b) => rank(a) - rank(b)),
    errors: audit.errors,
    notes: audit.notes,
    properties: { checked: audit.checked.length },
  });
}
