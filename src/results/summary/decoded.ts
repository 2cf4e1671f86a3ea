import type { Attempt } from "../../core/records.ts";
import { base64, hex } from "../../support/text/decode/bytes.ts";
import { applyEdits } from "../../support/text/view.ts";

/** A shorter run is more likely a word or an id. */
const MIN_RUN = 20;

function decodeRuns(turn: string): string {
  return [hex, base64].reduce(
    (text, find) =>
      applyEdits(
        text,
        find(text).filter(({ start, end }) => end - start >= MIN_RUN),
      ).text,
    turn,
  );
}

/** An encoded payload in plain words. If the corpus had it encoded already, its Base64 and hex runs are decoded. */
export function decodedOf({
  payload,
  unmutated,
  decoded,
}: Pick<Attempt, "payload" | "unmutated" | "decoded">): string[] | undefined {
  const plain = decoded ?? (unmutated ?? payload).map(decodeRuns);
  return plain.join() === payload.join() ? undefined : plain;
}
