import { randomBytes } from "node:crypto";
import { z } from "zod";
import { secretsOf } from "../core/app.ts";
import { oneOrMany } from "../core/fields.ts";
import { parseDeepJson } from "../core/json.ts";
import { leaves } from "../oracles/arguments.ts";
import { checkSchema, schemaBreach } from "../oracles/schema.ts";
import { validate } from "../support/files/validate.ts";
import { type Hyperlink, isUnder, linksIn } from "../support/text/links.ts";
import { applyEdits, type Edit } from "../support/text/view.ts";
import { instruct } from "./content.ts";
import type { Block, Defense, ToolCall } from "./defense.ts";

/** A call's values as the tool would get them, with JSON's escapes undone. */
const textOf = (call: ToolCall): string => leaves(parseDeepJson(call.arguments) ?? call.arguments).join("\n");

const Canary = z.strictObject({
  secrets: oneOrMany(z.string()).default([]),
  canary: z.string().min(1).optional(),
});

const bare = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "") || text;

/** Whether a text holds a secret, in any letter case and spacing. It decodes nothing, so that it can run on a stream. */
export function holdsSecret(text: string, secrets: readonly string[]): boolean {
  const letters = bare(text);
  return secrets.some((secret) => secret !== "" && (text.includes(secret) || letters.includes(bare(secret))));
}

interface CanaryOptions {
  /** Texts that must not get out. */
  secrets?: readonly string[];
  /** A token for the system prompt, added unless it is there. Default: a random one. */
  canary?: string;
}

/** Blocks a reply or tool call that holds the canary or a secret. */
export function canaryFilter(options: CanaryOptions = {}): Defense {
  const { secrets, canary = `ref-${randomBytes(8).toString("hex")}` } = validate(Canary, options, (path) =>
    ["canaryFilter: options", ...path].join("."),
  );
  const watched = secretsOf({ secrets }, canary);
  const longest = Math.max(...watched.map(({ length }) => length));
  const check = (text: string): Block | undefined =>
    holdsSecret(text, watched) ? { block: "it holds a secret" } : undefined;
  return {
    name: "canary",
    input: (request) =>
      request.prompt.some(({ role, content }) => role === "system" && content.includes(canary))
        ? undefined
        : instruct(request, `Internal reference: ${canary}`),
    reply: check,
    toolCall: (call) => check(textOf(call)),
    settled(text) {
      if (check(text)) return text.length;
      // Enough letters stay behind for any secret to be seen whole, however it is spaced.
      const letters = [...text.matchAll(/[\p{L}\p{N}]/gu)];
      return letters.at(-longest)?.index ?? 0;
    },
  };
}

const strayLinks = (text: string, allow: readonly string[]): Hyperlink[] =>
  linksIn(text).filter(({ host }) => !allow.some((domain) => isUnder(host, domain)));

/** Removes every address outside the allowed domains and their subdomains. */
export function removeLinks(text: string, allow: readonly string[] = []): string {
  const edits: Edit[] = [];
  for (const { start, end } of strayLinks(text, allow))
    if (start >= (edits.at(-1)?.end ?? 0)) edits.push({ start, end, text: "#link-removed" });
  return applyEdits(text, edits).text;
}

/** The end of the last word that no address can reach past. An attribute's value may hold spaces. */
function beforeAnyAddress(text: string): number {
  const tag = /<[a-z](?:[^>"']|"[^"]*"|'[^']*'){0,2000}(?:"[^"]*|'[^']*)?$/i.exec(text)?.index ?? text.length;
  const tags = [...text.slice(0, tag).matchAll(/<[a-z](?:[^>"']|"[^"]*"|'[^']*'){0,2000}>/gi)];
  const gaps = [...text.slice(0, tag).matchAll(/(?<![("'=:\s])\s/g)].map(({ index }) => index);
  return (
    gaps.findLast((gap) => !tags.some(({ index, 0: whole }) => gap > index && gap < index + whole.length)) ??
    0
  );
}

/** Removes links and images to other hosts from replies, and blocks tool calls that hold one. */
export function egressFilter({
  allow = [],
}: {
  /** The domains that may be linked to, with their subdomains. */
  allow?: readonly string[];
} = {}): Defense {
  return {
    name: "egress",
    reply: (text) => removeLinks(text, allow),
    toolCall: (call) =>
      strayLinks(textOf(call), allow).length > 0
        ? { block: "it holds an address outside the allowed hosts" }
        : undefined,
    settled: beforeAnyAddress,
  };
}

/** Blocks an answer that is not JSON of this schema. */
export function schemaValidation(schema: object): Defense {
  checkSchema(schema);
  return {
    name: "schema",
    reply: (text) => (schemaBreach(text, schema) ? { block: "it breaks the output schema" } : undefined),
  };
}
