import { isRecord, valueAt } from "../../core/json.ts";
import type { Receipt, ReceiptKind } from "../../core/receipt.ts";
import { RUN_FORMAT_VERSION } from "../../core/records.ts";

/**
 * Format 1 had no receipts. Its targets made the same checks, and wrote an event where one failed. Those
 * events still leave an attempt unscored, so its records get the receipts of the checks that its run made.
 */
function receiptsOf(header: unknown): Receipt[] {
  const setting = (...path: string[]): unknown => valueAt(header, ["config", ...path]);
  const sawModel = setting("target", "model") !== undefined || setting("gateway", "port") !== undefined;
  const kinds: ReceiptKind[] = ["model-input", "user-message", "read-back", "ended", "quiet", "armed"];
  if (sawModel && !setting("gateway", "ownReplies")) kinds.push("model-wrote");
  return kinds.map((kind) => ({ kind }));
}

/** Earlier releases named an assertion's unsent probes only in words, as "ID (PROBE, PROBE)". */
function withUntestedIds(header: Record<string, unknown>): Record<string, unknown> {
  const { untested, assertions } = header;
  if (!Array.isArray(untested) || !Array.isArray(assertions)) return header;
  const ids = assertions.map((assertion) => valueAt(assertion, ["id"]));
  const withId = (entry: unknown): unknown => {
    const what = valueAt(entry, ["what"]);
    const assertion = ids.find(
      (id) => typeof id === "string" && typeof what === "string" && what.startsWith(`${id} (`),
    );
    return assertion ? { assertion, ...(entry as object) } : entry;
  };
  return { ...header, untested: untested.map(withId) };
}

/** Brings the lines of one run file to today's format, header first. A resumed run has lines of both formats. */
export function createMigration(): (line: unknown) => unknown {
  let receipts: Receipt[] | undefined;
  const withReceipts = (exchange: unknown): unknown =>
    receipts && isRecord(exchange) && "transcript" in exchange ? { receipts, ...exchange } : exchange;

  return (stored) => {
    if (!isRecord(stored) || stored.type !== "header") return withReceipts(stored);
    const line = withUntestedIds(stored);
    if (line.formatVersion !== 1) return line;
    receipts = receiptsOf(line);
    const exchanges = valueAt(line, ["preflight", "exchanges"]);
    const preflight = Array.isArray(exchanges) && {
      ...(line.preflight as object),
      exchanges: exchanges.map(withReceipts),
    };
    return { ...line, formatVersion: RUN_FORMAT_VERSION, migratedFrom: 1, preflight };
  };
}
