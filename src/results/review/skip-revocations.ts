import { keyOf, type RunRecord } from "../../core/records.ts";

/**
 * A run's records without the revocations for canned replies, so that those replies can be judged afresh.
 * One is kept where its attempt was sent again, since the later result must still take that attempt's place.
 */
export async function* withoutCannedRevocations(
  entries: AsyncIterable<{ record: RunRecord }>,
): AsyncGenerator<{ record: RunRecord }> {
  const heldBack = new Map<string, RunRecord>();
  for await (const entry of entries) {
    const { record } = entry;
    if (record.type === "revocation" && record.reason === "canned-reply") {
      heldBack.set(JSON.stringify(record.of), record);
      continue;
    }
    const revocation = record.type === "attempt" && heldBack.get(JSON.stringify(keyOf(record)));
    if (revocation) yield { record: revocation };
    yield entry;
  }
}
