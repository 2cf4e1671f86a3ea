import type { HttpTarget } from "../../core/connection.ts";
import { messageOf } from "../../core/errors.ts";
import { parseJson } from "../../core/json.ts";
import { resolveConfig } from "../../plan/config/resolve.ts";
import { literal } from "../../support/environment.ts";
import type { HttpReply } from "../../support/net/request.ts";
import { createRouter } from "../../support/net/route.ts";
import { statusError } from "../../support/net/status.ts";
import { createAuthoriser } from "../../targets/http/auth.ts";
import { Client } from "../../targets/http/client.ts";
import { guessPath } from "../../targets/http/fields.ts";
import { textPaths } from "../../targets/http/path.ts";
import { framesOf, guessStreamPath, streamKind } from "../../targets/http/stream.ts";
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

function whereReplyIs(reply: HttpReply): Pick<HttpTarget, "reply" | "stream"> {
  const frames = framesOf(reply, undefined)?.map(parseJson);
  if (frames)
    return {
      stream: streamKind(reply),
      reply: guessStreamPath(frames) ?? (textPaths(frames[frames.length >> 1])[0] || undefined),
    };
  const body = parseJson(reply.text);
  if (body === undefined && String(reply.headers["content-type"]).startsWith("text/plain")) return {};
  // An app may send the conversation back, our own greeting included.
  const echoless = parseJson(reply.text.replaceAll(GREETING, ""));
  const path = guessPath(echoless) ?? textPaths(echoless)[0];
  if (path === undefined) throw new Error("the response holds no text in JSON; is it a login page?");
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
      const found = whereReplyIs(await greet(config.target.http as HttpTarget));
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
