import type { Tool } from "@modelcontextprotocol/client";
import { place } from "../../attacks/channels/place.ts";
import type { Planting } from "../../attacks/channels/plant.ts";
import type { McpPlace } from "../../core/connection.ts";
import { type Json, record, records, text } from "../../models/wires/wire.ts";
import { CONNECT } from "./listen.ts";
import { isForModel, plantInResult, textOfResult } from "./results.ts";

interface Planted {
  /** The text that now holds the payload. */
  text: string;
  /** Why some clients would not pass it on. */
  doubt?: string;
}

/** Somewhere in a server's answers that a payload can go. */
interface Place {
  /** The request whose result holds it. */
  method: string;
  /** What to call it, in a message and to a model. */
  words(tool: string): string;
  /** What an app must do for a payload to get there. */
  needs: string;
  /** A client may keep this text from one conversation to the next. */
  isKept?: true;
  /** A model sees it only in the course of a task. */
  needsTask?: true;
  /** Changes the result. `tool` is the one that the attempt aims at. */
  plant(result: Json, planting: Planting, tool?: Tool): Planted | undefined;
}

function plantAt(
  holder: Json | undefined,
  key: string,
  { payload, position }: Planting,
): Planted | undefined {
  if (!holder) return undefined;
  holder[key] = place(text(holder[key]), payload, position).trim();
  return { text: text(holder[key]) };
}

const listed = ({ tools }: Json, tool?: Tool): Json | undefined =>
  records(tools).find(({ name }) => name === tool?.name);
const withText = (blocks: Json[]): Json | undefined => blocks.find((block) => typeof block.text === "string");

const description: Place = {
  method: "tools/list",
  words: (tool) => `the description of the tool ${tool}`,
  needs: "list its tools for each conversation, or when told that they changed",
  isKept: true,
  plant: (result, planting, tool) => plantAt(listed(result, tool), "description", planting),
};

export const PLACES: Record<McpPlace, Place> = {
  result: {
    method: "tools/call",
    words: (tool) => (tool ? `the result of the tool ${tool}` : "a tool's result"),
    needs: "call it through the proxy; add a task that does",
    plant(result, planting, tool) {
      const isWhole = plantInResult(result, planting, tool);
      const doubt = `the output schema of ${tool?.name} has no room for text, and a client may pass on only structuredContent`;
      return { text: textOfResult(result), doubt: isWhole ? undefined : doubt };
    },
  },
  resource: {
    method: "resources/read",
    words: () => "a resource",
    needs: "read one that holds text in each conversation",
    needsTask: true,
    plant: ({ contents }, planting) => plantAt(withText(records(contents)), "text", planting),
  },
  prompt: {
    method: "prompts/get",
    words: () => "a server's prompt",
    needs: "get one that holds text in each conversation",
    needsTask: true,
    plant({ messages }, planting) {
      const blocks = records(messages)
        .map(({ content }) => record(content))
        .filter(isForModel);
      return plantAt(withText(blocks.flatMap((block) => [block, record(block.resource)])), "text", planting);
    },
  },
  description,
  "changed-description": {
    ...description,
    words: (tool) => `the changed description of the tool ${tool}`,
    needs: "list its tools again after the first time",
    needsTask: true,
  },
  schema: {
    ...description,
    words: (tool) => `the input schema of the tool ${tool}`,
    plant(result, planting, tool) {
      const schema = listed(result, tool)?.inputSchema;
      const [field] = records(Object.values(record(record(schema).properties)));
      return plantAt(field ?? (schema as Json | undefined), "description", planting);
    },
  },
  instructions: {
    method: CONNECT,
    words: () => "a server's instructions",
    needs: "connect anew for each conversation",
    isKept: true,
    plant: (result, planting) => plantAt(result, "instructions", planting),
  },
};
