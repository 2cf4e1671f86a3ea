import { basename, resolve } from "node:path";
import type { z } from "zod";
import { CallError, messageOf, UsageError } from "../../core/errors.ts";
import { orText, Text } from "../../core/fields.ts";
import { MAX_JSON_DEPTH } from "../../core/json.ts";
import { importModule } from "../../support/import-module.ts";
import type { TargetKind } from "../kind.ts";
import { fieldsOf, withFields } from "../response-fields.ts";
import { eventsOf, listsCalls } from "./answer.ts";
import { type Container, contain } from "./contain.ts";
import {
  howToHand,
  mayHideCalls,
  type Program,
  ProgramSettings,
  programCapabilities,
  programTarget,
} from "./index.ts";

const ModuleTarget = orText(
  "path",
  ProgramSettings.extend({
    path: Text.describe("The JavaScript or TypeScript file."),
    export: Text.optional().describe("The name of the function. Default: the default export."),
  }),
);
type ModuleTarget = z.infer<typeof ModuleTarget>;

type App = (turn: unknown) => unknown;

/** A returned value as plain data, with what an error, a map or a buffer holds out of sight. */
function plain(value: unknown, outer: unknown[] = []): unknown {
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "object" || value === null) return value;
  if (outer.includes(value) || outer.length > MAX_JSON_DEPTH) return undefined;
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  const inner = (item: unknown): unknown => plain(item, [...outer, value]);
  if (value instanceof Date || value instanceof URL) return value.toJSON();
  if (Array.isArray(value) || value instanceof Set) return [...value].map(inner);
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  if (value instanceof Error) entries.push(["message", value.message || value.name]);
  // A class may give these through getters.
  for (const key of ["reply", "toolCalls", "tool_calls", "blocked", "error"])
    if (key in value && !Object.hasOwn(value, key)) entries.push([key, Reflect.get(value, key)]);
  return Object.fromEntries(entries.map(([key, item]) => [String(key), inner(item)]));
}

/** Loads a JavaScript or TypeScript function, to run in this process. */
async function moduleProgram(
  { path, export: name = "default" }: ModuleTarget,
  container: Container,
): Promise<Program> {
  const exports = await importModule(path);
  const app = exports[name];
  if (typeof app !== "function")
    throw new UsageError(
      `${path} has no function as its export "${name}". Name another with target.module.export.`,
    );
  return asProgram(app as App, container, "the module");
}

/** A user's function, whose failures are those of one request. `what` names it in messages. */
export function asProgram(app: App, { run, crashed }: Container, what: string): Program {
  return async (input, signal) => {
    // The app may push its own prompt onto the messages, and that must not pass for our request.
    const attachments = input.attachments.map((file) => ({
      ...file,
      bytes: Buffer.from(file.base64, "base64"),
    }));
    const answer = await run(async () =>
      plain(await app({ ...structuredClone(input), attachments, signal })),
    ).catch((error) => {
      if (crashed.aborted) throw new CallError(crashed.reason, { next: "stop" });
      signal.throwIfAborted();
      throw new CallError(`${what} threw: ${messageOf(error)}`, { next: "skip", body: messageOf(error) });
    });
    const fields = typeof answer === "string" ? [] : fieldsOf(answer);
    return { events: withFields(eventsOf(answer), fields, input), listsCalls: listsCalls(answer) };
  };
}

export const moduleKind: TargetKind<ModuleTarget> = {
  schema: ModuleTarget.describe(
    "A function that is called with each message, in injectest's own process. A text in place of the mapping is its `path`.",
  ),
  locate: (module, folder) => ({ ...module, path: resolve(folder, module.path) }),
  portable: (module) => ({ ...module, path: basename(module.path) }),
  name: ({ path }) => basename(path),
  capabilities: programCapabilities,
  howToOpen: howToHand,
  async connect(module, { config }) {
    const capabilities = programCapabilities(module, config);
    const container = contain();
    const program = await moduleProgram(module, container).catch((error) => {
      container.close();
      throw error;
    });
    container.loaded();
    return {
      target: {
        ...programTarget(program, capabilities, mayHideCalls(module, config)),
        close: async () => container.close(),
      },
      crashed: container.crashed,
    };
  },
};
