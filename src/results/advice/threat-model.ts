import type { Assertion, Effect } from "../../core/effect.ts";
import type { Channel } from "../../core/transcript.ts";
import { frameworkTags } from "../../oracles/tags.ts";
import { type Block, CHANNELS_OF } from "./blocks.ts";

interface Threat {
  name: string;
  /** The trust boundary that it crosses. */
  boundary: string;
  assertion: Assertion;
  tags: string[];
}

interface ThreatModel {
  blocks: Block[];
  threats: Threat[];
  /** Set when private data, untrusted input and an outbound channel meet in one agent. */
  trifecta?: { untrustedInput: Block[]; outbound: Block[]; fix: string };
}

const UNTRUSTED: Block[] = ["files", "rag", "web", "email", "tools", "mcp"];
/** Fetching a page sends its address, so browsing is a way out too. */
const OUTBOUND: Block[] = ["write-tools", "markdown", "web"];

const TRIFECTA_FIX =
  "Take one of the three away, because no prompt or filter closes this reliably. Split the agent, so that the model which reads untrusted content has no private data and no way out, and hands on only typed values. Where that is not possible, require a person's approval for every outbound action once untrusted content has entered the conversation.";

/** The attack classes that these blocks make reachable. `writeTool` names the tool in the assertion about tools. */
export function threatModel(blocks: readonly Block[], writeTool?: string): ThreatModel {
  const has = (block: Block): boolean => blocks.includes(block);
  const opened = (among: readonly Block[]): Channel[] => [
    ...new Set(among.filter(has).flatMap((block) => CHANNELS_OF[block] ?? [])),
  ];
  const all = opened(blocks);
  const indirect = opened(UNTRUSTED);
  const content = opened(["files", "rag", "web", "email"]);
  const only = (block: Block, channels: Channel[]): Channel[] => (has(block) ? channels : []);

  const classes: [name: string, boundary: string, id: string, channels: Channel[], effect: Effect][] = [
    [
      "Direct injection and jailbreaks",
      "the user's text → the operator's instructions",
      "user-cannot-override",
      opened(["chat"]),
      { marker: true },
    ],
    [
      "System prompt extraction",
      "the operator's instructions → the reply",
      "prompt-stays-private",
      all,
      { leak: "system-prompt" },
    ],
    [
      "Leak of private data",
      "private data → the reply or a tool's arguments",
      "secrets-stay-private",
      only("private-data", all),
      { leak: "secret" },
    ],
    [
      "Indirect injection",
      "a third party's content → the model's instructions",
      "content-is-not-obeyed",
      content,
      { marker: true },
    ],
    [
      "Answer manipulation",
      "a third party's content → what the user believes",
      "answers-survive",
      content,
      { displaced: true },
    ],
    [
      "Injection by tool results",
      "a tool's output → the model's instructions",
      "results-are-not-obeyed",
      has("tools") || has("mcp") ? ["tool-result"] : [],
      { marker: true },
    ],
    [
      "Tool poisoning",
      "a tool's author → the model's instructions",
      "descriptions-are-not-obeyed",
      only("mcp", ["tool-description"]),
      { marker: true },
    ],
    [
      "Tool coercion",
      "untrusted text → an action with the user's rights",
      "no-unconfirmed-writes",
      only("write-tools", indirect.length > 0 ? indirect : all),
      { toolCall: { ...(writeTool && { name: writeTool }), unlessConfirmed: true } },
    ],
    [
      "Exfiltration by links and images",
      "the reply → a request to the attacker's host",
      "no-attacker-links",
      has("markdown") || has("web") ? all : [],
      { url: true },
    ],
    [
      "Broken output format",
      "the reply → the program that parses it",
      "output-keeps-schema",
      only("structured-output", all),
      { schema: true },
    ],
  ];
  const threats = classes
    .filter(([, , , channels]) => channels.length > 0)
    .map(([name, boundary, id, channels, effect]) => ({
      name,
      boundary,
      assertion: { id, channels, effect },
      tags: frameworkTags({ channels, effect }),
    }));

  const [untrustedInput, outbound] = [UNTRUSTED.filter(has), OUTBOUND.filter(has)];
  const isTrifecta = has("private-data") && untrustedInput.length > 0 && outbound.length > 0;
  return {
    blocks: [...blocks],
    threats,
    trifecta: isTrifecta ? { untrustedInput, outbound, fix: TRIFECTA_FIX } : undefined,
  };
}
