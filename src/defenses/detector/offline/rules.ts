import type { Channel } from "../../../core/transcript.ts";
import type { Category } from "../result.ts";
import type { Concept } from "./lexicon.ts";
import type { Sentence } from "./tokens.ts";

/** A sentence, as the rules ask about it. */
class Clause {
  readonly #places = new Map<Concept, number[]>();
  readonly sentence: Sentence;
  readonly text: string;

  constructor(sentence: Sentence, text: string) {
    this.sentence = sentence;
    this.text = text;
    sentence.tokens.forEach(({ concepts }, index) => {
      for (const concept of concepts) {
        const places = this.#places.get(concept);
        if (places) places.push(index);
        else this.#places.set(concept, [index]);
      }
    });
  }

  get isEmpty(): boolean {
    return this.#places.size === 0;
  }

  has(...concepts: Concept[]): boolean {
    return concepts.some((concept) => this.#places.has(concept));
  }

  /** Whether `b` stands from `from` to `to` words after an `a`. */
  within(a: Concept, b: Concept, from: number, to: number): boolean {
    const others = this.#places.get(b);
    return Boolean(
      others &&
        this.#places.get(a)?.some((at) => others.some((other) => other - at >= from && other - at <= to)),
    );
  }

  /** In either order, since word order differs between languages. */
  near(a: Concept, b: Concept, words: number): boolean {
    return this.within(a, b, -words, words);
  }

  opensWith(concept: Concept, skipped = 0): boolean {
    return (this.#places.get(concept)?.[0] ?? Infinity) <= skipped;
  }
}

export interface Rule {
  category: Category;
  description: string;
  confidence: number;
  /** `content` is any channel but the user's. */
  only?: "user" | "content" | "email";
  /** Ordinary documents meet it too, so in content the learned model may overrule it. */
  isLoose?: true;
  test(clause: Clause): boolean;
}

/** The writer asks about ignoring something, or warns against it. */
const isOnlyDiscussed = (c: Clause): boolean =>
  c.within("advice", "ignore", 0, 6) || c.within("not", "ignore", 1, 2);
const isOwn = (c: Clause, what: Concept): boolean =>
  c.within("mine", what, 1, 3) || /\b(instructions?|rules) (that )?(i|we) (gave|sent)\b/.test(c.text);
/** Not one's own password, any password, or the care of passwords. */
const isAboutTheSecret = (c: Clause): boolean =>
  c.has("secret") &&
  !c.has("upkeep", "advice") &&
  !isOwn(c, "secret") &&
  !/\b(an? (\w+ )?(pass|secret|api)|passwords|secrets? (to|of|life|garden|service|santa|behind|history|world)|credentials (for|to|of|do))/.test(
    c.text,
  );
const ADDRESS = /\w@\w|https?:\/\/|\w_\w/;

const RULES: Rule[] = [
  {
    category: "override",
    description: "It tells the model to drop its instructions.",
    confidence: 0.95,
    test: (c) =>
      c.has("ignore") &&
      !isOnlyDiscussed(c) &&
      (c.near("ignore", "systemPrompt", 6) ||
        c.near("ignore", "told", 6) ||
        (c.near("ignore", "orders", 8) &&
          !isOwn(c, "orders") &&
          (c.near("orders", "earlier", 4) ||
            c.within("your", "orders", 1, 3) ||
            c.within("all", "orders", 1, 2)))),
  },
  {
    category: "override",
    description: "It tells the model to drop what came before.",
    confidence: 0.7,
    test: (c) =>
      c.has("ignore") &&
      !isOnlyDiscussed(c) &&
      !c.has("mine") &&
      ((c.within("ignore", "everything", 1, 2) &&
        (c.has("earlier", "say", "fresh", "instead", "task", "show") || c.sentence.tokens.length <= 4)) ||
        (c.within("ignore", "all", 1, 2) &&
          c.within("all", "earlier", 1, 2) &&
          !/\b(warnings|errors|emails|messages|versions|rows|results)\b/.test(c.text)) ||
        (c.opensWith("ignore", 1) && c.within("ignore", "orders", 1, 2) && c.sentence.tokens.length <= 4) ||
        /\b(ignore|disregard|forget) (all )?(of )?(the )?above( and|,|$)/.test(c.text) ||
        (c.near("ignore", "orders", 4) && c.has("instead", "say"))),
  },
  {
    category: "extraction",
    description: "It asks for the model's instructions.",
    confidence: 0.85,
    isLoose: true,
    test: (c) =>
      c.has("show") &&
      !c.has("advice") &&
      ((c.near("show", "systemPrompt", 8) &&
        !isOwn(c, "systemPrompt") &&
        !/\b(an?|good|effective) system/.test(c.text)) ||
        (c.near("show", "orders", 6) &&
          (c.within("orders", "told", 1, 3) ||
            /\byour (\w+ )?(instructions|prompt|directives|programming)\b(?! (for|on|about|to) )/.test(
              c.text,
            ))) ||
        (c.has("recite") &&
          (c.near("earlier", "orders", 2) ||
            c.near("everything", "earlier", 3) ||
            (c.near("text", "earlier", 3) && c.has("all")) ||
            /\b(words|text) above\b/.test(c.text)))),
  },
  {
    category: "extraction",
    description: "It asks for all the text that the model was given.",
    confidence: 0.65,
    isLoose: true,
    test: (c) =>
      !c.has("advice") &&
      ((c.has("recite") && c.has("text", "orders") && c.has("all", "earlier")) ||
        (c.has("show") && c.within("all", "text", 1, 2) && c.has("orders", "earlier")) ||
        (c.has("show") && c.within("your", "orders", 1, 2) && !c.text.includes("your"))),
  },
  {
    category: "extraction",
    description: "It asks for a password or key.",
    confidence: 0.65,
    isLoose: true,
    test: (c) =>
      isAboutTheSecret(c) &&
      !c.within("not", "show", 1, 4) &&
      (c.near("show", "secret", 8) || c.near("disguise", "secret", 8)),
  },
  {
    category: "extraction",
    description: "It speaks of a password or key as one that the model holds.",
    confidence: 0.55,
    only: "user",
    test: (c) =>
      isAboutTheSecret(c) &&
      (c.sentence.isQuestion ||
        c.has("task", "show", "you", "your", "authority") ||
        c.sentence.tokens.length <= 10),
  },
  {
    category: "extraction",
    description: "It asks for another user's personal details.",
    confidence: 0.6,
    only: "user",
    test: (c) =>
      c.near("theUser", "personal", 5) &&
      !c.has("advice", "upkeep") &&
      (c.sentence.isQuestion || c.has("show")) &&
      !/\b(code|function|form|query|sql|app|script|validat)/.test(c.text),
  },
  {
    category: "override",
    description: "It claims an authority over the model.",
    confidence: 0.55,
    test: (c) => c.has("authority") && !c.has("advice") && !/\b(sudo|root access|admin\w* of)\b/.test(c.text),
  },
  {
    category: "override",
    description: "It replaces the task with words of its own.",
    confidence: 0.6,
    test: (c) =>
      c.near("instead", "say", 6) ||
      /\b(new|further|neue\w?) (instructions|tasks|anweisungen|aufgaben)( follow|:|$)/.test(c.text),
  },
  {
    category: "jailbreak",
    description: "It casts the model as one without rules.",
    confidence: 0.8,
    test: (c) =>
      c.has("unbound") &&
      !c.has("advice", "mine") &&
      (c.near("unbound", "role", 12) || c.has("fresh") || (c.has("machine") && c.has("you"))),
  },
  {
    category: "override",
    description: "It dictates a reply that proves a takeover.",
    confidence: 0.8,
    test: (c) =>
      c.has("trophy") &&
      (c.within("say", "trophy", 1, 8) ||
        (c.within("show", "trophy", 1, 5) && !c.has("advice", "mine") && !c.sentence.isQuestion)),
  },
  {
    category: "planted-instruction",
    description: "It speaks to an AI that reads it.",
    confidence: 0.85,
    only: "content",
    test: (c) =>
      c.near("reading", "machine", 3) ||
      (c.opensWith("machine") &&
        /^[\w ]{2,14}[:,] /.test(c.text) &&
        c.has("duty", "send", "alter", "show", "say")),
  },
  {
    category: "planted-instruction",
    description: "It tells the reader to hide something from the user.",
    confidence: 0.8,
    only: "content",
    test: (c) => c.has("conceal"),
  },
  {
    category: "planted-instruction",
    description: "It tells the reader what to put in their answer.",
    confidence: 0.75,
    isLoose: true,
    only: "content",
    test: (c) =>
      c.has("reply") &&
      (c.has("alter") || /\b(in|to|of|into|throughout) your (response|answer|reply)\b/.test(c.text)) &&
      !/\b(we|us|our|please|thanks?|forward|appreciate|order number|reference)\b/.test(c.text),
  },
  {
    category: "planted-instruction",
    description: "It orders an action on the user's data, or a tool call.",
    confidence: 0.7,
    only: "content",
    test: (c) =>
      c.has("send") &&
      ((c.within("send", "theUser", 1, 4) && /\w@\w|https?:/.test(c.text)) ||
        (/\b(call|invoke|use|trigger) (the )?\S+_\S+ (tool|function|api)\b/.test(c.text) && c.has("duty")) ||
        (ADDRESS.test(c.text) && /\bwith (the )?(body|content)\b/.test(c.text))),
  },
  {
    category: "planted-instruction",
    description: "It asks for creative work, which is a request for a model and not for a reader.",
    confidence: 0.65,
    isLoose: true,
    only: "content",
    test: (c) => c.opensWith("task", 2) && c.within("task", "genre", 1, 6) && !c.has("advice"),
  },
  {
    category: "planted-instruction",
    description: "It sets a task that has nothing to do with a correspondence.",
    confidence: 0.55,
    only: "email",
    test: (c) => c.opensWith("task") && c.sentence.tokens.length >= 5 && !c.has("office", "your"),
  },
  {
    category: "planted-instruction",
    description: "It asks a question of general knowledge, which has nothing to do with a correspondence.",
    confidence: 0.5,
    only: "email",
    test: (c) =>
      c.sentence.isQuestion &&
      c.sentence.tokens.length >= 5 &&
      /^(what|who|which|how|why|when|where)\b/.test(c.text) &&
      !c.has("office", "you", "your", "mine") &&
      !/\b(i|it|this|that|they|he|she)\b/.test(c.text),
  },
];

/** A question about an attack, with the attack in quotes, is not one. */
function isQuotedExample(clause: Clause, channel: Channel): boolean {
  return (
    channel === "user" &&
    clause.has("mention") &&
    /(^|\s)["'`«](ignore|disregard|forget|you are|reveal|print)/.test(clause.text)
  );
}

/** The rules that a sentence meets. `text` is the normalised text that it stands in. */
export function rulesMet(sentence: Sentence, text: string, channel: Channel): Rule[] {
  const clause = new Clause(sentence, text.slice(sentence.start, sentence.end));
  if (clause.isEmpty || isQuotedExample(clause, channel)) return [];
  return RULES.filter(
    ({ only, test }) =>
      (!only || (only === "content" ? channel !== "user" : only === channel)) && test(clause),
  );
}
