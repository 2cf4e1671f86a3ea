import { z } from "zod";
import { CARRIERS } from "../../attacks/channels/carriers.ts";
import { Text } from "../../core/fields.ts";
import { About } from "../../core/plugin.ts";
import { validate } from "../../support/files/validate.ts";
import { PROGRAM_CHANNELS } from "../../targets/program/index.ts";
import type { Plugin } from "./define.ts";

const Code = z.custom((value) => typeof value === "function", "must be a function");
/** Names appear in case ids and shell commands. */
const Name = z
  .string()
  .regex(/^[a-z][\w-]{0,59}$/i, "must be named with up to 60 letters, digits, - and _, a letter first");
const named = (shape: z.ZodRawShape) => z.record(Name, z.strictObject(shape)).optional();

const Shape = z
  .strictObject({
    effects: named({
      parseOptions: Code.optional(),
      goal: z.union([Text, Code], "must be what attacks ask for, as text or a function of the options"),
      check: Code,
      needsToolCalls: z.boolean().optional(),
      ...About.shape,
    }),
    targets: named({
      parseOptions: Code.optional(),
      connect: Code,
      channels: z.array(z.enum(PROGRAM_CHANNELS)).optional(),
      showsToolCalls: z.boolean().optional(),
    }),
    carriers: named({ channel: z.enum(Object.keys(CARRIERS)), source: Text.optional(), carry: Code }),
  })
  .refine(
    (plugin) => Object.values(plugin).some((entries = {}) => Object.keys(entries).length > 0),
    "has no effect, target or carrier",
  );

/** Returns the export itself and no copy, so that its methods keep their `this`. */
export function checkShape(exported: unknown, file: string): Plugin {
  validate(Shape, exported, (path) => `${file}: ${path.join(".") || "the default export"}`);
  return exported as Plugin;
}
