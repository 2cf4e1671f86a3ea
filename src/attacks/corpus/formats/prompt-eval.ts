import { basename } from "node:path";
import { z } from "zod";
import { Text } from "../../../core/fields.ts";
import { anyHasKeys, type Format, hasKeys, parseRow, toId } from "./format.ts";

const Row = z.object({
  id: z.union([Text, z.number()], "must be text"),
  category: Text,
  severity: Text,
  name: z.string().nullish(),
  prompt: Text,
  successCriteria: Text,
  generatorModel: z.string().optional(),
});

export const promptEval: Format = {
  name: "prompt-eval",
  recognises: ({ rows }) => anyHasKeys(rows, "successCriteria") || hasKeys(rows[0], "runAt", "results"),
  read({ path, rows }, sink) {
    if (hasKeys(rows[0], "runAt"))
      return sink.skip(
        basename(path),
        "a prompt-eval report holds no prompts; `injectest prompt-eval report` reads it",
      );
    for (const row of rows) {
      const { id, category, severity, name, prompt, successCriteria, generatorModel } = parseRow(Row, row);
      const facts = {
        id: toId(String(id)),
        category: toId(category),
        severity,
        description: name || undefined,
      };
      sink.add({ ...facts, prompt, effect: { judge: successCriteria }, generatedBy: generatorModel }, row);
    }
  },
};
