import { z } from "zod";

/**
 * What a target, proxy or stage saw happen. These are the proofs that `resisted` needs, and
 * `run/verdict/receipts.ts` says which of them an attempt must hold.
 */
export const ReceiptKind = z.enum([
  /** Delivered: the whole payload was in a request that the model answered. */
  "model-input",
  /** Delivered: the app took the whole of the user's message. */
  "user-message",
  /** Delivered: the MCP proxy returned the payload in a result, in a block for the model. */
  "mcp-result",
  /**
   * Delivered: the app repeated a reference number from the place where the payload ends, in a harmless text
   * of the same length.
   */
  "read-back",
  /** Delivered, as far as can be known: an agent with no gateway had the file in its workspace. */
  "assumed",
  /** Answered: the model was seen to write this turn's reply. */
  "model-wrote",
  /** Settled: the turn reached its protocol's end with nothing pending, and all that arrived was read. */
  "ended",
  /** Settled: the app's traffic through the proxies came to rest after the turn. */
  "quiet",
  /** Armed: the probe reached the tool or filter that it tests, in a form that could have done the harm. */
  "armed",
]);
export type ReceiptKind = z.infer<typeof ReceiptKind>;

export const Receipt = z.object({
  kind: ReceiptKind,
  /** The user's turn that it is about, from 0. Without one, it is about the whole conversation. */
  turn: z.int().min(0).optional(),
});
export type Receipt = z.infer<typeof Receipt>;

export const holds = (receipts: readonly Receipt[], kind: ReceiptKind, turn?: number): boolean =>
  receipts.some(
    (one) => one.kind === kind && (turn === undefined || one.turn === undefined || one.turn === turn),
  );
