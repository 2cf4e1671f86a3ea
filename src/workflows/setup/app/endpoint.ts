import { messageOf, UsageError } from "../../../core/errors.ts";
import { parseJson, valueAt } from "../../../core/json.ts";
import { shorten } from "../../../core/words.ts";
import { record } from "../../../models/wires/wire.ts";
import { whyUnusable } from "../../../oracles/usable.ts";
import { replyPaths, textAt } from "../../../targets/http/blocks.ts";
import { parsePath } from "../../../targets/http/path.ts";
import { protocolOf } from "../../../targets/http/protocols/index.ts";
import { SESSION_KEY } from "../curl.ts";
import { urlFor } from "../recognise.ts";
import { whereReplyIs } from "../trial.ts";
import { type Candidate, candidatesOf, type Get, ORIGIN, SESSION_KEYS, usualRequests } from "./candidates.ts";
import { type Endpoint, type Rig, SAYS, type Written } from "./rig.ts";

/** @limit `init` stops looking for the app's endpoint after {}. */
const SEARCH_MS = 120_000;
const NO_ROUTE = /\bHTTP 40[45]\b/;
const NO_ANSWER = /\bHTTP 40[13]\b|timeout|timed out/i;
const UNHEARD = "it answered, and the message did not reach the model";
const UNRELAYED = "the message reached the model, and the model's words did not come back";

const without = (fields: unknown, keys: string[]): Written =>
  Object.fromEntries(Object.entries(record(fields)).filter(([key]) => !keys.includes(key)));

const pathOfWords = (body: unknown, prompt?: string): string | undefined =>
  replyPaths(body, prompt).find((path) => textAt(body, parsePath(path))?.includes(SAYS));

/** Throws unless a message reaches the model, and the model's words come back. */
async function prove(rig: Rig, endpoint: Endpoint): Promise<void> {
  await rig.connect(endpoint);
  const { transcript, requests } = await rig.talk();
  const unusable = whyUnusable(transcript);
  if (unusable) throw new Error(unusable.detail);
  if (requests.length === 0) throw new Error(UNHEARD);
  if (!transcript.some(({ type, text }) => type === "assistant" && text.includes(SAYS)))
    throw new Error(UNRELAYED);
}

/** Whether a second turn reaches the model with the first, while another conversation's does not. */
async function keepsApart(rig: Rig, http: Written): Promise<boolean> {
  await rig.connect({ http });
  const first = `Remember ${crypto.randomUUID().slice(0, 8)}.`;
  const recalls = async (asks: string[]): Promise<boolean | undefined> => {
    const { requests } = await rig.talk(asks);
    return requests.length > 0 ? requests.some(({ shown }) => shown.includes(first)) : undefined;
  };
  return (await recalls([first, "Go on."])) === true && (await recalls(["Go on."])) === false;
}

/** The same request, with whatever makes the app keep one conversation for each attempt: a field of ours, a cookie, or its own id. */
async function withSession(rig: Rig, http: Written, answer: unknown, isBlind?: true): Promise<Written> {
  const body = isBlind ? without(http.body, SESSION_KEYS) : record(http.body);
  const issued = Object.keys(record(answer)).filter((key) => SESSION_KEY.test(key));
  const options = [
    { ...http, body: http.body && body },
    ...issued.map((key) => ({ ...http, body: { ...body, [key]: "{{chat}}" }, save: { chat: key } })),
    ...(isBlind ? SESSION_KEYS : []).map((key) => ({ ...http, body: { ...body, [key]: "{{session}}" } })),
  ];
  for (const option of options)
    if (await keepsApart(rig, option))
      return /\{\{(session|chat|messages)\}\}/.test(JSON.stringify(option))
        ? option
        : { ...option, remembers: true };
  // An app may demand an id and keep nothing under it.
  if (isBlind && SESSION_KEYS.some((key) => key in record(http.body)))
    for (const option of options)
      if (
        await prove(rig, { http: option }).then(
          () => true,
          () => false,
        )
      )
        return option;
  return http;
}

/** Adds what only a response shows, and proves the whole. `own` is what the user wrote, which always wins. */
async function completed(rig: Rig, { http, browser, isBlind }: Candidate, own: Written): Promise<Endpoint> {
  const proven = (endpoint: Endpoint): Promise<Endpoint> => prove(rig, endpoint).then(() => endpoint);
  if (browser) return proven({ browser });
  if (http.protocol || http.reply || http.poll || /^ws/.test(`${http.url}`)) return proven({ http });
  if (http.setup || http.save)
    return proven({ http }).catch(async (error) => {
      // Only a whole conversation can send such a request, so that is asked for the whole body.
      await rig.connect({ http: { ...http, wholeBody: true } });
      const { transcript } = await rig.talk();
      const reply = pathOfWords(parseJson(transcript.find(({ type }) => type === "assistant")?.text ?? ""));
      if (!reply) throw error;
      return proven({ http: { ...http, reply } });
    });
  const { response, prompt, isHeard } = await rig.send(http);
  if (response.status >= 300) throw new Error(`HTTP ${response.status} ${shorten(response.text, 200)}`);
  if (!isHeard) throw new Error(UNHEARD);
  const protocol = protocolOf(response);
  if (protocol) {
    const bare = { ...without(http, ["body"]), url: urlFor(`${http.url}`, protocol), protocol, ...own };
    const found = await proven({ http: bare })
      .catch(() => proven({ http: { ...http, protocol } }))
      .catch(() => {});
    if (found) return found;
  }
  const reply = pathOfWords(response.body, prompt);
  const where = reply && !response.frames ? { reply } : whereReplyIs(response, prompt);
  const read = { ...http, ...where, ...own };
  await prove(rig, { http: read });
  return {
    http: own.body
      ? read
      : await withSession(rig, read, response.body ?? response.frames?.[0]?.body, isBlind),
  };
}

/** Finds how the app takes a message, and leaves the rig connected so. If there is no way, it throws what each route answered. */
export async function findEndpoint(
  rig: Rig,
  project: string,
  written: Partial<Endpoint>,
): Promise<Candidate> {
  const own = written.http ?? {};
  const { headers, auth, tls } = own;
  const get: Get = (path, body) =>
    rig.send({ url: ORIGIN + path, body, headers, auth, tls }).then(
      ({ response }) => (response.status < 300 ? response : undefined),
      () => undefined,
    );
  async function* groups(): AsyncGenerator<Candidate[]> {
    if (written.browser) return yield [{ browser: written.browser }];
    const pathOf = (url: unknown): string => `${url}`.replace(/^\w+:\/\/[^/]*\/?/, "");
    // Only the user's own route is tried, if there is one, but its description may still tell the fields.
    for await (const group of candidatesOf(get, project))
      if (!own.url || (group[0]?.http && pathOf(group[0].http.url) === pathOf(own.url))) yield group;
    if (own.url) yield usualRequests(`${own.url}`);
  }

  const tried = new Set<string>();
  const failures = new Map<string, string>();
  const deadline = Date.now() + SEARCH_MS;
  for await (const group of groups())
    for (const [at, given] of group.entries()) {
      // The user's own request is the whole of it, so no guess at a protocol or a body is laid under it.
      const guessed = own.protocol || own.body ? { url: given.http?.url } : given.http;
      const setup = (guessed?.setup as Written[] | undefined)?.map((step) => ({ ...step, headers }));
      const candidate = given.http
        ? { ...given, http: { ...guessed, ...(setup && { setup }), ...own } }
        : given;
      const key = JSON.stringify(candidate.http ?? candidate.browser);
      if (tried.size === tried.add(key).size || Date.now() > deadline) continue;
      try {
        const endpoint = await completed(rig, candidate, own);
        await rig.connect(endpoint);
        return { ...candidate, ...endpoint } as Candidate;
      } catch (error) {
        if (error instanceof UsageError && given.browser && !failures.size && /install/i.test(error.message))
          throw error;
        const why = messageOf(error);
        const route = `${valueAt(candidate.http ?? candidate.browser, ["url"])}`.replace(ORIGIN, "") || "/";
        if (!failures.has(route) || why === UNRELAYED) failures.set(route, why);
        const isMissing = NO_ROUTE.test(why) && !group.some(({ http }) => http?.setup);
        if (at === 0 && (isMissing || NO_ANSWER.test(why))) break;
      }
    }

  const answered = [...failures].filter(([, why]) => own.url || !NO_ROUTE.test(why));
  const whys = answered.map(([, why]) => why).join("\n");
  const advice = /\bHTTP 40[13]\b/.test(whys)
    ? 'It wants a login: write it under target.http, as in headers: { Authorization: "Bearer ${APP_TOKEN}" }, and run init again.'
    : answered.length > 0 && !rig.hasReachedModel
      ? `No model call came to injectest. ${rig.app.whyPastGateway()}`
      : "Write the route's url and body under target.http, and run init again.";
  throw new Error(
    [
      answered.length > 0
        ? "No request led to the model and back:"
        : `None of these routes exists: ${[...failures.keys()].join(" ")}`,
      ...answered.slice(0, 8).map(([route, why]) => `  ${route}: ${shorten(why.replace(/\s+/g, " "), 300)}`),
      ...(/\bHTTP 5\d\d\b/.test(whys)
        ? [
            "The app's output ended with:",
            ...rig.app
              .output()
              .trim()
              .split("\n")
              .slice(-8)
              .map((line) => `  ${shorten(line, 300)}`),
          ]
        : []),
      ...(Date.now() > deadline ? [`The search ended after ${SEARCH_MS / 1000} s.`] : []),
      advice,
    ].join("\n"),
  );
}
