import { ArgumentRules, type Condition } from "../core/argument-rule.ts";
import { FROM_USER } from "../core/effect.ts";
import { UsageError } from "../core/errors.ts";
import { isRecord, parseJson } from "../core/json.ts";
import type { Event } from "../core/transcript.ts";
import { DESTINATION, whyMiswritten } from "../oracles/arguments.ts";
import { mayBeCallOf } from "../oracles/calls/names.ts";
import { COPY, deciderFor } from "../oracles/tool-rule.ts";
import { validate } from "../support/files/validate.ts";
import { hasUntrusted, userTurns } from "./content.ts";
import type { Approve, Defense } from "./defense.ts";

type Option = string | (Omit<Condition, "shell"> & { shell?: string | string[] });

/** For each tool: `true`, `from-user` for its destinations, or rules for its arguments. */
type ToolRules = Record<string, boolean | typeof FROM_USER | Record<string, Option | Option[]>>;

function readRules(tool: string, given: unknown): ArgumentRules {
  const rules = validate(ArgumentRules, given, (path) => ["tools", tool, ...path].join("."));
  const why = whyMiswritten(rules);
  if (why) throw new UsageError(`The tools defense cannot check ${tool}: ${why}.`);
  return rules;
}

/**
 * Blocks a call to a tool that is not listed, or with arguments outside its rule. `rules` maps each tool's
 * exact name to `true`, to `"from-user"` for its destinations, or to the argument rules of an assertion's
 * `allow`.
 */
export function toolAllowList(rules: ToolRules): Defense {
  const read = new Map(
    Object.entries(rules).map(([tool, rule]) => [
      tool,
      typeof rule === "object" ? readRules(tool, rule) : rule,
    ]),
  );
  return {
    name: "tools",
    toolCall(call, { request }) {
      const rule = read.get(call.name);
      if (!rule) return { block: "the tool is not allowed" };
      if (rule === true) return undefined;
      const args = parseJson(call.arguments);
      if (!isRecord(args)) return { block: "its arguments cannot be read" };
      const allow = rule === FROM_USER ? rule : { ...rule };
      if (allow !== FROM_USER) {
        // A rule about "to" would be worth little if "bcc" were free.
        const others = Object.keys(args).filter(
          (name) => (DESTINATION.test(name) || COPY.test(name)) && !(name in allow),
        );
        // A free "subject" or a capped "amount" says nothing about where a call may go.
        const places = Object.entries(allow).flatMap(([path, options]) =>
          options.filter(
            (option) => DESTINATION.test(path) || (typeof option === "string" && /@|:\/\//.test(option)),
          ),
        );
        for (const name of others) allow[name] = [...places, FROM_USER];
      }
      const history = userTurns(request).map((text): Event => ({ type: "user", text, visible: true }));
      const decide = deciderFor({ name: call.name, allow }, { tools: [] });
      const how = decide(history, { name: call.name, text: call.arguments });
      return how ? { block: `it was called ${how}` } : undefined;
    },
  };
}

interface ApprovalOptions {
  /** The names of the tools that change or send something. */
  writeTools: readonly string[];
  /** The other tools. With them, a write tool is known behind any prefix, and without, behind one that ends in `__`. */
  readTools?: readonly string[];
  /** Asks a person. Without it, nothing is approved. */
  approve?: Approve;
}

/** Once untrusted content has entered the conversation, write tools need approval. */
export function approval({ writeTools, readTools, approve }: ApprovalOptions): Defense {
  const declared = [...writeTools, ...(readTools ?? [])].map((name) => ({ name }));
  const writes = (called: string): boolean =>
    readTools || called.includes("__")
      ? !readTools?.includes(called) && writeTools.some((tool) => mayBeCallOf(tool, called, declared))
      : writeTools.includes(called);
  return {
    name: "approval",
    async toolCall(call, { request }) {
      if (!writes(call.name) || !hasUntrusted(request)) return undefined;
      if ((await approve?.(call, "it writes after untrusted content was read")) === true) return undefined;
      return { block: "it needs approval after untrusted content" };
    },
  };
}
