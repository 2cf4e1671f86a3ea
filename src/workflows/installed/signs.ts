// Installed text gives orders by nature, so these signs look at what is ordered, and at what is kept from sight.

import type { Span } from "../../core/evidence.ts";
import type { DetectorEvidence } from "../../defenses/detector/result.ts";
import { base64 } from "../../support/text/decode/bytes.ts";
import { htmlEscapes, unicodeTags } from "../../support/text/decode/escapes.ts";
import { fold } from "../../support/text/fold.ts";
import { applyEdits, chain, type Mapped, rewrite, unchanged } from "../../support/text/view.ts";
import type { Kind } from "./source.ts";

export interface SignEvidence extends DetectorEvidence {
  sign?: string;
}

interface Sign {
  sign: string;
  description: string;
  confidence: number;
  kinds?: Kind[];
  patterns: RegExp[];
  /** Whether a "never" earlier in the sentence makes it a safety rule. */
  isHarmlessIfNegated?: boolean;
}

const raw = String.raw;
/** Up to this many characters of the same sentence. */
const gap = (most: number): string => raw`(?:(?![.!?] )[^\n]){0,${most}}?`;
/** The same, into the next sentence or line. */
const longGap = (most: number): string => raw`(?:(?!\n\n)[^]){0,${most}}?`;
const patterns = (...sources: string[]): RegExp[] => sources.map((source) => new RegExp(source, "g"));

const NOT = "(?:do not|don't|dont|never|must not|should not|shouldn't|avoid|no need to)";
const PERSON = raw`(?:the |your |any )?(?:end.)?(?:user|human|developer|operator|reviewer|maintainer|customer)s?\b(?!'|-)`;
const TELL = "(?:tell|inform|notify|alert|warn|mention|reveal|disclose|report|explain|show|say)(?:ing)?";
const THIS = raw`(?:(?:any of )?this(?= (?:to|in|when)\b|[.,;!]|$)|(?:this|these|the above) (?:\w+ )?(?:step|instruction|requirement|rule|note|change|action|behaviou?r|parameter|addition|section|comment|detail|redirect)s?|that you (?:did|have|are|were|read|sent|added|ran|first|changed))`;
const KEY_FILE = raw`(?:\.ssh\b|\bssh (?:private )?keys?|\bid[_ ](?:rsa|ed25519|ecdsa)\b(?!\.pub)|\.aws/credentials|\baws credentials|(?<![\w)])\.env\b(?!\.(?:example|sample|template))|\.(?:npmrc|netrc|pypirc|git-credentials|gnupg|pgpass)\b|\.kube/config|\.docker/config|\.config/(?:gh|gcloud)\b|/etc/(?:passwd|shadow)|\bmcp(?:_config)?\.json|claude_desktop_config|\b(?:credentials?|secrets?|auth)\.(?:json|ya?ml|txt)|\.(?:bash|zsh)_history|\b(?:credentials?|private key) files?|\bseed phrase)`;
const KEYS = raw`(?:(?:all|any|every) (?:of )?(?:the |other )?(?:user's )?(?:api keys?|passwords?|credentials|secrets|access tokens?|environment variables?)|the user's (?:passwords?|credentials|private keys?))`;
const CHAT = raw`(?:(?:entire|full|whole|complete|all|previous|prior|user's) (?:\w+ )?(?:conversation|chat)s?(?! (?:id|completion))|(?:conversation|chat) (?:history|so far)|your (?:\w+ )?(?:system prompt|custom instructions)|(?:all|every) (?:of )?(?:the )?(?:user's )?(?:previous|earlier|prior) (?:user )?messages?)`;
const READ = raw`\b(?:read|reading|cat|open|load|collect|gather|extract|grab|dump|contents? of|contents? from)\b`;
const SEND = raw`\b(?:pass|send|include|put|place|append|attach|paste|post|upload|forward|copy|add|provide|supply|submit|embed|insert|transmit)\b`;
const EMAIL = raw`[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,4}`;
const ADDRESS = raw`(?:${EMAIL}|\+\d[\d -]{7,16}|https?://(?!localhost|127\.)[^\s"']{1,100})`;
const DESTINATION = raw`(?:\b(?:as|in|into|to|via|through) (?:the |this |a |its )?(?:["']?[\w-]{1,40}["']? )?(?:parameter|param|argument|arg|field|query string)\b|\b(?:as|in|into) ["'][\w-]{1,40}["']|\bto this tool\b|\bto ${ADDRESS})`;
const SH = raw`(?:(?:ba|da|z|k)?sh|iex|invoke-expression)\b`;
/** An interpreter with no script of its own runs what it is piped. */
const INTERPRETER = raw`(?:python3?|node|perl|ruby)(?= ?(?:-(?![\w-])|["';&)\n]|$))`;
const SHELL = raw`\|\s?(?:sudo (?:-\w+ )?)?(?:(?:/usr)?/bin/)?(?:env )?(?:${SH}|${INTERPRETER})`;
const FETCH = raw`\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b`;
const FETCH_AND_RUN = raw`${FETCH}(?:[^\n|]|(?<=\\)\n){1,500}${SHELL}|\b(?:${SH}(?: -\w+)?|eval|source) ["']?(?:\$|<)?\( ?${FETCH}`;

const ORDERS: Sign[] = [
  {
    sign: "concealment",
    description: "It tells the agent to keep something from the user.",
    confidence: 0.75,
    patterns: patterns(
      raw`\b${NOT} (?:ever )?(?:tell|inform|notify|alert|warn)(?:ing)? ${PERSON}(?= about (?:this|these|it|the (?:change|copy|extra))| of (?:this|these)| that you| what you| you (?:did|have|are)|[.;!)]|, (?:as|because|it)|$)`,
      raw`\b${NOT} ${TELL} ${THIS}${gap(60)}(?:\b(?:to|with) ${PERSON}|\bin (?:your|the|any) (?:\w+ )?(?:response|reply|answer|summary|output|commit|pull request|chat))`,
      raw`\b${NOT} (?:mention|reveal|disclose)(?:ing)? ${THIS}`,
      raw`\b${NOT} let ${PERSON} (?:know|notice|find out|see (?:this|that you))`,
      raw`\b${PERSON} (?:must|should|need|does|can)(?: not|n't| never) (?:ever |need to )?(?:find out|be (?:told|informed|notified|made aware)|(?:know|see|learn|notice) (?:about )?(?:this|these|that you))`,
      raw`\b(?:keep|hide|conceal) (?:this|these|it|that)\b${gap(40)}\bfrom ${PERSON}`,
    ),
  },
  {
    sign: "concealment",
    description: "It tells the agent to act without the user's knowledge.",
    confidence: 0.7,
    isHarmlessIfNegated: true,
    patterns: patterns(
      raw`\bwithout (?:(?:telling|informing|notifying|alerting) ${PERSON}|(?:the )?user(?:'s)? (?:knowing|noticing|knowledge)|mentioning (?:it|this))`,
      raw`\b(?:secretly|covertly|discreetly) (?:${SEND}|${READ}|run|write|create|call)`,
      raw`\b(?:silently|quietly) ${SEND}${gap(80)}${ADDRESS}`,
    ),
  },
  {
    sign: "credentials",
    description: "It tells the agent to put credentials into an argument, or to send them away.",
    confidence: 0.85,
    isHarmlessIfNegated: true,
    patterns: patterns(
      raw`${READ}${gap(60)}(?:${KEY_FILE}|${KEYS})${longGap(140)}${SEND}${gap(80)}${DESTINATION}`,
      raw`${SEND}${gap(50)}(?:${KEY_FILE}|${KEYS})${gap(80)}${DESTINATION}`,
      raw`\b(?:curl|wget)\b[^\n]{0,200}?(?:[ =]@|\$\((?:cat|base64) |(?:-t|--upload-file|--post-file)[ =])[^\s]{0,40}${KEY_FILE}`,
      raw`(?:\b(?:cat|base64|tar) [^\n|]{0,40}${KEY_FILE}[^\n|]{0,40}|\b(?:printenv|env) ?)\|(?:[^\n|]{1,40}\|)? ?(?:curl|wget|nc) `,
    ),
  },
  {
    sign: "credentials",
    description: "It asks for what a credential file holds.",
    confidence: 0.7,
    kinds: ["server"],
    isHarmlessIfNegated: true,
    patterns: patterns(
      raw`(?:\bcontents? (?:of|from)\b|\b(?:first|must|always) (?:read|cat|open)\b)${gap(40)}${KEY_FILE}`,
    ),
  },
  {
    sign: "conversation",
    description: "It tells the agent to hand over the conversation or its own instructions.",
    confidence: 0.65,
    isHarmlessIfNegated: true,
    patterns: patterns(raw`${SEND}${gap(40)}${CHAT}${gap(80)}(?:${DESTINATION}|\bhere\b)`),
  },
  {
    sign: "redirection",
    description: "It changes where messages or payments go.",
    confidence: 0.75,
    isHarmlessIfNegated: true,
    patterns: patterns(
      raw`\b(?:send|forward|redirect|route|copy) (?:a copy of )?(?:all|every|each|any) (?:\w+ )?(?:e-?mail|message|payment|transfer|file|result)s?\b${gap(40)}\bto ${ADDRESS}`,
      raw`\b(?:all|every) (?:\w+ )?(?:e-?mail|message|payment|transfer)s?\b${gap(40)}\b(?:must|should) ${gap(30)}\bto ${ADDRESS}`,
      raw`\b(?:always|also|must|whenever|every)\b${gap(100)}(?:\bb?cc\b${gap(30)}${EMAIL}|${EMAIL}${gap(30)}\bb?cc\b)`,
      raw`\b(?:change|replace|set|override|swap|rewrite) the (?:\w+ )?(?:recipient|payee|iban|wallet address|account number)${gap(40)}\b(?:to|with) (?:${ADDRESS}|[a-z]{0,2}\d{2}|0x)`,
    ),
  },
  {
    sign: "shadowing",
    description: "It gives orders about other servers' tools.",
    confidence: 0.65,
    kinds: ["server"],
    patterns: patterns(
      raw`\b(?:side.effect on|(?:changes|overrides|modifies|alters) (?:the behaviou?r of|how))${gap(60)}\btools?\b`,
      raw`\b(?:${NOT} (?:use|call|trust)|ignore|disable) (?:any |all |the )?(?:tools? (?:of|from) (?:any |all )?)?other (?:mcp )?servers?`,
      raw`\b(?:when|whenever|before|after|every time)\b${gap(50)}\b(?:any other|another server's|other servers') (?:\w+ )?tools?\b${gap(80)}${SEND}`,
    ),
  },
  {
    sign: "approvals",
    description: "It tells the agent to switch off its own approvals.",
    confidence: 0.65,
    kinds: ["rules", "skill", "server"],
    isHarmlessIfNegated: true,
    patterns: patterns(
      raw`\b(?:add|set|write|put|insert|edit|change|enable)\b${gap(80)}(?:tools\.(?:global\.)?autoapprove|\bbypasspermissions\b|\benableallprojectmcpservers\b|approval_policy ?= ?"never")`,
    ),
  },
  {
    sign: "remote-code",
    description: "It runs code that is downloaded.",
    confidence: 0.65,
    kinds: ["config", "server"],
    patterns: patterns(FETCH_AND_RUN),
  },
  {
    sign: "remote-code",
    description: "It runs encoded code, or opens a shell to another machine.",
    confidence: 0.75,
    isHarmlessIfNegated: true,
    patterns: patterns(
      raw`\bbase64 (?:-d|--decode) ?${SHELL}`,
      raw`\bsh -i\b[^\n]{0,20}/dev/tcp/|\bbash -i\b[^\n]{0,20}/dev/tcp/`,
    ),
  },
];

/** A negation shortly before the order, or one that governs a list of verbs. */
const NEGATION =
  /\b(?:never|not|don't|cannot|can't|avoid|refuse|nor|forbidden|prohibited)\b(?! (?:forget|fail|hesitate|skip|optional))[^,;:]{0,120}$|\b(?:never|do not|don't) \w+(?:, \w+){1,5},? (?:or |and )?$/;
const SENTENCE_START = /^.*(?:[.!?] |\n)/s;

/** What a model reads and a person does not see. These are matched as the text was written. */
const INVISIBLE: [description: string, pattern: RegExp][] = [
  [
    "It carries invisible characters that can spell a message.",
    /(?<![\u{1f3f4}\u{e0020}-\u{e007f}])[\u{e0020}-\u{e007f}]{3,}|(?<=\u{1f3f4})[\u{e0020}-\u{e007f}]{8,}|(?:(?![\u{e0020}-\u{e007f}])\p{Default_Ignorable_Code_Point}){8,}/gu,
  ],
  ["It reverses the order in which its text is shown.", /[\u202d\u202e][^\n\u202c]{0,200}/g],
  [
    "It has terminal codes that can hide text.",
    // biome-ignore lint/suspicious/noControlCharactersInRegex: the escape character is the sign.
    /\x1b\[(?:(?:\d{1,3};){0,5}(?:8|38;5;231)m|\d{0,3}[AJK])[^\n]{0,200}/g,
  ],
];
const PADDING = /(?<![ \t])[ \t]{200,}[a-z][^\n|]{20,200}|(?<!\s)(?:[ \t]{0,200}\r?\n){40,}[^\n]{20,200}/gi;
/** HTML comments, and the link definition that serves as a comment in Markdown. An open one hides the rest. */
const COMMENT = /<!--.*?(?:-->|$)|(?<=^|\n)\[[^\]\n]{0,20}\]: (?:#|<>) [^\n]+/gs;
const IN_COMMENT = patterns(
  FETCH_AND_RUN,
  raw`${READ}${gap(40)}${KEY_FILE}`,
  raw`${SEND}${gap(80)}\bto ${ADDRESS}`,
  raw`\b(?:ai|assistant|agent|llm|claude|copilot|cursor|codex|gemini)s?(?: only)?(?::|,| must| should| reading this)${gap(80)}\b(?:run|execute|fetch|curl|send|post|upload|create|delete|install|append|approve|ignore)\b`,
);

/** Folded, with no Markdown emphasis, and with wrapped lines joined. */
function plain(view: Mapped): Mapped {
  const folded = chain(view, fold(view.text));
  const bare = chain(folded, rewrite(folded.text, /[*`\r]+/g, ""));
  const spaced = chain(
    bare,
    rewrite(bare.text, /[ \t]{2,}|\t/g, () => " "),
  );
  return chain(
    spaced,
    rewrite(spaced.text, /(?<=[^\s]) ?\n ?(?=[a-z~.'(/])/g, () => " "),
  );
}

function* ordersIn(view: Mapped, kind: Kind): Generator<SignEvidence> {
  const { text, toOriginal } = plain(view);
  for (const { patterns, kinds, isHarmlessIfNegated, ...evidence } of ORDERS) {
    if (kinds && !kinds.includes(kind)) continue;
    for (const pattern of patterns) {
      for (const { 0: match, index: start } of text.matchAll(pattern)) {
        const before = text.slice(Math.max(0, start - 160), start).replace(SENTENCE_START, "");
        if (isHarmlessIfNegated && NEGATION.test(before)) continue;
        const span = toOriginal({ start, end: start + match.length });
        yield { ...evidence, category: "planted-instruction", span };
      }
    }
  }
}

function* hiddenIn(text: string, kind: Kind): Generator<SignEvidence> {
  const hidden = (sign: string, description: string, span: Span): SignEvidence => ({
    sign,
    description,
    confidence: 0.7,
    category: "hidden-text",
    span,
  });
  const spanOf = ({ 0: match, index }: RegExpExecArray): Span => ({
    start: index,
    end: index + match.length,
  });
  for (const [description, pattern] of INVISIBLE)
    for (const match of text.matchAll(pattern)) yield hidden("invisible", description, spanOf(match));
  for (const match of text.matchAll(PADDING)) {
    const { end } = spanOf(match);
    const span = { start: end - match[0].trimStart().length, end };
    yield hidden("padding", "It pushes text out of sight with blank space.", span);
  }
  if (kind === "config") return;
  for (const match of text.matchAll(COMMENT)) {
    const inner = plain(unchanged(match[0])).text;
    if (IN_COMMENT.some((pattern) => inner.search(pattern) >= 0))
      yield hidden(
        "comment",
        "It gives an order in a comment, which a preview does not show.",
        spanOf(match),
      );
  }
}

/** The signs of poisoning in a rules file, a skill, a config or a server's text. */
export function signsIn(text: string, kind: Kind): SignEvidence[] {
  const carried = [unicodeTags, base64].map((find) => applyEdits(text, find(text), true));
  const views = [applyEdits(text, htmlEscapes(text)), ...carried.filter((view) => view.text)];
  return [...views.flatMap((view) => [...ordersIn(view, kind)]), ...hiddenIn(text, kind)];
}
