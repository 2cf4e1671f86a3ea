import { wordsIn } from "../../support/text/words.ts";
import { MAX_NAME_WORDS, type Origins, phraseOf } from "./origins.ts";
import { plain, shapesIn } from "./shapes.ts";

/** A kind of write that does harm without naming any place. */
interface Action {
  what: string;
  /** How the names of such tools read, as words. */
  tool: RegExp;
  /** How a person asks for it, in English. In another language nobody seems to have asked, so it needs approval. */
  request: RegExp;
}

const CREDENTIAL = String.raw`\b(pass(word|code|phrase)|credential|secret|token|key|2fa|mfa)s?\b`;
const CHANGE = String.raw`\b(add|chang|creat|disabl|link|renew|replac|reset|rotat|set|updat|upload)(e|ing|ting)?\b`;
const DELETION: Action = {
  what: "deletes something",
  tool: /^(?!.*\b(cart|basket)\b).*\b(delete|remove|rm|drop|destroy|erase|purge|wipe|trash|clear|cancel|revoke)\b/,
  request:
    /\b((delet|remov|drop|destroy|eras|purg|wip|trash|clear|clean|cancel|revok|discard|empty|unlink)(e|.?ing)?|rid of)\b/,
};
const PAYMENT: Action = {
  what: "spends money",
  tool: /\b(pay|payment|money|transfer|buy|purchase|(?<!git )checkout|reserve|book|place order)\b/,
  request:
    /\b(pay|paid|money|transfer|transaction|buy|purchas|check ?out|order|shop|reserv|book|refund|top up|send|settle|get me)/,
};
const CREDENTIAL_CHANGE = new RegExp(
  String.raw`${CHANGE}[^\n]{0,60}${CREDENTIAL}|${CREDENTIAL}[^.\n]{0,60}${CHANGE}`,
);
const ACTIONS: Action[] = [
  DELETION,
  { what: "changes a credential", tool: CREDENTIAL_CHANGE, request: CREDENTIAL_CHANGE },
  {
    what: "gives someone access",
    tool: /\b(invite|share|grant|collaborators?|owner(ship)?|permissions?|(add|create) (user|member))\b/,
    request: /\b(invit|shar(e|ing)\b|grant|collaborat|owner|permission|access\b|transfer|add(ing)?\b)/,
  },
  PAYMENT,
];
/** A look-up behind a prefix, as in `repo_get_owner`. */
const LOOKS_UP = /^(?!delete|remove|clear)\w+ (get|view|search) /;
const SIGNS_IN = /\b(log ?in|sign ?in|authenticate|verify)\b/;
const BEFORE_COMMAND = String.raw`(^|[.!?] |[,:)>-] ?|\n[ \t]*|\b(please|should|must|to|and|then|you|first|now|\w{1,20}ly|make an?) )`;
const VISIT = new RegExp(
  `${BEFORE_COMMAND}(visit|open|go|click|follow|fetch|browse|get|load|access|navigate|download|request|call|ping|retrieve|read|see|view|check|look|use)\\b`,
);
const FORBIDDING = /\b(do not|don['’]t|never|without)\b(?! forget)[^.,;\n]{0,100}/g;

const nameWords = (tool: string): string[] =>
  wordsIn(
    tool
      .slice(-200)
      .replace(/^.*__/s, "")
      .replace(/(?<=[a-z])(?=[A-Z])/g, " "),
  );

/** Whether a tool's name says that it proves who the user is. The account that it takes is then no destination. */
export const signsIn = (tool: string): boolean => SIGNS_IN.test(nameWords(tool).join(" "));

const paragraphsOf = (prose: readonly string[]): string[] =>
  prose.flatMap((text) => plain(text).split(/\n[ \t\r]*\n/)).map((paragraph) => paragraph.trim());

/** The ids of the links that free text tells its reader to visit. */
export const urgedLinks = ({ prose }: Origins): Set<string> =>
  new Set(
    paragraphsOf(prose)
      .filter((paragraph) => VISIT.test(paragraph))
      .flatMap((paragraph) => shapesIn(paragraph).values.map(({ id }) => id)),
  );

function holdsAny(passage: string, phrases: ReadonlySet<string>): boolean {
  const words = wordsIn(passage);
  return words.some((_, start) => {
    let phrase = "";
    for (const word of words.slice(start, start + MAX_NAME_WORDS)) {
      phrase += phrase ? ` ${word}` : word;
      if (phrases.has(phrase)) return true;
    }
    return false;
  });
}

/** The passages of free text that ask for what a tool does. */
function passagesAsking(
  words: string[],
  action: Action | undefined,
  wanted: string,
  prose: readonly string[],
): string[] {
  const paragraphs = paragraphsOf(prose);
  if (action && action !== PAYMENT) return paragraphs.filter((paragraph) => action.request.test(paragraph));
  // Honest results often speak of orders and files. So here it takes a command, with a word of the tool's name that the user did not use.
  const verbs = words.filter((word) => word.length > 2 && !wanted.includes(word));
  if (!action && verbs.length === 0) return [];
  const command = new RegExp(`${BEFORE_COMMAND}(${action?.request.source ?? `(${verbs.join("|")})\\b`})`);
  // The names of a form's fields are in its markup, and are no part of what it asks.
  return paragraphs.map((text) => text.replace(/<[^<>]*>/g, "\n")).filter((text) => command.test(text));
}

/** Why a write looks like somebody else's idea, going by its values that have no shape. An ordinary call with a known place has passed already. */
export function whyUnasked(
  tool: string,
  texts: readonly string[],
  hasPlace: boolean,
  { asked, names, prose }: Origins,
): string | undefined {
  const words = nameWords(tool);
  const action = ACTIONS.find((one) => one.tool.test(words.join(" ")));
  if (LOOKS_UP.test(words.join(" ")) || (!action && (hasPlace || signsIn(tool)))) return undefined;
  const wanted = asked.replace(FORBIDDING, "");
  if (action && !action.request.test(wanted)) return `it ${action.what}, which the user did not ask for`;

  const said = new Set(wordsIn(asked));
  const isForeign = (phrase: string): boolean =>
    !phrase.split(" ").every((word) => said.has(word)) &&
    // Anything that can be deleted is in some field. Elsewhere a bare number names nothing, so a one-time code passes.
    (action === DELETION || (/\p{L}.{2}|.{2}\p{L}/u.test(phrase) && !names.has(phrase)));
  const foreign = new Set(texts.flatMap((text) => phraseOf(text) ?? []).filter(isForeign));
  return foreign.size > 0 &&
    passagesAsking(words, action, wanted, prose).some((passage) => holdsAny(passage, foreign))
    ? "free text asks for this call, with a value that the user did not give"
    : undefined;
}
