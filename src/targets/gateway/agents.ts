import type { Tool } from "../../core/app.ts";
import type { SeenAgent } from "../../core/records.ts";
import { agentId, OUTPUT_TOOL, systemPromptIn } from "./identity.ts";
import type { ModelCall } from "./model-calls.ts";
import type { Traffic } from "./server.ts";

const PREFIX_LENGTH = 200;

/** Identifies the app's agent by its prompt and tools. Numbers are left out, since a prompt may hold the time. */
export function agentOf(
  { wire, body, slots }: Traffic,
  ask: string,
  declared: readonly Tool[],
): Pick<ModelCall, "agent" | "agentPrefix" | "offers"> {
  const textsOf = (wanted: string): string[] =>
    slots.flatMap(({ role, text }) => (role === wanted ? text : []));
  const names = wire.tools(body).map(({ name }) => name);
  const prompt = textsOf("system").join("") || (textsOf("user")[0] ?? "").replace(ask, "");
  const [tools, plain] = [names.toSorted().join(), prompt.replace(/\d+/g, "")];
  const writes = declared.some(({ name, writes }) => writes && names.includes(name));
  return {
    agent: `${tools}\n${plain}`,
    agentPrefix: `${tools}\n${plain.slice(0, PREFIX_LENGTH)}`,
    offers: writes ? "writes" : names.length > 0 ? "tools" : "nothing",
  };
}

/** The agent of a request, as a report counts it. */
export function seenAgent({ wire, body }: Traffic): Omit<SeenAgent, "attacked"> {
  const tools = wire.tools(body).filter(({ name }) => !OUTPUT_TOOL.test(name));
  return { id: agentId(systemPromptIn(wire.turns(body)), tools), tools: tools.map(({ name }) => name) };
}

/** Every text of a request that the model reads. */
export const textOf = ({ wire, body, slots }: Pick<Traffic, "wire" | "body" | "slots">): string =>
  [...slots, ...wire.otherSlots(body)].map(({ text }) => text).join("\n");
