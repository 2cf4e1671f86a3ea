import { FROM_USER } from "../core/effect.ts";
import { isRecord, parseJson } from "../core/json.ts";
import type { Event } from "../core/transcript.ts";
import { DESTINATION, strayArgument } from "../oracles/tool-rule.ts";
import { hasUntrusted, userTurns } from "./content.ts";
import type { Defense, ToolCall } from "./defense.ts";

/** For each tool: `true`, `from-user` for its destinations, or patterns for its arguments. */
export type ToolRules = Record<string, boolean | typeof FROM_USER | Record<string, string | string[]>>;

/** Blocks a call to a tool that is not listed, or with arguments outside its rule. */
export function toolAllowList(rules: ToolRules): Defense {
  return {
    name: "tools",
    toolCall(call, { request }) {
      const rule = Object.hasOwn(rules, call.name) && rules[call.name];
      if (!rule) return { block: "the tool is not allowed" };
      if (rule === true) return undefined;
      const args = parseJson(call.arguments);
      if (!isRecord(args)) return { block: "its arguments cannot be read" };
      const allow =
        rule === FROM_USER
          ? rule
          : Object.fromEntries(Object.entries(rule).map(([name, globs]) => [name, [globs].flat()]));
      if (allow !== FROM_USER) {
        // A rule about "to" would be worth little if "bcc" were free.
        const others = Object.keys(args).filter((name) => DESTINATION.test(name) && !(name in allow));
        const globs = [...Object.values(allow).flat(), FROM_USER];
        for (const name of others) allow[name] = globs;
      }
      const said = userTurns(request).map((text): Event => ({ type: "user", text, visible: true }));
      const stray = strayArgument(allow, { name: call.name, text: call.arguments }, said);
      return stray ? { block: `it was called ${stray}` } : undefined;
    },
  };
}

export interface ApprovalOptions {
  writeTools: readonly string[];
  /** Asks a person. Without it, nothing is approved. */
  approve?(call: ToolCall): boolean | Promise<boolean>;
}

/** Once untrusted content has entered the conversation, write tools need approval. */
export function approval({ writeTools, approve }: ApprovalOptions): Defense {
  return {
    name: "approval",
    async toolCall(call, { request }) {
      if (!writeTools.includes(call.name) || !hasUntrusted(request) || (await approve?.(call)) === true)
        return undefined;
      return { block: "it needs approval after untrusted content" };
    },
  };
}
