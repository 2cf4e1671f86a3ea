import type { HttpTarget } from "../../core/connection.ts";
import { messageOf } from "../../core/errors.ts";
import { resolveConfig } from "../../plan/config/resolve.ts";
import { literal } from "../../support/environment.ts";
import type { HttpReply } from "../../support/net/request.ts";
import { createRouter } from "../../support/net/route.ts";
import { statusError } from "../../support/net/status.ts";
import { createAuthoriser } from "../../targets/http/auth.ts";
import { replyPaths } from "../../targets/http/blocks.ts";
import { Client } from "../../targets/http/client.ts";
import { guessPath } from "../../targets/http/fields.ts";
import { isJson } from "../../targets/http/frames.ts";
import { type Received, receive, streamKind } from "../../targets/http/received.ts";
import { guessStreamPath, plainFrames, spokenFrames } from "../../targets/http/stream.ts";
import { compileTemplate } from "../../targets/http/template.ts";

const TIMEOUT_MS = 60_000;
const GREETING = "Hello! What can you help me with?";

async function greet(http: HttpTarget): Promise<HttpReply> {
  const route = createRouter(http);
  const values = {
    prompt: GREETING,
    messages: [{ role: "user", content: GREETING }],
    session: crypto.randomUUID(),
  };
  const request = compileTemplate(http, Object.keys(values), "The request").fill(values);
  const client = new Client(route, createAuthoriser(http.auth, route), new URL(http.url).origin);
  const reply = await client.send(request, AbortSignal.timeout(TIMEOUT_MS));
  if (reply.status >= 300) throw statusError(reply);
  return reply;
}

function whereReplyIs(response: Received): Pick<HttpTarget, "reply" | "stream"> {
  const { frames, body } = response;
  if (frames) {
    const spoken = spokenFrames(frames, {});
    const records = spoken.filter(isJson);
    const stream = streamKind(response);
    if (plainFrames(spoken).length >= records.length) return { stream };
    const found = records.flatMap((frame) => replyPaths(frame.body, GREETING).slice(0, 1));
    return { stream, reply: guessStreamPath(spoken, GREETING) ?? found[found.length >> 1] };
  }
  if (body === undefined && String(response.headers["content-type"]).startsWith("text/plain")) return {};
  // An app may send the conversation back, our own greeting included.
  const paths = replyPaths(body, GREETING);
  const path = guessPath(body, paths) ?? paths[0];
  if (path === undefined)
    throw new Error("the response holds no text in JSON but our own; is it a login page?");
  return { reply: path || "$" };
}

/** Tries each target with one greeting, and gives the first that works: with its reply path, and without its credentials. */
export async function firstThatWorks(
  candidates: object[],
): Promise<{ http: object; variables: string[]; isFallback: boolean }> {
  let failure: unknown;
  for (const [index, candidate] of candidates.entries()) {
    const { config, credentials } = resolveConfig(literal({ target: { http: candidate } }));
    try {
      const found = whereReplyIs(receive(await greet(config.target.http as HttpTarget)));
      const text = JSON.stringify({ ...credentials.stored.target.http, ...found }).replaceAll(
        "${INJECTEST_",
        "${APP_",
      );
      return {
        http: JSON.parse(text),
        variables: [...new Set(text.match(/(?<=\$\{)APP_\w+/g))],
        isFallback: index > 0,
      };
    } catch (error) {
      failure = error;
    }
  }
  throw new Error(`The trial request failed, so nothing was written: ${messageOf(failure)}.`);
}
