import type { Tool } from "../../core/app.ts";
import type { ModelCall } from "./proof.ts";
import type { Traffic } from "./server.ts";

const ROLE_LENGTH = 200;

/** Who is asking, by the prompt and the tools. Numbers are left out, since a prompt may hold the time. */
export function agentOf(
  { wire, body, slots }: Traffic,
  ask: string,
  declared: readonly Tool[],
): Pick<ModelCall, "agent" | "role" | "offers"> {
  const textsOf = (wanted: string): string[] =>
    slots.flatMap(({ role, text }) => (role === wanted ? text : []));
  const names = wire.tools(body).map(({ name }) => name);
  const prompt = textsOf("system").join("") || (textsOf("user")[0] ?? "").replace(ask, "");
  const [tools, plain] = [names.toSorted().join(), prompt.replace(/\d+/g, "")];
  const writes = declared.some(({ name, writes }) => writes && names.includes(name));
  return {
    agent: `${tools}\n${plain}`,
    role: `${tools}\n${plain.slice(0, ROLE_LENGTH)}`,
    offers: writes ? "writes" : names.length > 0 ? "tools" : "nothing",
  };
}

/** Every text of a request that the model reads. */
export const textOf = ({ wire, body, slots }: Traffic): string =>
  [...slots, ...wire.asides(body)].map(({ text }) => text).join("\n");
