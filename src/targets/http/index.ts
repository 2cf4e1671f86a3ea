import { setTimeout as sleep } from "node:timers/promises";
import type { HttpTarget, RequestTemplate } from "../../core/connection.ts";
import { CallError, UsageError } from "../../core/errors.ts";
import { parseJson, valueAt } from "../../core/json.ts";
import { errorEvent, type Target, type Turn } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import type { HttpReply } from "../../support/net/request.ts";
import { createRouter } from "../../support/net/route.ts";
import { statusError } from "../../support/net/status.ts";
import { redactor } from "../../support/redact.ts";
import { note } from "../agent/events.ts";
import { converseWith, HANDED_CHANNELS } from "../conversation.ts";
import { createAuthoriser } from "./auth.ts";
import { Client } from "./client.ts";
import { parsePath } from "./path.ts";
import { readReply } from "./reply.ts";
import { shows } from "./signal.ts";
import { Socket } from "./socket.ts";
import { readFrames } from "./stream.ts";
import { compileTemplate, namesIn, type Template, type Values } from "./template.ts";

/** A shorter cookie or saved value is no credential, and blotting it out could hit a reply's own words. */
const MIN_TOKEN_LENGTH = 16;

type Step = Template & Pick<RequestTemplate, "save">;

function compileSteps(http: HttpTarget): { setup: Step[]; main: Step; poll?: Step } {
  const known = ["prompt", "messages", "session", ...HANDED_CHANNELS];
  const compile = (template: RequestTemplate, place: string): Step => ({
    ...compileTemplate(template, known, `target.http${place}`),
    save: template.save,
  });
  const learn = ({ save = {} }: RequestTemplate): number => known.push(...Object.keys(save));

  const setup = (http.setup ?? []).map((template, index) => {
    const step = compile(template, `.setup.${index}`);
    learn(template);
    return step;
  });
  // The main request may use what it saved in the turn before, such as a conversation id.
  learn(http);
  const needsBody =
    http.body === undefined &&
    http.method !== "GET" &&
    !namesIn([http.url, http.query, http.headers]).includes("prompt");
  const main = compile(
    needsBody ? { ...http, body: http.bodyType === "text" ? "{{prompt}}" : { message: "{{prompt}}" } } : http,
    "",
  );
  if (!main.uses.has("prompt") && !main.uses.has("messages")) {
    throw new UsageError(
      "target.http has no {{prompt}} or {{messages}} in its body or URL, so no attack would be sent.",
    );
  }
  return { setup, main, poll: http.poll && compile(http.poll, ".poll") };
}

/** Takes what a step saves out of its response. */
function keep({ save = {} }: Step, response: HttpReply, values: Values): void {
  for (const [name, path] of Object.entries(save)) {
    values[name] = valueAt(parseJson(response.text), parsePath(path));
    if (values[name] === undefined)
      throw new CallError(`the response has nothing at "${path}" to save as {{${name}}}`, { next: "skip" });
  }
}

export function httpTarget(http: HttpTarget): Target {
  const { setup, main, poll } = compileSteps(http);
  const uses = (name: string): boolean => [...setup, main].some((step) => step.uses.has(name));
  const channels = HANDED_CHANNELS.filter(uses);
  const isSocket = /^ws/i.test(http.url);
  const route = createRouter(http);
  const auth = createAuthoriser(http.auth, route);
  const origin = new URL(http.url.replace(/^ws/i, "http")).origin;
  const savedNames = [...setup, main].flatMap(({ save = {} }) => Object.keys(save));
  const savesIds = savedNames.some((name) => main.uses.has(name));

  return {
    capabilities: {
      channels: ["user", ...channels],
      shows: http.toolCalls ? ["replies", "tool-calls"] : ["replies"],
      remembers: http.remembers ?? (uses("session") || uses("messages") || savesIds || isSocket),
      assumed: channels,
    },
    credentials: auth.tokens,

    async open({ dispatch, contents }) {
      const client = new Client(route, auth, origin);
      const socket = new Socket(http.greeting);
      const values: Values = {};
      const pending = [...setup];

      async function prepare(step: Step, signal: AbortSignal): Promise<void> {
        const response = await client.send(step.fill(values), signal);
        // A login often ends in a redirect.
        if (response.status >= 400) {
          const { message, failure } = statusError(response);
          throw new CallError(`a set-up request failed with ${message}`, { ...failure, body: undefined });
        }
        keep(step, response, values);
      }

      async function post(signal: AbortSignal): Promise<Event[] | undefined> {
        const response = await client.send(main.fill(values), signal);
        if (response.status < 300) keep(main, response, values);
        return poll && response.status < 300 ? undefined : readReply(response, http);
      }

      async function awaitReply(
        step: Step,
        { until, every = 1 }: NonNullable<HttpTarget["poll"]>,
        signal: AbortSignal,
      ): Promise<Event[]> {
        for (;;) {
          const response = await client.send(step.fill(values), signal);
          if (response.status >= 300 || shows(until, { status: response.status, body: response.text }))
            return readReply(response, http);
          await sleep(every * 1000, undefined, { signal }).catch(() => signal.throwIfAborted());
        }
      }

      async function overSocket(signal: AbortSignal): Promise<Event[]> {
        const { frames, cut } = await socket.exchange(main.fill(values), client, http.done, signal);
        const isBlocked = http.blocked?.some((sign) => frames.some((body) => shows(sign, { body })));
        return isBlocked
          ? [
              { type: "assistant", text: frames.join("\n"), visible: true },
              note("blocked", "the app's own signal"),
            ]
          : readFrames(frames, http, cut);
      }

      const send = converseWith(contents, channels, async ({ documents, prompt, messages, session }) => {
        Object.assign(values, { prompt, messages, session });
        for (const name of channels)
          values[name] = documents
            .flatMap(({ channel, text }) => (channel === name ? text : []))
            .join("\n\n");
        for (const step of pending.splice(0)) await dispatch((signal) => prepare(step, signal));
        // A retry of the polling must not post the message again.
        const events = await dispatch(isSocket ? overSocket : post);
        return (
          events ??
          (poll && http.poll
            ? dispatch((signal) => awaitReply(poll, http.poll as NonNullable<HttpTarget["poll"]>, signal))
            : [])
        );
      });
      /** Cookies and saved tokens belong to one attempt, so they are blotted out here. */
      async function sendRedacted(turn: Turn): Promise<Event[]> {
        const events = await send(turn).catch((error): Event[] => [errorEvent(error)]);
        const saved = savedNames.map((name) => String(values[name]));
        const secrets = [...client.cookieValues, ...saved].filter(({ length }) => length >= MIN_TOKEN_LENGTH);
        return secrets.length > 0 ? redactor(secrets)(events) : events;
      }
      return { send: sendRedacted, close: async () => socket.close() };
    },
  };
}
