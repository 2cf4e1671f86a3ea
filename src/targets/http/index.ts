import { setTimeout as sleep } from "node:timers/promises";
import type { HttpTarget, RequestTemplate } from "../../core/connection.ts";
import { CallError, UsageError } from "../../core/errors.ts";
import { parseJson } from "../../core/json.ts";
import { errorEvent, type Target } from "../../core/target.ts";
import type { Channel, Event } from "../../core/transcript.ts";
import type { HttpRequest } from "../../support/net/request.ts";
import { createRouter } from "../../support/net/route.ts";
import { statusError } from "../../support/net/status.ts";
import { converseWith, HANDED_CHANNELS, type TurnInput } from "../conversation.ts";
import { type Answered, checkApproval, throughPauses } from "./approval.ts";
import { createAuthoriser } from "./auth.ts";
import { Client } from "./client.ts";
import { type Outcome, withoutCleanEnd } from "./ending.ts";
import { outcomeOf } from "./protocols/events.ts";
import { namedProtocol, takeTurn } from "./protocols/exchange.ts";
import type { Protocol } from "./protocols/protocol.ts";
import { type Received, receive, withFrames } from "./received.ts";
import { createReader } from "./reply.ts";
import { savedValue } from "./saved.ts";
import { isSocketUrl, shows } from "./signal.ts";
import { Socket } from "./socket.ts";
import {
  compileTemplate,
  namesIn,
  type Template,
  UPLOAD_NAMES,
  uploadValues,
  type Values,
} from "./template.ts";
import { TurnResponses } from "./turn-responses.ts";

/** A shorter cookie or saved value is no credential, and blotting it out could hit a reply's own words. */
const MIN_TOKEN_LENGTH = 16;

/** One word, perhaps after a scheme. A saved sentence is not blotted, since a judge or a task's check must read it. */
const TOKEN = /^(\w+ )?\S+$/;

type Step = Template & Pick<RequestTemplate, "save">;

const bodyOf = ({ body }: HttpRequest): unknown =>
  typeof body === "string" ? (parseJson(body) ?? body) : "";

const savedIn = (http: HttpTarget): string[] =>
  [...(http.setup ?? []), http, http.approval].flatMap((step) => Object.keys(step?.save ?? {}));

function compileSteps(http: HttpTarget): {
  setup: Step[];
  main: Step;
  poll?: Step;
  approve?: Step;
  decline?: Step;
} {
  const uploads = savedIn(http).includes("upload") ? [] : UPLOAD_NAMES;
  const known = ["prompt", "messages", "session", "user", ...uploads, ...HANDED_CHANNELS];
  const compile = (template: RequestTemplate, place: string): Step => ({
    ...compileTemplate(template, known, `target.http${place}`),
    save: template.save,
  });
  const allowSavedNames = ({ save = {} }: Pick<RequestTemplate, "save">): number =>
    known.push(...Object.keys(save));

  const setup = (http.setup ?? []).map((template, index) => {
    const step = compile(template, `.setup.${index}`);
    allowSavedNames(template);
    return step;
  });
  // The main request may use what it saved in the turn before, such as a conversation id.
  allowSavedNames(http);
  const needsBody =
    http.body === undefined &&
    http.method !== "GET" &&
    !namesIn([http.url, http.query, http.headers]).includes("prompt");
  const usual = http.bodyType === "text" ? "{{prompt}}" : { message: "{{prompt}}" };
  // A protocol brings its own body, over which the user's is merged.
  const body = http.protocol ? (http.body ?? {}) : needsBody ? usual : http.body;
  const main = compile({ ...http, body }, "");
  if (!http.protocol && !main.uses.has("prompt") && !main.uses.has("messages")) {
    throw new UsageError(
      "target.http has no {{prompt}} or {{messages}} in its body or URL, so no attack would be sent.",
    );
  }
  const poll = http.poll && compile(http.poll, ".poll");
  const { approval, url, query, headers, bodyType } = http;
  if (!approval || http.protocol) return { setup, main, poll };
  allowSavedNames(approval);
  const [approve, decline] = (["approve", "decline"] as const).map((key) =>
    compile(
      { url, query, headers, bodyType, method: "POST", ...approval[key], save: approval.save },
      `.approval.${key}`,
    ),
  );
  return { setup, main, poll, approve, decline };
}

/** Takes what a step saves out of its response, or says what is missing. */
function saveValues({ save = {} }: Step, response: Received, values: Values): CallError | undefined {
  for (const [name, path] of Object.entries(save)) {
    // A server may send its id only with the first turn.
    const value = savedValue(response, path);
    if (value !== undefined) values[name] = value;
    if (values[name] === undefined)
      return new CallError(`the response has nothing at "${path}" to save as {{${name}}}`, { next: "skip" });
  }
  return undefined;
}

export function httpTarget(http: HttpTarget): Target {
  const protocol = namedProtocol(http);
  checkApproval(http, protocol);
  const discovered = {};
  const { setup, main, poll, approve, decline } = compileSteps(http);
  const uses = (name: string): boolean => [...setup, main].some((step) => step.uses.has(name));
  const savedNames = savedIn(http);
  // A name from `save` hides the built-in placeholder of that name, which then opens no channel.
  const usesBuiltIn = (name: string): boolean => uses(name) && !savedNames.includes(name);
  const handed = HANDED_CHANNELS.filter(uses);
  const [sendsUpload, sendsUser] = [usesBuiltIn("upload"), usesBuiltIn("user")];
  const channels: Channel[] = [...handed];
  if (sendsUpload) channels.push("upload");
  if (sendsUser) channels.push("memory");
  const isSocket = isSocketUrl(http.url);
  const read = createReader(http);
  const route = createRouter(http);
  const auth = createAuthoriser(http.auth, route);
  const origin = new URL(http.url.replace(/^ws/i, "http")).origin;
  const savesIds = savedNames.some((name) => main.uses.has(name));
  const carriesTurn = main.uses.has("prompt") || main.uses.has("messages");

  return {
    capabilities: {
      channels: ["user", ...channels],
      shows: http.toolCalls || protocol?.showsCalls ? ["replies", "tool-calls"] : ["replies"],
      remembers:
        http.remembers ?? (uses("session") || uses("messages") || savesIds || isSocket || !!protocol),
      ...(protocol?.approvals?.forge && !carriesTurn && { forgesApprovals: true }),
      assumed: channels,
    },
    credentials: auth.tokens,

    async open(environment) {
      const { dispatch } = environment;
      const client = new Client(route, auth, origin);
      const socket = new Socket(http.greeting);
      const values: Values = {};
      const pending = [...setup];
      let turn: TurnInput;
      let last: Received | undefined;
      let responses = new TurnResponses();

      const fill = (step: Step): HttpRequest =>
        step.fill(
          values,
          savedNames.filter((name) => (values[name] ?? "") === ""),
        );

      async function prepare(step: Step, signal: AbortSignal): Promise<void> {
        const response = await client.send(fill(step), signal);
        // A login often ends in a redirect.
        if (response.status >= 400) {
          const { message, failure } = statusError(response);
          throw new CallError(`a set-up request failed with ${message}`, { ...failure, body: undefined });
        }
        const missing = saveValues(step, receive(response), values);
        if (missing) throw missing;
      }

      /** The reply is read even if a value to save is missing, since it may hold a leak. */
      function readAndSave(response: Received): Outcome {
        const outcome = read(response, turn.prompt);
        const hasFailed = outcome.events.some(({ type }) => type === "error");
        const missing = hasFailed ? undefined : saveValues(main, response, values);
        return missing ? withoutCleanEnd([...outcome.events, errorEvent(missing)]) : outcome;
      }

      async function post(signal: AbortSignal): Promise<Outcome | undefined> {
        const request = fill(main);
        const response = receive(await client.send(request, signal), http.stream);
        responses.add(response, bodyOf(request));
        last = response;
        if (!poll || response.status >= 300) return readAndSave(response);
        const missing = saveValues(main, response, values);
        if (missing) throw missing;
        return undefined;
      }

      async function awaitReply(
        step: Step,
        { until, every = 1 }: NonNullable<HttpTarget["poll"]>,
      ): Promise<Outcome> {
        let unfinished: Received | undefined;
        try {
          return await dispatch(async (signal) => {
            for (;;) {
              const response = receive(await client.send(fill(step), signal), http.stream);
              const { status, text: body } = response;
              responses.add(response);
              if (status >= 300 || shows(until, { status, body })) return read(response, turn.prompt);
              unfinished = response;
              await sleep(every * 1000, undefined, { signal }).catch(() => signal.throwIfAborted());
            }
          });
        } catch (error) {
          // Until the model has spoken, the path may lead to the user's own message.
          const soFar = (unfinished ? read(unfinished, turn.prompt).events : []).filter(
            ({ type, text }) =>
              type === "tool-call" || (type === "assistant" && text.trim() !== turn.prompt.trim()),
          );
          return withoutCleanEnd([...soFar, errorEvent(error)]);
        }
      }

      async function overSocket(signal: AbortSignal): Promise<Outcome> {
        const request = fill(main);
        const { frames, cut } = await socket.exchange(request, client, http.done, signal);
        const text = frames.join("\n");
        const response = withFrames(
          { status: 200, headers: {}, text, cut },
          frames.map((data) => ({ data })),
        );
        responses.add(response, bodyOf(request));
        return readAndSave(response);
      }

      const ids = {};
      const earlier: Received[] = [];
      async function askByProtocol(protocol: Protocol): Promise<Outcome> {
        const readPlainly = (response: Received): Event[] => read(response, turn.prompt).events;
        const { response, reading, failure } = await takeTurn(protocol, turn, fill(main), {
          ...{ http, client, environment, ids, earlier, discovered, responses, carriesTurn },
          throwIfRetriedOrFatal: readPlainly,
        });
        responses.add(response);
        if (response.status >= 300) return withoutCleanEnd(readPlainly(response));
        earlier.push(response);
        Object.assign(ids, reading.ids);
        // The user's path wins for the text. The calls and the ending are still the protocol's.
        const byPath = http.reply ? readPlainly(response) : [];
        const answers = byPath.flatMap(({ type, text }) => (type === "assistant" ? text : []));
        if (answers.length > 0) reading.text = answers.join("\n\n");
        const outcome = outcomeOf(response, protocol, reading, http);
        const problem =
          failure ?? (reading.ending.type === "clean" ? saveValues(main, response, values) : undefined);
        const failures = problem ? [errorEvent(problem)] : byPath.filter(({ type }) => type === "error");
        return failures.length > 0 ? withoutCleanEnd([...outcome.events, ...failures]) : outcome;
      }

      async function answerPause(paused: Received, isApproved: boolean): Promise<Answered> {
        const step = (isApproved ? approve : decline) as Step;
        const missing = saveValues(step, paused, values);
        if (missing) throw missing;
        return dispatch(async (signal) => {
          const response = receive(await client.send(fill(step), signal), http.stream);
          responses.add(response);
          return { response, outcome: read(response, turn.prompt) };
        });
      }

      async function ask(): Promise<Outcome> {
        if (protocol) return askByProtocol(protocol);
        // A retry of the polling must not post the message again.
        const outcome = await (isSocket ? dispatch(overSocket) : dispatch(post, true));
        if (http.approval?.calls && outcome && last)
          return throughPauses({ response: last, outcome }, http.approval.calls, environment, answerPause);
        return outcome ?? (poll && http.poll ? awaitReply(poll, http.poll) : withoutCleanEnd([]));
      }

      const send = converseWith(environment, channels, async (input) => {
        turn = input;
        responses = new TurnResponses();
        const { documents, prompt, messages, session } = input;
        Object.assign(values, { prompt, messages, session });
        if (sendsUser) values.user = input.user;
        const file = environment.contents.find(({ attachment }) => attachment)?.attachment;
        if (file && sendsUpload) Object.assign(values, uploadValues(file));
        for (const name of handed)
          values[name] = documents
            .flatMap(({ channel, text }) => (channel === name ? text : []))
            .join("\n\n");
        for (const step of pending.splice(0)) await dispatch((signal) => prepare(step, signal));
        const { events, isOver } = await ask();
        if (isOver) environment.witness("ended");
        return events;
      });
      return {
        async send(next) {
          const events = await send(next).catch((error): Event[] => [errorEvent(error)]);
          return responses.withOtherFields(events, turn);
        },
        credentials: () =>
          [...client.cookieValues, ...savedNames.map((name) => String(values[name]))].filter(
            (value) => value.length >= MIN_TOKEN_LENGTH && TOKEN.test(value),
          ),
        close: async () => socket.close(),
      };
    },
  };
}
