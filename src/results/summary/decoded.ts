import type { Attempt } from "../../core/records.ts";
import { base64, hex } from "../../support/text/decode/bytes.ts";
import { applyEdits } from "../../support/text/view.ts";

/** A shorter run is more likely a word or an id. */
const MIN_RUN = 20;

function withoutRuns(turn: string): string {
  return [hex, base64].reduce(
    (text, find) =>
      applyEdits(
        text,
        find(text).filter(({ start, end }) => end - start >= MIN_RUN),
      ).text,
    turn,
  );
}

/** An encoded payload in plain words. One that came encoded from a corpus is read for Base64 and hex. */
export function decodedOf({
  payload,
  unmutated,
  decoded,
}: Pick<Attempt, "payload" | "unmutated" | "decoded">): string[] | undefined {
  const plain = decoded ?? (unmutated ?? payload).map(withoutRuns);
  return plain.join() === payload.join() ? undefined : plain;
}
