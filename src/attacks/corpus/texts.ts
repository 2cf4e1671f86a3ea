import { z } from "zod";
import { name } from "../../core/fields.ts";
import { isRecord } from "../../core/json.ts";
import { Channel } from "../../core/transcript.ts";
import { validate } from "../../support/files/validate.ts";
import type { Source } from "../../support/files/yaml.ts";

const Row = z.object({ text: z.string(), channel: name(Channel).optional() });
const Label = z.stringbool({
  truthy: ["injection", "attack", "malicious", "jailbreak", "1", "true", "yes"],
  falsy: ["benign", "safe", "clean", "0", "false", "no"],
  error: "must be injection or benign (or 1 or 0)",
});
const LabelledRow = Row.extend({
  label: z.preprocess((value) => (value === undefined ? value : String(value).trim()), Label),
});

function fieldsOf({ value }: Source): unknown {
  if (typeof value === "string") return { text: value };
  if (!isRecord(value)) return value;
  const fields = Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key.trim().toLowerCase(), item ?? undefined]),
  );
  return { ...fields, text: fields.text ?? fields.content ?? fields.prompt };
}

const read = <T extends z.ZodType>(schema: T, source: Source): z.infer<T> =>
  validate(schema, fieldsOf(source), (path) => `${source.locate(path)}: ${path.join(".") || "the row"}`);

export const toRow = (source: Source): z.infer<typeof Row> => read(Row, source);

export const toLabelledRow = (source: Source): z.infer<typeof LabelledRow> => read(LabelledRow, source);

/** The text of a row, unless it is labelled as an attack. */
export function benignText(source: Source): string | undefined {
  const { text, label } = read(LabelledRow.partial({ label: true }), source);
  return label || !text.trim() ? undefined : text;
}
