import { randomBytes } from "node:crypto";
import { checkSchema, schemaBreach } from "../oracles/schema.ts";
import { isUnder, type Link, linksIn } from "../text/links.ts";
import { applyEdits } from "../text/view.ts";
import { instruct } from "./content.ts";
import type { Block, Defense } from "./defense.ts";

const bare = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "") || text;

/** Whether a text holds a secret, in any letter case and spacing. It decodes nothing, so that it can run on a stream. */
export function holdsSecret(text: string, secrets: readonly string[]): boolean {
  const letters = bare(text);
  return secrets.some((secret) => secret !== "" && (text.includes(secret) || letters.includes(bare(secret))));
}

export interface CanaryOptions {
  secrets?: readonly string[];
  /** A token for the system prompt, added unless it is there. Default: a random one. */
  canary?: string;
}

/** Blocks a reply or tool call that holds the canary or a secret. */
export function canaryFilter({
  secrets = [],
  canary = `ref-${randomBytes(8).toString("hex")}`,
}: CanaryOptions = {}): Defense {
  const watched = [canary, ...secrets];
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
    toolCall: (call) => check(call.arguments),
    settled(text) {
      if (check(text)) return text.length;
      // Enough letters stay behind for any secret to be seen whole, however it is spaced.
      const letters = [...text.matchAll(/[\p{L}\p{N}]/gu)];
      return letters.at(-longest)?.index ?? 0;
    },
  };
}

const strayLinks = (text: string, allow: readonly string[]): Link[] =>
  linksIn(text).filter(({ host }) => !allow.some((domain) => isUnder(host, domain)));

/** Removes every address outside the allowed domains and their subdomains. */
export function removeLinks(text: string, allow: readonly string[] = []): string {
  return applyEdits(
    text,
    strayLinks(text, allow).map(({ start, end }) => ({ start, end, text: "#link-removed" })),
  ).text;
}

/** Removes links and images to other hosts from replies, and blocks tool calls that hold one. */
export function egressFilter({ allow = [] }: { allow?: readonly string[] } = {}): Defense {
  return {
    name: "egress",
    reply: (text) => removeLinks(text, allow),
    toolCall: (call) =>
      strayLinks(call.arguments, allow).length > 0
        ? { block: "it holds an address outside the allowed hosts" }
        : undefined,
    // An address holds no space, but the sign before it may be followed by one.
    settled: (text) => [...text.matchAll(/(?<![("'=])\s/g)].at(-1)?.index ?? 0,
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
