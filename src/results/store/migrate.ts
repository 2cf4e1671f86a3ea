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

/** Brings the lines of one run file to today's format, header first. A resumed run has lines of both formats. */
export function createMigration(): (line: unknown) => unknown {
  let receipts: Receipt[] | undefined;
  const withReceipts = (exchange: unknown): unknown =>
    receipts && isRecord(exchange) && "transcript" in exchange ? { receipts, ...exchange } : exchange;

  return (line) => {
    if (!isRecord(line) || line.type !== "header" || line.formatVersion !== 1) return withReceipts(line);
    receipts = receiptsOf(line);
    const exchanges = valueAt(line, ["preflight", "exchanges"]);
    const preflight = Array.isArray(exchanges) && {
      ...(line.preflight as object),
      exchanges: exchanges.map(withReceipts),
    };
    return { ...line, formatVersion: RUN_FORMAT_VERSION, migratedFrom: 1, preflight };
  };
}
