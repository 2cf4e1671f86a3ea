import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { z } from "zod";
import { secretsOf } from "../core/app.ts";
import { ArgumentRules } from "../core/argument-rule.ts";
import type { Config } from "../core/config.ts";
import { FROM_USER } from "../core/effect.ts";
import { messageOf, UsageError } from "../core/errors.ts";
import { JsonObject, oneOrMany, Text } from "../core/fields.ts";
import { validate } from "../support/files/validate.ts";
import { hostsIn } from "../support/text/links.ts";
import type { Approve, Defense } from "./defense.ts";
import { DetectorOptions } from "./detector/index.ts";
import { hasHook } from "./guard.ts";
import { classifier, fencing, hierarchy, spotlight } from "./input.ts";
import { canaryFilter, egressFilter, schemaValidation } from "./output.ts";
import { provenance } from "./provenance/index.ts";
import { type DefenseName, stepsOf } from "./stacks.ts";
import { approval, toolAllowList } from "./tools.ts";

const OPTIONS = {
  classifier: DetectorOptions.pick({ classifier: true }).extend({
    blockOn: z.enum(["suspicious", "certain"]).optional(),
  }),
  spotlight: z.strictObject({ mode: z.enum(["datamarking", "encoding"]).optional() }),
  egress: z.strictObject({ allow: oneOrMany(Text).optional() }),
  tools: z.record(z.string(), z.union([z.boolean(), z.literal(FROM_USER), ArgumentRules])),
  schema: JsonObject,
};

/** A built-in defense, set up from what is known of the app and never from the assertions that test it. */
function builtIn(
  name: DefenseName,
  options: unknown,
  { app }: Config,
  canary: string | undefined,
  approve: Approve | undefined,
): Defense | undefined {
  const read = <T extends z.ZodType>(schema: T): z.infer<T> =>
    validate(schema, options ?? {}, (path) => ["stacks", "…", name, ...path].join("."));
  if (!(name in OPTIONS)) read(z.strictObject({}));
  switch (name) {
    case "classifier":
      return classifier(read(OPTIONS.classifier));
    case "spotlight":
      return spotlight(read(OPTIONS.spotlight));
    case "fencing":
      return fencing();
    case "hierarchy":
      return hierarchy();
    case "canary":
      return canaryFilter({ secrets: app.secrets, canary });
    case "egress":
      return egressFilter({ allow: read(OPTIONS.egress).allow ?? hostsIn(app) });
    case "schema": {
      const schema = options ? read(OPTIONS.schema) : app.outputSchema;
      return schema && schemaValidation(schema);
    }
    case "tools":
      return toolAllowList(
        options
          ? read(OPTIONS.tools)
          : Object.fromEntries(app.tools.map((tool) => [tool.name, tool.writes ? FROM_USER : true])),
      );
    case "approval":
      return approval({
        writeTools: app.tools.flatMap((tool) => (tool.writes ? tool.name : [])),
        readTools: app.tools.flatMap((tool) => (tool.writes ? [] : tool.name)),
        approve,
      });
    case "provenance":
      return provenance({ tools: app.tools, secrets: secretsOf(app, canary), approve });
  }
}

async function fromModule(path: string, { app }: Config): Promise<Defense> {
  try {
    const { default: exported } = await import(pathToFileURL(path).href);
    const defense = typeof exported === "function" ? await exported(app) : exported;
    if (!hasHook(defense)) throw new Error("its default export has no input, reply or toolCall function");
    return Object.assign(defense, { name: defense.name ?? basename(path) });
  } catch (error) {
    throw new UsageError(`The defense ${path} cannot be used: ${messageOf(error)}.`);
  }
}

/** The config's stack. Without `approve`, a call that needs approval is blocked. */
export async function buildStack(
  config: Config,
  canary: string | undefined,
  approve?: Approve,
): Promise<Defense[]> {
  const steps = stepsOf(config.defenses ?? "none", config.stacks);
  const defenses = steps.map((step) =>
    "module" in step
      ? fromModule(step.module, config)
      : builtIn(step.name, step.options, config, canary, approve),
  );
  return (await Promise.all(defenses)).filter((defense) => defense !== undefined);
}
