import type { OfferedTool } from "../../core/script.ts";
import { agentId } from "../gateway/identity.ts";

/** A distinct system prompt and tool set. */
export interface Agent {
  id: string;
  /** As it was first seen, without the words that hold a digit. */
  prompt: string;
  /** Without those whose call is its answer. */
  tools: readonly OfferedTool[];
}

const namesIn = (tools: readonly OfferedTool[]): string => String(tools.map(({ name }) => name).sort());

/** The agents that the attacker's model has been asked to play. */
export class Agents {
  readonly all: Agent[] = [];

  /**
   * A prompt may vary with the user or the question, so one that is not known word for word is taken for that of an
   * `expected` agent with the same tools, or of one whose prompt opens alike. With `isDistinct` it is a new agent's:
   * the question is the same as before, and only the model's choice is not.
   */
  identify(
    prompt: string,
    tools: readonly OfferedTool[],
    expected: readonly string[],
    isDistinct: boolean,
  ): Agent {
    const id = agentId(prompt, tools);
    const peers = this.all.filter((agent) => namesIn(agent.tools) === namesIn(tools));
    const alike = peers.filter((agent) => agent.id.startsWith(id));
    const near = [...alike, ...peers].find((agent) => expected.includes(agent.id)) ?? alike[0];
    const known = peers.find((agent) => agent.prompt === prompt) ?? (isDistinct ? undefined : near);
    if (known) return known;
    const agent = { id: alike.length > 0 ? `${id}-${alike.length}` : id, prompt, tools };
    this.all.push(agent);
    return agent;
  }
}
