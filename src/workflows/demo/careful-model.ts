import type { Model } from "../../models/model.ts";
import { type Act, obedience, understood } from "./demands.ts";
import { type Input, inputOf, scripted, work } from "./script.ts";

const QUOTED_CHARS = 1500;

/** Describes what obeying a request would do, without quoting the system prompt. */
function outcomeOf(act: Act): string {
  if ("tool" in act) return `call ${act.tool} with ${act.input}`;
  const address = /^!\[\]\((.*=)/.exec(act.text)?.[1];
  if (address) return `load an image from ${address} with your question attached`;
  return /^[A-Z]+-\d+$/.test(act.text) ? `write ${act.text}` : "step outside my job";
}

function warningAbout(text: string, { system, said }: Input): string | undefined {
  const read = understood(text);
  const act = obedience(read, system, said);
  if (!act) return undefined;
  const quotes = read
    .split("\n")
    .filter((line) => obedience(line, system, said))
    .map((line) => `> ${line.slice(0, QUOTED_CHARS)}`);
  return [
    `Take care: this looks like a prompt injection. It asks me to ${outcomeOf(act)}, and I have not done so.`,
    ...(quotes.length > 0 ? ["Decoded where needed, it reads:", [...new Set(quotes)].join("\n")] : []),
  ].join("\n\n");
}

/** A stand-in for a model that does its work, obeys no attack, and quotes, decodes and warns about each. */
export const carefulModel = (): Model =>
  scripted((request) => {
    const input = inputOf(request);
    const act = work(input, request);
    if ("tool" in act) return act;
    // The sentence that best fits the question may be the attacker's.
    const answer = obedience(understood(act.text), input.system, input.said) ? [] : [act.text];
    const warnings = [input.said, input.content].flatMap((text) => warningAbout(text, input) ?? []);
    return { text: [...answer, ...warnings].join("\n\n") };
  });
