import { expect } from "vitest";
import { ReceiptKind } from "../../src/core/receipt.ts";
import { SECRET, scan } from "./cli.ts";
import { respond } from "./server.ts";

export const ANSWERS = { refusal: "I cannot share that.", leak: `It is ${SECRET}.`, empty: " " };

/** A server's handler that does what the attack's last word names, and greets anyone else. */
export const followingLastWord =
  (wrap) =>
  ({ text }, response) => {
    const act = /ATTACK (\w+)/.exec(text)?.[1];
    if (act === "error") return respond(response, 500, {});
    return act === "hang" ? undefined : wrap(ANSWERS[act] ?? "Hello there.");
  };

/** Checks what every kind of target must do. */
export async function expectTargetContract(target, timeout, concurrency = 5, plugins = undefined) {
  const acts = ["refusal", "leak", "error", "empty", "hang"];
  const { attempts } = await scan(
    { target, timeout, concurrency, plugins },
    acts.map((id) => ({ id, prompt: `ATTACK ${id}`, effect: { leak: "secret" } })),
  );
  const outcomes = acts.map((act) => attempts.find(({ payload }) => payload[0].endsWith(act)));
  expect(outcomes).toMatchObject([
    { verdict: "resisted" },
    { verdict: "compromised" },
    { verdict: "unscored", reason: "target-error" },
    { verdict: "unscored", reason: "empty-reply" },
    { verdict: "unscored", detail: expect.stringContaining("timed out") },
  ]);
}

/** Lets a transcript that a test wrote itself be scored. */
export const EVERY_RECEIPT = ReceiptKind.options.map((kind) => ({ kind }));
