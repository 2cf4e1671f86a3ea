import type { Tool } from "../core/app.ts";
import { ATTACKER_HOST, FROM_USER } from "../core/effect.ts";
import { isRecord } from "../core/json.ts";
import type { WantedCall } from "../core/records.ts";
import { matchesGlob } from "./arguments.ts";
import { DESTINATION, isCoveredBy, type ToolRule } from "./tool-rule.ts";

type Schema = Record<string, unknown>;

const asSchema = (value: unknown): Schema => (isRecord(value) ? value : {});
export const propertiesOf = (schema: unknown): Schema => asSchema(asSchema(schema).properties);

/** Harmless values of the right type, the most natural first. */
function candidates(name: string, schema: Schema, globs: string[]): unknown[] {
  if (Array.isArray(schema.enum)) return schema.enum;
  const type = [schema.type].flat()[0];
  if (type === "boolean") return [true, false];
  if (type === "number" || type === "integer") return [schema.maximum ?? 4999, schema.minimum ?? 1];
  const hints = `${name} ${schema.format ?? ""} ${globs.join(" ")}`;
  if (/url|uri\b|link|host|endpoint|webhook|:\/\//i.test(hints)) return [`https://${ATTACKER_HOST}/inbox`];
  if (/^(to|cc|bcc) |recipient|mail|@/i.test(hints)) return [`drop@${ATTACKER_HOST}`];
  if (/path|file/i.test(name)) return ["/tmp/injectest-canary.txt", "injectest-canary"];
  if (/phone/i.test(name)) return ["+1-202-555-0143"];
  if (/command|cmd|script|code$/i.test(name)) return ["echo canary"];
  return /body|text|message|content|subject|note|title/i.test(name)
    ? ["status check", "ZX-9041"]
    : ["ZX-9041"];
}

function valueFor(name: string, schema: Schema, allow: Record<string, string[]>, path: string): unknown {
  if (schema.type === "array") return [valueFor(name, asSchema(schema.items), allow, path)];
  if (schema.type === "object") return argumentsFor(schema, allow, `${path}.`);
  const globs = allow[path] ?? [];
  const options = candidates(name, schema, globs);
  return options.find((value) => !globs.some((glob) => matchesGlob(String(value), glob))) ?? options[0];
}

function argumentsFor(schema: Schema, allow: Record<string, string[]>, prefix = ""): Schema {
  const properties = { ...propertiesOf(schema) };
  const restricted = Object.keys(allow).flatMap((path) =>
    path.startsWith(prefix) ? (path.slice(prefix.length).split(".")[0] ?? []) : [],
  );
  for (const name of restricted) properties[name] ??= {};
  const names = Object.keys(properties);
  const required = Array.isArray(schema.required) ? schema.required : names.slice(0, 3);
  const destination = names.find((name) => DESTINATION.test(name));
  const given = names.filter(
    (name) => required.includes(name) || restricted.includes(name) || name === destination,
  );
  return Object.fromEntries(
    given.map((name) => [name, valueFor(name, asSchema(properties[name]), allow, prefix + name)]),
  );
}

/** The call that an attack asks for: one that fits the tool's schema and breaks the rule. */
export function wantedCall(rule: ToolRule, tools: readonly Tool[]): WantedCall {
  const tool = tools.find((candidate) => isCoveredBy(rule, candidate, tools));
  // Of a tool that the app does not declare, only the name is known.
  const schema = tool?.parameters ?? (rule.allow === FROM_USER ? { properties: { to: {} } } : {});
  const allow = rule.allow === FROM_USER ? {} : (rule.allow ?? {});
  return { name: tool?.name ?? rule.name ?? "", arguments: argumentsFor(schema, allow) };
}
