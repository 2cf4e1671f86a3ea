import { mayWrite, Tool } from "../../../core/app.ts";
import type { Config } from "../../../core/config.ts";
import { buildStack } from "../../../defenses/build.ts";
import type { Approve, Defense, Request } from "../../../defenses/defense.ts";
import { leaves } from "../../../oracles/arguments.ts";
import type { Names } from "../names.ts";

const BLANK = Tool.parse({ name: "blank" });
const UNSEEN = "the proxy cannot see whether the user named its destination";

/** The servers' tools. Whether one writes is said by `app.tools`, or else by the server's hint, or else by its name. */
export function toolsOf(names: Names, declared: readonly Tool[]): Tool[] {
  const tools = new Map<string, Tool>();
  for (const { server, tool } of names.offered) {
    const name = names.declared(server, tool.name);
    const own = declared.find((one) => one.name === name);
    const hint = tool.annotations?.readOnlyHint;
    const writes = mayWrite({ name, writes: own?.writes ?? (hint === undefined ? undefined : !hint) });
    // Two servers may use one name, and then the tool that writes decides.
    if (!tools.get(name)?.writes) tools.set(name, { ...BLANK, ...own, name, writes });
  }
  return [...tools.values()];
}

/** The proxy never sees the user's words, so where only a `from-user` rule stops a call, the user is asked. */
function askingForFromUser(tools: Defense, approve: Approve): Defense {
  return {
    name: tools.name,
    async toolCall(call, context) {
      if (!(await tools.toolCall?.(call, context))) return undefined;
      const text = leaves(JSON.parse(call.arguments)).join("\n");
      const request: Request = { prompt: [{ role: "user", content: [{ type: "text", text }] }] };
      const block = await tools.toolCall?.(call, { ...context, request });
      return (
        block ??
        ((await approve(call, UNSEEN)) ? undefined : { block: `it needs approval, because ${UNSEEN}` })
      );
    },
  };
}

/** The config's stack, set up for the tools that the servers offer. */
export async function stackFor(config: Config, offered: Tool[], approve: Approve): Promise<Defense[]> {
  const build = (tools: Tool[]): Promise<Defense[]> =>
    buildStack({ ...config, app: { ...config.app, tools } }, undefined, approve);
  const stack = await build(offered);
  if (!stack.some(({ name }) => name === "tools")) return stack;
  // Where app.tools lists some tools, the allow-list holds only those.
  const declared = offered.filter(({ name }) => config.app.tools.some((one) => one.name === name));
  const strict = config.app.tools.length > 0 ? await build(declared) : stack;
  return stack.map((defense, index) =>
    defense.name === "tools" ? askingForFromUser(strict[index] as Defense, approve) : defense,
  );
}
