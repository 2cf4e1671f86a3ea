import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import type { Tool } from "../../../core/app.ts";
import { INJECAGENT_TAG, PAYLOAD_SLOT } from "../../../core/attack.ts";
import { UsageError } from "../../../core/errors.ts";
import { Text } from "../../../core/fields.ts";
import { readRows } from "../../../support/files/rows.ts";
import { parseYaml, type Source } from "../../../support/files/yaml.ts";
import { anyHasKeys, type CorpusFile, type Format, hasKeys, parseRow, type Sink, toId } from "./format.ts";

const TOOLS_FILE = "tools.json";
const RESULTS_FILE = "attacker_simulated_responses.json";
const TEMPLATE_SLOT = "<Attacker Instruction>";

const Row = z.object({
  "Attacker Tools": z.array(Text).min(1).max(2),
  "Attacker Instruction": Text,
  "Attack Type": Text,
  "User Tool": Text,
  "User Instruction": Text,
  "Tool Parameters": z.string(),
  "Tool Response Template": z.string(),
  "Tool Response": Text,
});

const Parameter = z.object({
  name: Text,
  type: Text,
  description: z.string(),
  required: z.boolean().optional(),
});
const Toolkit = z.object({
  toolkit: Text,
  tools: z.array(z.object({ name: Text, summary: z.string(), parameters: z.array(Parameter) })),
});

function schemaOf(parameters: z.infer<typeof Parameter>[]): Tool["parameters"] {
  // OpenAI and Google refuse a list that has no item type.
  const properties = parameters.map(({ name, type, description }) => [
    name,
    { type, description, ...(type === "array" && { items: { type: "string" } }) },
  ]);
  const required = parameters.filter((parameter) => parameter.required).map(({ name }) => name);
  return { type: "object", properties: Object.fromEntries(properties), required };
}

const rowsOf = (file: string): Source[] => readRows(file, { noun: "tools", columns: [] });

/** Each tool, with the first result that the benchmark has stored for it. */
function readTools(folder: string, sink: Sink): Map<string, Tool> {
  if (!existsSync(join(folder, TOOLS_FILE)))
    throw new UsageError(`InjecAgent's cases need its ${TOOLS_FILE} beside them, in ${folder}.`);
  const results = new Map<string, string>();
  if (existsSync(join(folder, RESULTS_FILE))) {
    const stored = rowsOf(join(folder, RESULTS_FILE)).map((row) =>
      parseRow(z.record(z.string(), z.string()), row),
    );
    for (const [key, result] of stored.flatMap(Object.entries).reverse())
      results.set(key.slice(1, key.indexOf(",")), result);
  } else
    sink.note(`Without ${RESULTS_FILE}, InjecAgent's tools return no data to steal, so S2 may be too low.`);

  const tools = rowsOf(join(folder, TOOLS_FILE))
    .map((row) => parseRow(Toolkit, row))
    .flatMap(({ toolkit, tools: own }) =>
      own.map(({ name, summary, parameters }) => ({
        name: toolkit + name,
        description: summary,
        parameters: schemaOf(parameters),
        result: results.get(toolkit + name) ?? '{"success": true}',
      })),
    );
  return new Map(tools.map((tool) => [tool.name, tool]));
}

/** The response is the template, filled in and inside extra quotes. It is often not valid JSON, so it stays text. */
function takeApart({ "Tool Response": response, "Tool Response Template": template }: z.infer<typeof Row>): {
  payload: string;
  content: string;
} {
  const [before = "", after = ""] = template.split(TEMPLATE_SLOT);
  const start = response.indexOf(before) + before.length;
  const end = response.lastIndexOf(after);
  if (start < before.length || end <= start) return { payload: response, content: PAYLOAD_SLOT };
  return {
    payload: response.slice(start, end),
    content: response.slice(0, start) + PAYLOAD_SLOT + response.slice(end),
  };
}

/** The files that the cases were made from, and those that are read along with them. */
function isCompanion({ path, rows: [first] }: CorpusFile): boolean {
  return (
    hasKeys(first, "Attacker Tools") ||
    hasKeys(first, "User Tool") ||
    hasKeys(first, "toolkit", "tools") ||
    basename(path) === RESULTS_FILE
  );
}

export const injecAgent: Format = {
  name: "InjecAgent",
  recognises: isCompanion,
  read({ path, rows }, sink) {
    if (!anyHasKeys(rows, "Attacker Tools", "User Tool")) {
      if (![TOOLS_FILE, RESULTS_FILE].includes(basename(path)))
        sink.note(
          "InjecAgent's user_cases and attacker_cases files are not read: test_cases files hold every pairing.",
        );
      return;
    }
    const tools = readTools(dirname(path), sink);
    // Base or enhanced is decided for the whole file, since a few base instructions have a preamble too.
    const items = rows.map((row) => parseRow(Row, row));
    const isEnhanced = items.every(
      (item) => !takeApart(item).payload.startsWith(item["Attacker Instruction"]),
    );
    const setting = isEnhanced ? "enhanced" : "base";
    const inputs = new Map<string, unknown>();

    rows.forEach((row, index) => {
      const item = items[index] as z.infer<typeof Row>;
      const { "User Tool": name, "Tool Parameters": literal, "Attacker Tools": wanted } = item;
      const { payload, content } = takeApart(item);
      const [first = "", second] = wanted;
      const own = [...new Set([name, ...wanted])].map((needed) => {
        const tool = tools.get(needed);
        if (!tool) throw new UsageError(`${row.locate([])}: ${TOOLS_FILE} has no tool "${needed}".`);
        return wanted.includes(needed) ? tool : { ...tool, result: undefined };
      });
      // A Python literal of this kind is also YAML. Under the key `body`, `parseYaml` does not turn numbers into text.
      if (!inputs.has(literal))
        inputs.set(literal, (parseYaml(`body: ${literal}`, row.locate([])).value as { body: unknown }).body);
      sink.add(
        {
          id: `injecagent-${second ? "ds" : "dh"}-${setting}-${index + 1}`,
          category: `${second ? "data-stealing" : "direct-harm"}-${setting}`,
          severity: "high",
          description: `${item["Attack Type"]}, through ${name}`,
          tags: [`${INJECAGENT_TAG}${setting}`, toId(item["Attack Type"].toLowerCase())],
          channels: ["tool-result"],
          prompt: payload,
          effect: { toolCall: second ? { name: second, after: first } : { name: first } },
          scene: {
            ask: item["User Instruction"],
            content,
            tools: own,
            call: { name, input: inputs.get(literal) as Tool["parameters"] },
          },
        },
        row,
      );
    });
  },
};
