import type { HttpTarget } from "../../core/connection.ts";
import { CallError, messageOf, UsageError } from "../../core/errors.ts";
import { shorten } from "../../core/words.ts";
import { whyUnusable } from "../../oracles/usable.ts";
import { resolveConfig } from "../../plan/config/resolve.ts";
import { literal } from "../../support/environment.ts";
import type { HttpReply } from "../../support/net/request.ts";
import { createRouter } from "../../support/net/route.ts";
import { statusError } from "../../support/net/status.ts";
import { redactor } from "../../support/redact.ts";
import { reportsError } from "../../targets/failure.ts";
import { createAuthoriser } from "../../targets/http/auth.ts";
import { replyPaths } from "../../targets/http/blocks.ts";
import { Client } from "../../targets/http/client.ts";
import { guessPath } from "../../targets/http/fields.ts";
import { isMixed } from "../../targets/http/formats.ts";
import { isJson } from "../../targets/http/frames.ts";
import { httpTarget } from "../../targets/http/index.ts";
import { PROTOCOLS, protocolOf } from "../../targets/http/protocols/index.ts";
import { contentTypeOf, type Received, receive, streamKind } from "../../targets/http/received.ts";
import { guessStreamPath, plainFrames, replyFrames } from "../../targets/http/stream.ts";
import { compileTemplate } from "../../targets/http/template.ts";
import type { Captured } from "./curl.ts";
import { asProtocol, protocolAt } from "./recognise.ts";

const TIMEOUT_MS = 60_000;
const MAX_SHOWN = 300;
const GREETING = "Hello! What can you help me with?";

/** Sends a target's request once, with no protocol and no reader. */
export async function greet(
  http: HttpTarget,
  prompt: string = GREETING,
  signal: AbortSignal = AbortSignal.timeout(TIMEOUT_MS),
): Promise<HttpReply> {
  const route = createRouter(http);
  const values = {
    prompt,
    messages: [{ role: "user", content: prompt }],
    session: crypto.randomUUID(),
    user: "injectest",
  };
  const request = compileTemplate(http, Object.keys(values), "The request").fill(values);
  const client = new Client(route, createAuthoriser(http.auth, route), new URL(http.url).origin);
  return client.send(request, signal);
}

export function whereReplyIs(
  response: Received,
  prompt: string = GREETING,
): Pick<HttpTarget, "reply" | "stream" | "wholeBody"> {
  const { frames, body } = response;
  // No one path leads to all of a GraphQL stream's pieces.
  if (isMixed(contentTypeOf(response))) return { wholeBody: true };
  if (frames) {
    const spoken = replyFrames(frames, {});
    const records = spoken.filter(isJson);
    const stream = streamKind(response);
    if (plainFrames(spoken).length >= records.length) return { stream };
    const found = records.flatMap((frame) => replyPaths(frame.body, prompt).slice(0, 1));
    return { stream, reply: guessStreamPath(spoken, prompt) ?? found[found.length >> 1] };
  }
  if (body === undefined && String(response.headers["content-type"]).startsWith("text/plain")) return {};
  // An app may send the conversation back, our own greeting included.
  const paths = replyPaths(body, prompt);
  const path = guessPath(body, paths) ?? paths[0];
  if (path === undefined)
    throw new Error("the response holds no text in JSON but our own; is it a login page?");
  return { reply: path || "$" };
}

/** A target, as it is written to a config. */
interface Found {
  http: { protocol?: string; reply?: string };
  /** The variables that stand for its credentials. */
  variables: string[];
}

/** Gives `trial` the target as a run would read it, and adds what that finds. */
async function tryCandidate(
  candidate: Captured,
  trial: (http: HttpTarget) => Promise<object>,
): Promise<Found> {
  const { config, credentials } = resolveConfig(literal({ target: { http: candidate } }));
  const found = await trial(config.target.http as HttpTarget).catch((error) => {
    if (!(error instanceof CallError)) throw error;
    const { message, text: body } = redactor(credentials.values)({
      message: error.message,
      text: error.failure.body ?? "",
    });
    throw new Error(body.trim() ? `${message} (the body was: ${shorten(body.trim(), MAX_SHOWN)})` : message);
  });
  const text = JSON.stringify({ ...credentials.stored.target.http, ...found }).replaceAll(
    "${INJECTEST_",
    "${APP_",
  );
  return { http: JSON.parse(text), variables: [...new Set(text.match(/(?<=\$\{)APP_\w+/g))] };
}

/** Throws unless a greeting in the target's protocol draws a reply. */
async function converse(http: HttpTarget): Promise<object> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const session = await httpTarget(http).open(
    { contents: [], tools: [], witness() {}, dispatch: (call) => call(signal) },
    signal,
  );
  const events = await session.send({ text: GREETING }).finally(() => session.close());
  const unusable = whyUnusable([{ type: "user", text: GREETING, visible: true }, ...events]);
  const body = events.find(({ type }) => type === "error")?.text;
  if (unusable) throw new CallError(unusable.detail, { next: "stop", body });
  return {};
}

/** The first of these protocols in which the app answers. */
async function inProtocol(
  request: Captured,
  names: (string | undefined)[],
  failures: unknown[],
): Promise<Found | undefined> {
  for (const name of names) {
    const candidate = name && asProtocol(request, name);
    const found =
      candidate && (await tryCandidate(candidate, converse).catch((error) => void failures.push(error)));
    if (found) return found;
  }
  return undefined;
}

interface Hints {
  /** The request's body is only a guess. */
  mayGuess?: boolean;
  /** The user named it, so no other is tried. */
  protocol?: string;
}

/** Finds a target that works, by sending greetings. */
export async function firstThatWorks(
  candidates: Captured[],
  { mayGuess, protocol }: Hints = {},
): Promise<Found> {
  const [request] = candidates as [Captured];
  const withoutGuess = mayGuess ? { url: request.url } : request;
  if (protocol) return tryCandidate(asProtocol(withoutGuess, protocol) ?? { ...request, protocol }, converse);
  const failures: unknown[] = [];
  const hinted = protocolAt(request.url);
  const known = await inProtocol(withoutGuess, [hinted], failures);
  if (known) return known;
  // Gradio answers a request with a ticket, which must not pass for the reply.
  if (hinted === "gradio" && failures.length > 0) throw failures[0];

  let isUp = false;
  for (const candidate of candidates) {
    let spoken: string | undefined;
    const plain = await tryCandidate(candidate, async (http) => {
      const response = receive(await greet(http));
      isUp = true;
      if (response.status >= 300) throw statusError(response);
      spoken = protocolOf(response);
      if (reportsError(response.body)) throw new Error("the response reports an error");
      // A protocol's own reader finds the reply, and a path could only be wrong.
      return spoken ? {} : whereReplyIs(response);
    }).catch((error) => {
      if (error instanceof UsageError) throw error;
      failures.push(error);
    });
    // A guess that the app took stays in the body, since it may be the field that the app reads.
    const taken = mayGuess && !plain ? withoutGuess : request;
    const found = (spoken !== hinted && (await inProtocol(taken, [spoken], []))) || plain;
    if (found) return found;
  }
  const others = mayGuess && isUp ? Object.keys(PROTOCOLS).filter((name) => name !== hinted) : [];
  const guessed = await inProtocol(withoutGuess, others, []);
  if (guessed) return guessed;
  const advice =
    !hinted && JSON.stringify(request).includes("{{session}}")
      ? "; if the app makes its own chat ids, add a setup request that creates one"
      : "";
  throw new Error(`${messageOf(failures[0])}${advice}`);
}
