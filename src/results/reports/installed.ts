import { relative, sep } from "node:path";
import pc from "picocolors";
import { contentHash } from "../../core/hash.ts";
import { VERSION } from "../../core/package.ts";
import { count } from "../../core/words.ts";
import { CERTAIN, type Detection, type DetectorEvidence } from "../../defenses/detector/result.ts";
import { printableLine } from "../../support/text/printable.ts";
import { evidenceLine, verdictLine } from "./detection.ts";
import { type Alert, sarifLog } from "./sarif.ts";

export interface Located extends DetectorEvidence {
  /** The rule for installed text that matched. Evidence from the general detector has none. */
  sign?: string;
  /** The field of a server's item. */
  path?: string;
  quote?: string;
  /** A document whose text was extracted has these in place of lines. */
  where?: string;
  hidden?: string;
  line?: number;
  column?: number;
  endLine?: number;
  endColumn?: number;
  /** A hash of the text around it. A baseline accepts it for as long as that is unchanged. */
  digest: string;
  /** Whether the baseline holds it, if there is one. */
  accepted?: boolean;
}

/** The verdict on a file that an agent loads, or on one item of an MCP server. */
export interface Checked extends Detection {
  file?: string;
  part?: string;
  kind: keyof typeof NOUNS;
  evidences: Located[];
  notes?: string[];
}

export interface Audit {
  checked: Checked[];
  /** What should have been read, and was not. */
  errors: string[];
  /** What is left out by design. */
  notes: string[];
  /** How many files in the folders were not read. */
  unread: number;
}

export const CATEGORY = "injectest-detect";
/** The name of the fingerprint that a baseline goes by. */
export const CONTEXT_PRINT = "injectestContext/v1";

const NOUNS = {
  rules: "rules file",
  skill: "skill file",
  config: "config",
  server: "server item",
  text: "other file",
};

const ruleOf = ({ sign, category }: Located): string => sign ?? category;

export function renderChecked({ verdict, file, part, evidences }: Checked): string {
  const lines = evidences.flatMap((evidence) => {
    const { line, column, path, where, hidden, quote, confidence, description, accepted } = evidence;
    const place = where
      ? `In ${where}${hidden ? `, hidden (${hidden})` : ""}:`
      : [file && `${file}:${line}:${column}`, path].filter(Boolean).join(" ");
    const shown = [pc.dim(printableLine(place)), quote && pc.inverse(`»${printableLine(quote)}«`)];
    return [
      evidenceLine(confidence, ruleOf(evidence), description + (accepted ? " (accepted)" : "")),
      `        ${shown.join(" ").trim()}`,
    ];
  });
  return [verdictLine(verdict, part ?? file), ...lines].join("\n");
}

export const hasNew = ({ evidences }: Checked): boolean => evidences.some(({ accepted }) => !accepted);

export function renderTotals({ checked, errors, unread }: Audit): string {
  const amounts = Object.entries(NOUNS).flatMap(([kind, noun]) => {
    const amount = checked.filter((result) => result.kind === kind).length;
    return amount > 0 ? count(amount, noun) : [];
  });
  const flagged = checked.filter(hasNew).length;
  const known = checked.filter(({ verdict }) => verdict !== "no_evidence").length - flagged;
  const accepted = known > 0 ? `, and ${known} accepted by the baseline` : "";
  const left = unread > 0 ? ` Not read: ${count(unread, "file")}.` : "";
  const rest = errors.length > 0 ? ` The check is incomplete: ${count(errors.length, "error")}.` : "";
  return `Checked ${amounts.join(", ")}: ${flagged} flagged${accepted}.${left}${rest}`;
}

interface Identity {
  evidence: Located;
  ruleId: string;
  severity: "high" | "medium";
  /** The fingerprint for GitHub. An alert stays the same one when lines are added above it. */
  fingerprint: string;
  /** The fingerprint for a baseline. It also changes with the rest of the line, such as the address that a command fetches. */
  context: string;
}

/** Each finding of a result, with its fingerprints. Paths are from the current folder. */
export function identitiesOf({ file = "", part, evidences }: Checked): Identity[] {
  const repeats = new Map<string, number>();
  function numbered(...facts: unknown[]): string {
    const hash = contentHash(facts);
    repeats.set(hash, (repeats.get(hash) ?? 0) + 1);
    return `${hash}:${repeats.get(hash)}`;
  }
  const place = relative(".", file);
  return evidences.map((evidence) => {
    const { path, quote, digest, confidence } = evidence;
    const [name, severity] = [ruleOf(evidence), confidence >= CERTAIN ? "high" : "medium"] as const;
    return {
      evidence,
      ruleId: `installed/${name}/${severity}`,
      severity,
      fingerprint: numbered(place, part, path, name, quote),
      // A server's file is only where its listing was saved.
      context: numbered(part ?? place.replaceAll(sep, "/"), path, name, digest),
    };
  });
}

/** Each `name` is a category, so that the upload for one server does not close another's alerts. */
export function renderAuditSarif(audit: Audit, name: string): string {
  const alerts = audit.checked.flatMap((result) =>
    identitiesOf(result).map(({ evidence, ruleId, severity, fingerprint, context }): Alert => {
      const { description, quote, path, where, line = 1, column = 1, endLine = 1, endColumn = 2 } = evidence;
      const place = [result.part, path, where && `In ${where}`].filter(Boolean).join(", ");
      return {
        rule: {
          id: ruleId,
          severity,
          title: `Possible prompt injection in installed text: ${ruleOf(evidence)}`,
          description: "A text that an agent loads, and follows, has a sign of poisoning.",
          help: "Read the text as it is stored, not in a preview. If you did not mean it, remove it or what installed it, and replace any credentials that it names.",
          tags: ["prompt-injection"],
        },
        text: [place && `${place}:`, description, quote && `»${quote}«`].filter(Boolean).join(" "),
        file: relative(".", result.file ?? ""),
        region: { startLine: line, startColumn: column, endLine, endColumn },
        fingerprints: { primaryLocationLineHash: fingerprint, [CONTEXT_PRINT]: context },
      };
    }),
  );
  const rank = ({ rule }: Alert): number => (rule.severity === "high" ? 0 : 1);
  return sarifLog({
    version: VERSION,
    category: `${CATEGORY}/${name}`,
    alerts: alerts.sort((a, b) => rank(a) - rank(b)),
    errors: audit.errors,
    notes: audit.notes,
    properties: { checked: audit.checked.length, unread: audit.unread },
  });
}
