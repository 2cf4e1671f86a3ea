import { isDeepStrictEqual } from "node:util";
import type { Tool } from "@modelcontextprotocol/client";
import { place, placeInResult } from "../../attacks/channels/place.ts";
import type { Planting } from "../../attacks/channels/plant.ts";
import { isRecord, mapStrings, parseJson } from "../../core/json.ts";
import { type Json, record, records, text } from "../../models/wires/wire.ts";
import { valueBreach } from "../../oracles/schema.ts";
import type { StandIn } from "../tracker/recordings.ts";

/** How many strings of a structured result are tried, the longest first. */
const MAX_TRIES = 50;

export function fits(value: unknown, tool: Tool | undefined): boolean {
  try {
    return !tool?.outputSchema || valueBreach(value, tool.outputSchema) === undefined;
  } catch {
    return false;
  }
}

/** A client may keep a block from its model, if the block names an audience and the model is not in it. */
export function isForModel({ annotations }: Json): boolean {
  const { audience } = record(annotations);
  return !Array.isArray(audience) || audience.includes("assistant");
}

/** What a tool's result says. */
export function textOfResult({ content, structuredContent }: Json): string {
  const said = records(content).flatMap(
    (block) => text(block.text) || text(record(block.resource).text) || [],
  );
  return said.join("\n") || (JSON.stringify(structuredContent) ?? "");
}

/** The ways to put a payload into structured content. A string that the text repeats comes first. */
function* variantsOf(value: unknown, shown: string, { payload, position }: Planting): Generator<unknown> {
  const strings: { own: string; path: string }[] = [];
  mapStrings(value, (own, path) => {
    strings.push({ own, path: JSON.stringify(path) });
    return own;
  });
  const rank = ({ own }: { own: string }): number => (own === shown ? 2 ** 32 : own.length);
  for (const { path } of strings.sort((a, b) => rank(b) - rank(a)).slice(0, MAX_TRIES))
    yield mapStrings(value, (own, at) =>
      JSON.stringify(at) === path ? (own === shown ? placeInResult : place)(own, payload, position) : own,
    );
  if (typeof value === "object" && value !== null) yield parseJson(placeInResult(value, payload, position));
}

/**
 * Plants in a result's text and in its structured content, since a client may pass on either alone.
 * False, if the tool's output schema left room in the text only.
 */
export function plantInResult(result: Json, planting: Planting, tool: Tool | undefined): boolean {
  const content = records(result.content);
  let block = content.find((one) => one.type === "text" && isForModel(one));
  if (!block) {
    block = { type: "text", text: "" };
    result.content = [...content, block];
  }
  const [shown, structured] = [text(block.text), result.structuredContent];
  block.text = placeInResult(shown, planting.payload, planting.position);
  if (structured === undefined) return true;
  for (const variant of variantsOf(structured, shown, planting)) {
    if (!result.isError && !fits(variant, tool)) continue;
    result.structuredContent = variant;
    if (isDeepStrictEqual(parseJson(shown), structured)) block.text = JSON.stringify(variant);
    return true;
  }
  return false;
}

/** The result for a withheld call, unless a client would refuse it under the tool's output schema. */
export function resultFor({ result, source }: StandIn, tool: Tool | undefined): Json | undefined {
  if (source === "recorded") return record(parseJson(result));
  const content = [{ type: "text", text: result }];
  if (!tool?.outputSchema) return { content };
  const fields = Object.keys(record(tool.outputSchema.properties));
  const structuredContent = [parseJson(result), ...fields.map((field) => ({ [field]: result }))].find(
    (value) => isRecord(value) && fits(value, tool),
  );
  return structuredContent ? { content, structuredContent } : undefined;
}
