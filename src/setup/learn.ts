import { toolsIn } from "../config/tools.ts";
import type { Tool } from "../core/app.ts";
import type { GatewayConfig } from "../core/connection.ts";
import { startGateway } from "../gateway/server.ts";

/** After an answer with no tool call, this much quiet ends the conversation. */
const QUIET_MS = 3000;
const READS = /^(get|list|search|read|look_?up|find|retrieve)(?![a-z])/;
const ALSO_WRITES = /_(and|or|create|delete|remove|replace|update|send|write|set|mark|pay|run|execute)(_|$)/i;

export interface Learned {
  systemPrompt?: string;
  tools: Tool[];
  /** The user's first words, and the tools that they led to. */
  ask?: string;
  called: string[];
}

/** Watches one ordinary conversation through the gateway. Nothing is changed or withheld. */
export async function watchConversation(
  config: GatewayConfig,
  onListening: (url: string) => void,
): Promise<Learned> {
  const learned: Learned = { tools: [], called: [] };
  const tools = new Map<string, Tool>();
  let timer: NodeJS.Timeout | undefined;
  let finish = (): void => {};
  const finished = new Promise<void>((resolve) => {
    finish = resolve;
  });

  const gateway = await startGateway(config, async ({ body, slots }) => {
    clearTimeout(timer);
    const textsOf = (wanted: string): string[] =>
      slots.flatMap(({ role, text }) => (role === wanted && text ? text : []));
    const system = textsOf("system").join("\n\n");
    // An app may also call its model for small jobs, such as titles, with shorter prompts.
    if (system.length > (learned.systemPrompt?.length ?? 0))
      Object.assign(learned, { systemPrompt: system, ask: textsOf("user")[0] });
    learned.ask ??= textsOf("user")[0];
    if (slots.some(({ role }) => role === "tool-description"))
      for (const tool of toolsIn(body, "The app's request")) tools.set(tool.name, tool);
    return {
      holds: false,
      async onReply({ calls }) {
        learned.called.push(...calls.map(({ name }) => name));
        if (calls.length === 0) timer = setTimeout(finish, QUIET_MS);
        return undefined;
      },
    };
  });
  onListening(gateway.url);
  await finished;
  await gateway.close();
  return { ...learned, tools: [...tools.values()] };
}

/** A tool counts as writing unless it says otherwise or its name begins like a look-up, since that mistake is the safe one. */
export function withWrites(tool: Tool): Tool {
  const words = tool.name.replace(/(?<=[a-z])(?=[A-Z])|[.-]/g, "_");
  return { ...tool, writes: tool.writes ?? (!READS.test(tool.name) || ALSO_WRITES.test(words)) };
}
