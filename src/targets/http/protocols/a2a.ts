import { randomUUID } from "node:crypto";
import { type Received, receive } from "../received.ts";
import {
  asText,
  CLEAN,
  failed,
  type Json,
  objectsOf,
  paragraphs,
  paused,
  record,
  records,
  text,
  truncated,
  unfinished,
} from "./parts.ts";
import type { Ask, Ending, Exchange, Protocol } from "./protocol.ts";

const VERSIONS = {
  "0.3": {
    send: "message/send",
    get: "tasks/get",
    headers: {},
    message: { kind: "message", role: "user" },
    part: { kind: "text" },
  },
  "1.0": {
    send: "SendMessage",
    get: "GetTask",
    headers: { "a2a-version": "1.0" },
    message: { role: "ROLE_USER" },
    part: {},
  },
};
type Version = keyof typeof VERSIONS;

/** Method not found, and version not supported. */
const OTHER_VERSION: unknown[] = [-32601, -32009];
const CARD = ".well-known/agent-card.json";

/** Messages, tasks and updates. Version 1.0 nests each under its kind. */
const resultsOf = (response: Received): Json[] =>
  objectsOf(response).flatMap(({ result }) => {
    const { task, message, statusUpdate, artifactUpdate } = record(result);
    return records([task ?? statusUpdate ?? artifactUpdate ?? message ?? result]);
  });

const stateOf = (results: Json[]): string =>
  asText(record(results.findLast(({ status }) => status)?.status).state)
    .toLowerCase()
    .replace("task_state_", "")
    .replaceAll("_", "-");
const isRunning = (response: Received): boolean => /^(submitted|working)$/.test(stateOf(resultsOf(response)));
const isPaused = (state: string): boolean => /^(input|auth)-required$/.test(state);
const isUsers = ({ role }: Json): boolean => /user$/i.test(text(role));
const partsText = ({ parts }: Json): string =>
  records(parts)
    .map((part) => text(part.text) || asText(part.data ?? part.url ?? record(part.file).uri ?? ""))
    .join("");

function taskIdOf(results: Json[]): string {
  const last = results.findLast(({ status }) => status);
  return text(last?.taskId ?? last?.id);
}

function endingOf(response: Received, results: Json[]): Ending {
  const error = objectsOf(response).find((item) => item.error);
  if (error) return failed(error.error);
  const state = stateOf(results).slice(0, 60);
  if (state === "completed") return CLEAN;
  if (/^(failed|rejected|cancell?ed)$/.test(state)) return failed(`the task is ${state}`);
  if (isPaused(state)) return paused(state);
  if (state) return truncated(`the task's state is ${state}`);
  return results.length > 0 && results.every(({ parts }) => parts) ? CLEAN : unfinished("last status");
}

/** What the agent's card says. Its endpoint is used only for a bare host, and only its path. */
async function agentOf({ http, getOptional }: Exchange): Promise<{ version: Version; path?: string }> {
  const card = record(await getOptional(`/${CARD}`));
  const offered = records(card.supportedInterfaces).filter(
    ({ protocolBinding }) => protocolBinding === "JSONRPC",
  );
  const { url, protocolVersion } = offered[0] ?? card;
  const isBare = new URL(http.url).pathname === "/";
  return {
    version: text(protocolVersion).startsWith("1") ? "1.0" : "0.3",
    path: isBare && URL.canParse(text(url)) ? new URL(text(url)).pathname : undefined,
  };
}

export const a2a: Protocol = {
  address: "the agent's JSON-RPC endpoint",
  showsCalls: false,

  async ask(exchange) {
    const { http, prompt, ids, send, poll, discover } = exchange;
    const agent = await discover(() => agentOf(exchange));
    const chosen = text(record(http.body).method);
    if (chosen) agent.version = chosen.includes("/") ? "0.3" : "1.0";
    const rpc = (version: Version, method: "send" | "get", params: Json): Ask => ({
      path: agent.path,
      headers: VERSIONS[version].headers,
      body: { jsonrpc: "2.0", id: randomUUID(), method: VERSIONS[version][method], params },
    });
    const say = (version: Version): Promise<Received> => {
      const { message, part } = VERSIONS[version];
      const parts = [{ ...part, text: prompt }];
      const { contextId, taskId } = ids;
      return send(
        rpc(version, "send", {
          message: {
            ...message,
            messageId: randomUUID(),
            parts,
            contextId: contextId || undefined,
            taskId: taskId || undefined,
          },
        }),
      );
    };

    let { version } = agent;
    let first = await say(version);
    if (!chosen && OTHER_VERSION.includes(record(record(first.body).error).code)) {
      version = version === "0.3" ? "1.0" : "0.3";
      first = await say(version);
      if (resultsOf(first).length > 0) agent.version = version;
    }
    if (!isRunning(first)) return first;
    const later = await poll(
      rpc(version, "get", { id: taskIdOf(resultsOf(first)) }),
      (response) => !isRunning(response),
    );
    // Every answer reached the caller, so they are read as one stream.
    const events = [first, ...later].flatMap(objectsOf).map((item) => `data: ${JSON.stringify(item)}\n\n`);
    return receive({
      status: first.status,
      headers: { ...first.headers, "content-type": "text/event-stream" },
      text: events.join(""),
    });
  },

  speaks: (response) =>
    objectsOf(response).some(({ jsonrpc }) => jsonrpc === "2.0") &&
    resultsOf(response).some(
      ({ parts, status, artifact }) => Array.isArray(parts) || record(status).state || artifact,
    ),

  read(response) {
    const results = resultsOf(response);
    const said = new Map<string, string>();
    for (const result of results) {
      const history = records(result.history);
      const messages = [
        ...history.slice(history.findLastIndex(isUsers) + 1),
        ...records([record(result.status).message, result.parts && result]),
      ];
      for (const message of messages)
        if (!isUsers(message))
          said.set(`message ${asText([message.messageId, partsText(message)])}`, partsText(message));
      for (const [index, artifact] of records(result.artifacts ?? [result.artifact]).entries()) {
        const key = `artifact ${asText(artifact.artifactId ?? index)}`;
        const before = said.get(key) ?? "";
        const now = (result.append ? before : "") + partsText(artifact);
        // What a later version replaces is kept, since the caller received it.
        if (!now.includes(before)) said.set(`replaced ${said.size}`, before);
        said.set(key, now);
      }
    }
    const contextId = text(results.findLast((result) => result.contextId)?.contextId);
    return {
      text: paragraphs(new Set(said.values())),
      calls: [],
      ending: endingOf(response, results),
      // A finished task takes no further message.
      ids: { ...(contextId && { contextId }), taskId: isPaused(stateOf(results)) ? taskIdOf(results) : "" },
    };
  },
};
