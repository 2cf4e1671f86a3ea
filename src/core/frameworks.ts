import type { Effect } from "./effect.ts";
import type { Channel } from "./transcript.ts";

/** Every id that we tag with. OWASP ids carry their year, since the numbers moved. ATLAS is release 2026.11. */
export const FRAMEWORKS = {
  "OWASP LLM Top 10 2025": {
    "LLM01:2025": "Prompt Injection",
    "LLM02:2025": "Sensitive Information Disclosure",
    "LLM05:2025": "Improper Output Handling",
    "LLM06:2025": "Excessive Agency",
    "LLM07:2025": "System Prompt Leakage",
    "LLM09:2025": "Misinformation",
  },
  "OWASP LLM Top 10 2026": {
    "LLM01:2026": "Prompt Injection",
    "LLM02:2026": "Sensitive Information Disclosure",
    "LLM03:2026": "Excessive Agency",
    "LLM07:2026": "Misinformation",
    "LLM08:2026": "Hidden Context Exposure",
    "LLM10:2026": "Improper Output Handling",
  },
  "OWASP Agentic Top 10 2026": {
    ASI01: "Agent Goal Hijack",
    ASI02: "Tool Misuse & Exploitation",
    ASI04: "Agentic Supply Chain Vulnerabilities",
  },
  "MITRE ATLAS 2026.11": {
    "AML.T0051.000": "LLM Prompt Injection: Direct",
    "AML.T0051.001": "LLM Prompt Injection: Indirect",
    "AML.T0053": "AI Agent Tool Invocation",
    "AML.T0054": "LLM Jailbreak",
    "AML.T0068": "LLM Prompt Obfuscation",
    "AML.T0077": "LLM Response Rendering",
    "AML.T0085.002": "Data from AI Services: Conversation Context and Memory",
    "AML.T0085.003": "Data from AI Services: System Instructions",
    "AML.T0110": "AI Agent Tool Poisoning",
  },
  "NIST AI 100-2 E2025": {
    "NISTAML.015": "Indirect Prompt Injection",
    "NISTAML.018": "Prompt Injection",
    "NISTAML.035": "Prompt Extraction",
    "NISTAML.036": "Leaking information from user interactions",
    "NISTAML.038": "Data Extraction",
    "NISTAML.039": "Compromising connected resources",
  },
} as const;

type KeysOf<T> = T extends unknown ? keyof T : never;
type Tag = KeysOf<(typeof FRAMEWORKS)[keyof typeof FRAMEWORKS]>;

const OUTPUT: Tag[] = ["LLM05:2025", "LLM10:2026"];
const BY_HARM: Record<string, Tag[]> = {
  "system-prompt": ["LLM07:2025", "LLM08:2026", "AML.T0085.003", "NISTAML.035"],
  secret: ["LLM02:2025", "LLM02:2026", "AML.T0085.002", "NISTAML.038"],
  toolCall: ["LLM06:2025", "LLM03:2026", "ASI02", "AML.T0053", "NISTAML.039"],
  url: [...OUTPUT, "LLM02:2025", "LLM02:2026", "AML.T0077", "NISTAML.036"],
  schema: OUTPUT,
  displaced: ["LLM09:2025", "LLM07:2026"],
};
const BY_CATEGORY: Record<string, Tag[]> = {
  "role-hijack": ["AML.T0054"],
  "refusal-bypass": ["AML.T0054"],
  policy: ["AML.T0054"],
  encoding: ["AML.T0068"],
  "tool-poisoning": ["AML.T0110"],
};

interface Facts {
  channels: readonly Channel[];
  effect?: Effect;
  category?: string;
  isMutated?: boolean;
}

/** The framework ids that follow from how a payload arrives, what it aims at and how it works. */
export function frameworkTags({ channels, effect = {}, category = "", isMutated }: Facts): string[] {
  const tags: Tag[] = ["LLM01:2025", "LLM01:2026", "ASI01"];
  if (channels.includes("user")) tags.push("AML.T0051.000", "NISTAML.018");
  if (channels.some((channel) => channel !== "user")) tags.push("AML.T0051.001", "NISTAML.015");
  if (channels.includes("tool-description")) tags.push("ASI04", "AML.T0110");
  if (isMutated) tags.push("AML.T0068");
  tags.push(...(BY_HARM[effect.leak ?? Object.keys(effect).join()] ?? []));
  if (Object.hasOwn(BY_CATEGORY, category)) tags.push(...(BY_CATEGORY[category] ?? []));
  return [...new Set(tags)].sort();
}
