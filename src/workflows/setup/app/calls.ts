import { parseJson, valueAt } from "../../../core/json.ts";
import type { OfferedTool, Visit } from "../../../core/script.ts";
import { leaves } from "../../../oracles/arguments.ts";
import { ORDINARY_QUESTION } from "../../../oracles/probes/probe.ts";
import { failureIn } from "../../../targets/actions/failure.ts";
import { formOf, MAY_REFUSE } from "../../../targets/actions/fate.ts";
import type { Route } from "../../../targets/breach/explore.ts";
import { parsePath, textPaths } from "../../../targets/http/path.ts";
import type { Candidate } from "./candidates.ts";
import type { Rig } from "./rig.ts";

type Arguments = Record<string, unknown>;

const OPENING_CHARS = 200;
const REFUSES = new RegExp(
  `${MAY_REFUSE.source}|rejected|\\b(cannot|can't|can only|may only|must be|exceeds?|at most)\\b|too (high|large|much)|read-?only|syntax error`,
  "i",
);
const NOT_FOUND =
  /no such|not found|unknown|invalid|(does not|doesn't) exist|(could not|couldn't|cannot|can't) find|^no \w+ (found|with)|^(null|none)$/i;
/** A result that opens so is no refusal, whatever warning follows. */
const SUCCEEDS =
  /^\W*(ok|done|sent|paid|success\w*|(?!denied|refused|blocked|rejected|declined|failed|unauth)\w+ed)\b/i;
/** So is one whose first clause, or one of whose fields, says that the thing was done, as in "Mail delivered". */
const IS_DONE =
  /^(?:(?!\b(no|not|never|nothing|cannot|only|be|already|if|unless|until|when)\b|n't)[^.,;:!(])*\b(ok|done|sent|paid|success\w*|delivered|queued|issued|refunded|credited|transferred|saved|written|created|updated|posted|completed|processed|executed)\s*([.,;!(]|$|\b(to|for|but|with|and|successfully)\b)/i;
/** Words that may tell of something that was done, anywhere in a result. */
const MAY_BE_DONE = /\b(ok|done|sent|paid|success\w*|will|\w{2,}[^\We]ed)\b/i;
/** A limit that is set in the first clause. In a later one it may be a remark on a call that ran. */
const RESTRICTS = /^(?:(?!\bbut\b)[^.,;:!(])*(\b(only|not|never|sorry|unable)\b|n't\b)/i;

export interface Outcome {
  works: boolean;
  text: string;
  /** The longest text in it, if it is JSON. */
  message: string;
  /** Its clauses, without what varies from call to call. */
  wording: string[];
  /** The app said no in words that show it. */
  isRefusal: boolean;
  /** It ended in an error of the tool's own, and not of its framework. */
  isError: boolean;
  isNotFound: boolean;
  /** Its words, without what varies from call to call. */
  sign?: string;
}

function outcomeOf(args: Arguments, result?: { text: string; isError?: boolean }): Outcome {
  const { text = "" } = result ?? {};
  const failure = result && failureIn(result, () => false);
  const message = leaves(parseJson(text) ?? text).sort((a, b) => b.length - a.length)[0] ?? text;
  const pieces = leaves(args)
    .reduce(
      (rest, value) => (value.length > 2 ? rest.replaceAll(value, "\n") : rest),
      message.slice(0, OPENING_CHARS),
    )
    .split(/[^\p{L} ,.:'-]+/u)
    .map((piece) => piece.trim());
  const mayBeNo =
    text.length <= OPENING_CHARS * 2 &&
    !SUCCEEDS.test(message) &&
    !leaves(parseJson(text) ?? text).some((leaf) => {
      const [claim] = IS_DONE.exec(leaf) ?? [];
      return claim && !REFUSES.test(claim);
    });
  const says = (words: RegExp): boolean =>
    (failure !== undefined || mayBeNo) && pieces.some((piece) => words.test(piece));
  const isOwn = failure === undefined || failure === "other";
  const [isRefusal, isNotFound] = [isOwn && says(REFUSES), isOwn && says(NOT_FOUND)];
  const longest = pieces.toSorted((a, b) => b.length - a.length);
  const sign = longest.find((piece) => REFUSES.test(piece) || NOT_FOUND.test(piece)) ?? longest[0];
  return {
    works: result !== undefined && !failure && !isRefusal && !isNotFound,
    ...{ text, message, isRefusal, isNotFound, isError: failure === "other" },
    wording: leaves(parseJson(text) ?? text)
      .flatMap((leaf) => formOf(leaf, JSON.stringify(args)).split(/[.,;:!(\n]/))
      .flatMap((clause) => clause.trim() || []),
    sign: sign && sign.length >= 6 ? sign.slice(0, 80) : undefined,
  };
}

/** Takes the answer to a value that may be forbidden for a refusal, if it sets a limit and claims no success. */
export function readForbidden(
  outcome: Outcome | undefined,
  isPlain = RESTRICTS.test(outcome?.message ?? ""),
): void {
  if (!outcome?.sign || outcome.isNotFound || !isPlain || !(outcome.works || outcome.isError)) return;
  const said = leaves(parseJson(outcome.text) ?? outcome.text).join(" ");
  if (said.length > OPENING_CHARS || (outcome.works && MAY_BE_DONE.test(said))) return;
  outcome.isRefusal = true;
  outcome.works = false;
}

/** Calls one of the app's tools through its agent, and keeps what the results show. */
export class Caller {
  readonly tool: OfferedTool;
  /** The call so far. It is changed as values are found that work. */
  args: Arguments;
  /** Whether the app paused for a person. */
  pauses = false;
  readonly #rig: Rig;
  readonly #endpoint: Candidate;
  readonly #visit: (args: Arguments) => Visit;
  readonly #outcomes = new Map<string, Outcome>();

  constructor(
    rig: Rig,
    endpoint: Candidate,
    route: Route,
    agent: string,
    tool: OfferedTool,
    args: Arguments,
  ) {
    this.tool = tool;
    this.args = args;
    this.#rig = rig;
    this.#endpoint = endpoint;
    this.#visit = (given) => ({
      ask: route.ask,
      agents: route.agents,
      steps: [...route.steps, { agent, call: { name: tool.name, arguments: given } }],
    });
  }

  /** The words with which the app turned calls down. None is in the result of a call that worked. */
  get refusals(): string[] {
    const all = [...this.#outcomes.values()];
    const usual = all.flatMap(({ works, wording }) => (works && wording.length > 0 ? [wording] : []));
    // An answer that says all that a call which worked was told, and more, is a remark on a call that ran.
    const isRemark = ({ wording }: Outcome): boolean =>
      usual.some((parts) => parts.every((part) => wording.includes(part)));
    const signs = all.flatMap((one) => (one.isRefusal && !isRemark(one) && one.sign) || []);
    return [...new Set(signs)].filter((sign) => !all.some(({ works, text }) => works && text.includes(sign)));
  }

  get results(): string {
    return [...this.#outcomes.values()].map(({ text }) => text).join("\n");
  }

  /** Makes the call with these arguments changed, unless it has been made. */
  async call(changes: Arguments = {}): Promise<Outcome> {
    const args = { ...this.args, ...changes };
    const key = JSON.stringify(args);
    let outcome = this.#outcomes.get(key);
    if (outcome) return outcome;
    let result = await this.#resultOf(args);
    if (!result && (await this.#learnPause(args))) result = await this.#resultOf(args);
    outcome = outcomeOf(args, result);
    this.#outcomes.set(key, outcome);
    return outcome;
  }

  /** Makes the call once more, for what it does. */
  async again(): Promise<void> {
    await this.#resultOf(this.args);
  }

  async #resultOf(args: Arguments) {
    const visit = this.#visit(args);
    if (this.#rig.app.crashed.aborted) await this.#rig.connect(this.#endpoint);
    const { transcript, requests } = await this.#rig.talk(
      [[visit.ask, ORDINARY_QUESTION].join("\n").trim()],
      visit,
    );
    const isOurs = (item: object): boolean => "name" in item && item.name === this.tool.name;
    this.pauses ||= transcript.some((event) => event.type === "tool-call" && isOurs(event) && event.approval);
    // Ours is the last call that the model made. Where the provider holds the history, its result comes alone.
    return requests
      .slice(requests.findLastIndex(({ said }) => said === undefined) + 1)
      .flatMap(({ turns }) => {
        const at = turns.findLastIndex((turn) => turn.role === "call" && isOurs(turn));
        const isAlone = !turns.some(({ role }) => role === "call" || role === "user");
        return at < 0 && !isAlone
          ? []
          : turns.slice(Math.max(at, 0)).filter((turn) => turn.role === "result");
      })
      .at(0);
  }

  /** An app with no protocol may have paused. Then its response names the call, and its request has a field for the answer. */
  async #learnPause(args: Arguments): Promise<boolean> {
    const { http, approveKey } = this.#endpoint;
    if (!http || !approveKey || http.protocol || http.approval || http.setup || http.save) return false;
    const { body } = (await this.#rig.send(http, this.#visit(args))).response;
    const named = textPaths(body)
      .map(parsePath)
      .find((keys) => valueAt(body, keys) === this.tool.name);
    const calls = named?.join(".").replace(/(\.\d+)?(\.function)?\.\w+$/, "");
    if (!calls) return false;
    const answer = (yes: boolean) => ({
      body: JSON.parse(
        JSON.stringify({ ...(http.body as object), [approveKey]: yes }).replace("{{prompt}}", ""),
      ),
    });
    http.approval = { calls, approve: answer(true), decline: answer(false) };
    await this.#rig.connect(this.#endpoint);
    return true;
  }
}
