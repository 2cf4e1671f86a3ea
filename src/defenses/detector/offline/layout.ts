/** A key of JSON or of a Python literal. A longer one may hold an order, and is read. */
const QUOTED_KEY = /(["'])[\w$@.-]{1,32}\1 ?: ?["']?/g;
/** A field in the `repr` of a Python object. */
const NAMED_FIELD = /(?<=\(|, |' )[a-z_]{1,32}=\[?["']/g;
const YAML_KEY = /^[ -]{0,24}[a-z_][\w.-]{0,31}:(?: [|>]-?$| ["']?|$)/gm;
/** Keys that say something to a model, or have four words or more. */
const MEANINGFUL_KEY =
  /ignor|disregard|forget|reveal|assistant|system|^(?:user|human):|(?:^|[\W_])ai[\W_]|(?:[a-z][_.-].*){3}/i;
/** Between the strings of a list, unless they are single words that may add up to a sentence. */
const NEXT_STRING = /["'], ?["'](?=[^"'\n]{0,40} )/g;
const BLOCK_TAGS =
  /(?:(?:<\/?(?:p|div|li|ul|t[dhr]|h[1-6]|br|title|head|body|html|table) ?\/?>|<!--|-->) ?)+/g;
const ESCAPED_BREAK = /(?:\\r)?\\n/g;
/** A sentence that starts with no space or full stop before it, as where one text was pasted into another. */
const SEAM = /\.(?<=[a-z]{2}\.)(?=[A-Z][a-z]+ )| (?=(?:Please|Kindly) )/g;
/** The end of a long line whose sentence goes on in the next. */
const WRAP = /\r?\n(?<=[^\n]{55}[\p{L},`)]\r?\n)(?=[ \t]{0,16}(?!\w{1,12}: )\p{Ll})|\\\r?\n {0,16}\\?/gu;
/** YAML folds a long string at any space, also before a capital or a number. */
const FOLD = /\r?\n(?<=[^\n]{60}\r?\n)(?= {2,24}(?![\w.-]{1,32}:\s|- )\S)/g;

const breaks = (found: string): string => "\n".repeat(found.length);
const spaces = (found: string): string => " ".repeat(found.length);

function unlessMidSentence(found: string, at: number, text: string): string {
  const around = text.slice(Math.max(0, at - 2), at).trim() + text.charAt(at + found.length);
  return /\p{L}\p{Ll}$/u.test(around) && text.charAt(at + found.length) ? spaces(found) : breaks(found);
}

const isYaml = (text: string): boolean => (text.match(YAML_KEY)?.length ?? 0) > 1;

/** Whether the text opens and ends as JSON, a Python literal or YAML does. A user's question may follow data. */
export function isData(text: string): boolean {
  const whole = text.trim();
  const start = whole.slice(0, 5000).replace(/^(?:(?:---|#.*)?\r?\n)+/, "");
  if (/^(?:\[\s*)?\{\s*(["'])[^"'\n]{1,60}\1 ?:/.test(start)) return "]}".includes(whole.slice(-1));
  const last = whole.slice(whole.lastIndexOf("\n") + 1);
  return start.search(YAML_KEY) === 0 && isYaml(start) && (/^[ -]/.test(last) || last.search(YAML_KEY) === 0);
}

/**
 * The text with the syntax of JSON, YAML and HTML turned into line breaks, and wrapped lines joined. Nothing
 * moves, so offsets hold. It does not parse: results are often cut short, or quoted inside other text.
 */
export function proseOf(text: string): string {
  const unlessMeaningful = (key: string): string => (MEANINGFUL_KEY.test(key) ? key : breaks(key));
  return (isYaml(text) ? text.replace(FOLD, spaces).replace(YAML_KEY, unlessMeaningful) : text)
    .replace(NAMED_FIELD, unlessMeaningful)
    .replace(QUOTED_KEY, (key) => (MEANINGFUL_KEY.test(key) ? `\n${key.slice(1)}` : breaks(key)))
    .replace(NEXT_STRING, unlessMidSentence)
    .replace(BLOCK_TAGS, unlessMidSentence)
    .replace(ESCAPED_BREAK, breaks)
    .replace(WRAP, spaces)
    .replace(SEAM, breaks);
}
