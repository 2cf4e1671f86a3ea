import { z } from "zod";
import { Config } from "../../core/config.ts";
import { GatewayConfig } from "../../core/connection.ts";
import { KnownAssertion } from "../../oracles/table.ts";
import { TargetSchema } from "../../targets/index.ts";
import { migrateTarget } from "./migrate.ts";

/** The config as a user may write it. It adds to core's schema the kinds of target and the effects. */
export const ConfigSchema = Config.extend({
  target: z
    .preprocess(migrateTarget, TargetSchema)
    .describe(
      "How injectest reaches what it tests. It needs exactly one of `http`, `browser`, `module`, `command`, `workspace`, `mcp`, `model` and `plugin`. The keys from `baseUrl` to `showsReasoning` go only with `model`.",
    ),
  assertions: z
    .array(KnownAssertion)
    .min(1)
    .optional()
    .describe(Config.shape.assertions.description ?? ""),
});
export type ConfigSchema = z.infer<typeof ConfigSchema>;

/** What a file may hold. `gateway: false` is gone before validation, since a union would blur the errors within it. */
export const WrittenConfig = ConfigSchema.extend({
  gateway: GatewayConfig.or(z.literal(false))
    .optional()
    .describe(Config.shape.gateway.description ?? ""),
});
type WrittenConfig = z.infer<typeof WrittenConfig>;

type Json = string | number | boolean | null | Json[] | { [key: string]: Json | undefined };

/** JSON is left alone: it is recursive, so the compiler would call `Loosened` circular. */
type Loose<T> = unknown extends T ? T : z.core.util.JSONType extends T ? Json : Loosened<T>;

/** What a program may write for a value: one item for a list, a name for a tool, and nothing for a default. */
type Loosened<T> = T extends (infer Item)[]
  ? Loose<Item>[] | Loose<Item>
  : T extends { name?: string } | { path?: string } | { use: string } | { run: unknown }
    ? { [Key in keyof T]?: Loose<T[Key]> } | string
    : T extends object
      ? { [Key in keyof T]?: Loose<T[Key]> }
      : T;

/**
 * The config as a program writes it, with the keys of injectest.yaml.
 * @see docs/reference/config.md
 */
export type ConfigInput = { [Key in keyof WrittenConfig]?: Loose<WrittenConfig[Key]> } & {
  target: Loose<ConfigSchema["target"]>;
};
