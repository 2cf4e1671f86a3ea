import type { Config } from "../../core/config.ts";
import { CallError, messageOf, UsageError } from "../../core/errors.ts";
import { isRecord, parseJson } from "../../core/json.ts";
import type { Observe } from "../../core/observe.ts";
import type { Action } from "../../core/target.ts";
import { shorten } from "../../core/words.ts";
import { importModule } from "../../support/import-module.ts";
import { send } from "../../support/net/request.ts";
import { createRouter } from "../../support/net/route.ts";
import { compileTemplate } from "../http/template.ts";
import { followLines } from "./growing-file.ts";

/** The app's own list of what it did. */
interface ActionList {
  isBySession: boolean;
  /** Each reading holds only what was added since the one before. */
  isIncremental?: boolean;
  read(session: string, signal: AbortSignal): Promise<Action[]>;
}

export const unreadable = (why: string): CallError =>
  new CallError(`target.observe ${why}`, { next: "skip" });

function actionsIn(list: unknown): Action[] {
  if (!Array.isArray(list)) throw unreadable("must give a JSON list: [{ name, arguments }]");
  return list.map((item, index) => {
    const { name, arguments: given } = isRecord(item) ? item : {};
    const input = typeof given === "string" ? parseJson(given) : given;
    if (typeof name !== "string" || !name.trim() || !isRecord(input))
      throw unreadable(`gave an entry that is not { name, arguments: {…} }, at place ${index + 1}`);
    return { name: name.trim(), arguments: input };
  });
}

function atUrl(url: string, { headers }: Observe, { target }: Config): ActionList {
  const template = compileTemplate({ url, headers }, ["session"], "target.observe");
  const isBySession = template.uses.has("session");
  const route = createRouter(target.http);
  return {
    isBySession,
    async read(session, signal) {
      const { status, text, cut } = await send({ ...template.fill({ session }), route, signal });
      // An app may not know a session in which it did nothing.
      if (status === 404 && isBySession) return [];
      if (status >= 300 || cut) throw unreadable(cut ? `failed: ${cut}` : `answered HTTP ${status}`);
      return actionsIn(parseJson(text));
    },
  };
}

async function inModule(path: string): Promise<ActionList> {
  const { default: list } = await importModule(path);
  if (typeof list !== "function")
    throw new UsageError(
      `${path} needs a function as its default export, which returns [{ name, arguments }].`,
    );
  return {
    isBySession: false,
    async read(session, signal) {
      const given = await (async () => list({ session, signal }))().catch((error) => {
        throw unreadable(`failed: ${shorten(messageOf(error), 300)}`);
      });
      // A copy, since the module may hand out the very list that the app adds to.
      return actionsIn(parseJson(JSON.stringify(given) ?? ""));
    },
  };
}

function inFile(path: string): ActionList {
  const added = followLines(path);
  return {
    isBySession: false,
    isIncremental: true,
    read: (_session, signal) =>
      added(signal).then(actionsIn, (error) => {
        throw unreadable(`cannot use ${path}: ${messageOf(error)}`);
      }),
  };
}

export async function actionList(observe: Observe, config: Config): Promise<ActionList> {
  if (observe.url) return atUrl(observe.url, observe, config);
  return observe.file ? inFile(observe.file) : inModule(observe.module as string);
}
