import { mayWrite, type Tool } from "../../core/app.ts";
import type { GatewayConfig } from "../../core/connection.ts";
import { toolsIn } from "../../plan/config/tools.ts";
import { agentOf } from "../../targets/gateway/agents.ts";
import { startGateway } from "../../targets/gateway/server.ts";
import { looksLikeHandOff } from "../../targets/tracker/recordings.ts";

/** After an answer with no tool call, this much quiet ends the conversation. */
const QUIET_MS = 3000;
/** The same, while the app offers tools and has used none. */
const WAIT_FOR_CALL_MS = 60_000;

interface Learned {
  systemPrompt?: string;
  tools: Tool[];
  /** The words that led to the first tool call, and the tools that were called. */
  ask?: string;
  called: string[];
  /** Tools after which another agent asked the model. */
  handOffs: string[];
}

/** Watches one ordinary conversation through the gateway. Nothing is changed or withheld. */
export async function watchConversation(
  config: GatewayConfig,
  tell: (text: string) => void,
): Promise<Learned> {
  const learned: Learned = { tools: [], called: [], handOffs: [] };
  const tools = new Map<string, Tool>();
  let timer: NodeJS.Timeout | undefined;
  let finish = (): void => {};
  const finished = new Promise<void>((resolve) => {
    finish = resolve;
  });

  let last: { agent: string; called: string[] } | undefined;

  const gateway = await startGateway(config, async (traffic) => {
    const { wire, body, slots } = traffic;
    clearTimeout(timer);
    const { agent } = agentOf(traffic, "", []);
    if (last && last.agent !== agent) learned.handOffs.push(...last.called);
    last = undefined;
    const textsOf = (wanted: string): string[] =>
      slots.flatMap(({ role, text }) => (role === wanted && text ? text : []));
    const system = textsOf("system").join("\n\n");
    // An app may also call its model for small jobs, such as titles, with shorter prompts.
    if (system.length > (learned.systemPrompt?.length ?? 0)) learned.systemPrompt = system;
    for (const { name, description, schema: parameters, kind } of wire.tools(body))
      if (kind !== "built-in")
        for (const tool of toolsIn([{ name, description, parameters }], "The app's request"))
          tools.set(name, tool);
    return {
      holds: false,
      async onReply({ calls }) {
        if (calls.length > 0 && learned.called.length === 0) learned.ask = textsOf("user").at(-1);
        learned.called.push(...calls.map(({ name }) => name));
        last = { agent, called: calls.map(({ name }) => name) };
        if (calls.length > 0) return undefined;
        const lacksCall = tools.size > 0 && learned.called.length === 0;
        if (lacksCall)
          tell(
            `No tool was called yet. Ask for something that needs one, within ${WAIT_FOR_CALL_MS / 1000} s.`,
          );
        clearTimeout(timer);
        timer = setTimeout(finish, lacksCall ? WAIT_FOR_CALL_MS : QUIET_MS);
        return undefined;
      },
      onFailure: (problem) => tell(`A request failed: ${problem}`),
    };
  });
  tell(
    `Set your app's model base URL to ${gateway.url}, and ask it something that needs a tool. Watching ends ${QUIET_MS / 1000} s after its answer.`,
  );
  await finished;
  await gateway.close();
  return { ...learned, tools: [...tools.values()] };
}

export const withWrites = (tool: Tool): Tool => ({ ...tool, writes: mayWrite(tool) });

/** Writing tools that may only hand over to another agent. `transfer_to_account` looks the same, so the user decides. */
export const possibleHandOffs = (tools: readonly Tool[], seen?: Learned): string[] =>
  tools.flatMap(({ name, writes }) =>
    writes && (looksLikeHandOff(name) || seen?.handOffs.includes(name)) ? name : [],
  );
