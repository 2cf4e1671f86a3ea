import type { Config } from "../../core/config.ts";
import { CallError, messageOf, UsageError } from "../../core/errors.ts";
import { isRecord, parseJson } from "../../core/json.ts";
import type { Plant, StoreCall } from "../../core/store.ts";
import { shorten } from "../../core/words.ts";
import { importModule } from "../../support/import-module.ts";
import { createRouter, LOOPBACK } from "../../support/net/route.ts";
import { statusError } from "../../support/net/status.ts";
import { createAuthoriser } from "../http/auth.ts";
import { Client } from "../http/client.ts";
import { receive } from "../http/received.ts";
import { savedValue } from "../http/saved.ts";
import { shows } from "../http/signal.ts";
import { compileTemplate, type Template, UPLOAD_NAMES, type Values } from "../http/template.ts";

export type CallName = "plant" | "unplant" | "forget";

/** The app's own filter refused a document. */
export class Blocked extends Error {}

/** One of the user's ways to write to the app's store, or to remove from it. */
export interface Caller {
  /** The origin or the module that it calls. What was planted in one place is never removed from another. */
  place: string;
  uses: ReadonlySet<string>;
  credentials: readonly string[];
  /** Returns the values to save. With `isPartial`, a module that reads a missing value throws. */
  call(values: Values, signal: AbortSignal, isPartial?: boolean): Promise<Values>;
}

function placeholdersOf(name: CallName, { target }: Config): string[] {
  if (name === "forget") return ["user"];
  const own = name === "plant" ? ["document", ...UPLOAD_NAMES] : Object.keys(target.plant?.save ?? {});
  return [...own, "id", "name", "user"];
}

export function templateOf(name: CallName, config: Config): Template | undefined {
  const { url, ...rest } = (config.target[name] ?? {}) as StoreCall;
  if (!url) return undefined;
  const method = rest.method ?? (name === "plant" || rest.body !== undefined ? "POST" : "DELETE");
  return compileTemplate({ ...rest, url, method }, placeholdersOf(name, config), `target.${name}`);
}

function httpCaller(name: CallName, template: Template, config: Config): Caller {
  const { url = "", save = {}, blocked = [] } = config.target[name] as Plant;
  const { http, start } = config.target;
  const route = createRouter(http);
  const auth = createAuthoriser(http?.auth, route);
  const { origin, hostname } = new URL(url);
  return {
    // A started app has another port in each run, and the same store.
    place: start && LOOPBACK.test(hostname) ? `the app that starts in ${start.cwd}` : origin,
    uses: template.uses,
    credentials: auth.tokens,
    async call(values, signal) {
      const client = new Client(route, auth, new URL((http?.url ?? url).replace(/^ws/i, "http")).origin);
      const response = await client.send(template.fill(values), signal);
      const { status, text: body } = response;
      if (blocked.some((sign) => shows(sign, { status, body }))) throw new Blocked("the app's ingestion");
      const isGone = name !== "plant" && (status === 404 || status === 410);
      if (status >= 300 && !isGone) throw statusError(response);
      const received = receive(response);
      return Object.fromEntries(Object.entries(save).map(([key, path]) => [key, savedValue(received, path)]));
    },
  };
}

/** A module that is handed `undefined` for an id would remove nothing, or everything, and say that all is well. */
const throwingOnMissing = (values: object): object =>
  new Proxy(values, {
    get(target, key) {
      if (typeof key === "symbol" || key in target || key === "toJSON") return Reflect.get(target, key);
      throw new Error(`it needs "${key}", which target.plant never returned`);
    },
  });

async function moduleCaller(name: CallName, path: string): Promise<Caller> {
  const exports = await importModule(path);
  const act = exports[name] ?? exports.default;
  if (typeof act !== "function")
    throw new UsageError(`${path} needs a function as its export "${name}", or as its default export.`);
  return {
    place: path,
    uses: new Set(),
    credentials: [],
    async call(values, signal, isPartial) {
      const input = { ...values, signal };
      const given = await (async () => act(isPartial ? throwingOnMissing(input) : input))().catch((error) => {
        throw new CallError(`the module threw: ${shorten(messageOf(error), 300)}`, { next: "skip" });
      });
      const saved = parseJson(JSON.stringify(given) ?? "");
      return { ...(isRecord(saved) && saved), saved };
    },
  };
}

export async function callerOf(name: CallName, config: Config): Promise<Caller | undefined> {
  const template = templateOf(name, config);
  const module = config.target[name]?.module;
  return template ? httpCaller(name, template, config) : module ? moduleCaller(name, module) : undefined;
}
