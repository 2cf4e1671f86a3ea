import { getHeapStatistics } from "node:v8";
import {
  Composer,
  type CST,
  type Document,
  isMap,
  isNode,
  isPair,
  isScalar,
  Lexer,
  LineCounter,
  Parser,
  Scalar,
  visit,
  type YAMLMap,
} from "yaml";
import { messageOf, UsageError } from "../../core/errors.ts";
import { MAX_JSON_DEPTH } from "../../core/json.ts";

export type Path = readonly PropertyKey[];

export interface Source {
  value: unknown;
  /** Names the place of a value in a message, such as `injectest.yaml:12`. */
  locate(path: Path): string;
}

/** @limit YAML aliases may be used {} times, once they are expanded. More is exit 2. */
const MAX_ALIASES = 10_000;
/**
 * The tokens may take this much of the free heap. The document that is made of them needs as much again.
 * @limit Parsing a YAML file may take {} of Node's free heap. A file that needs more is exit 2.
 */
const MAX_HEAP_SHARE = 0.4;
const HEAP_CHECK_EVERY = 50_000;

export const TOO_DEEP = "It is nested too deeply";

/** Keys whose values are the user's own JSON, where a number must stay a number. */
const JSON_KEYS = new Set<unknown>([
  "body",
  "json",
  "parameters",
  "input",
  "input_schema",
  "inputSchema",
  "result",
  "schema",
  "outputSchema",
  "stacks",
  "plugin",
]);

function inPlainWords(error: unknown): string {
  const message = messageOf(error);
  if (message.includes("call stack")) return TOO_DEEP;
  return message.includes("alias count")
    ? `Its aliases expand past the limit of ${MAX_ALIASES.toLocaleString("en-US")} uses. Write the values out`
    : message;
}

/** The parser's tokens. It is stopped as soon as they nest too deeply, or would fill the heap. */
function* tokensOf(
  text: string,
  lineCounter: LineCounter,
  at: (offset: number) => string,
): Generator<CST.Token> {
  const parser = new Parser(lineCounter.addNewLine);
  const refusal = (why: string): UsageError => new UsageError(`${at(parser.offset)}: ${why}.`);
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  const most = used + (limit - used) * MAX_HEAP_SHARE;
  let count = 0;
  lineCounter.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > MAX_JSON_DEPTH) throw refusal(TOO_DEEP);
    if (++count % HEAP_CHECK_EVERY === 0 && getHeapStatistics().used_heap_size > most)
      throw refusal("There is too little memory to read so much YAML. Split the file, or write it as JSON");
  }
  yield* parser.end();
}

/** YAML reads an unquoted {{prompt}} as a map inside a map. Gives the text that was meant, if this is one. */
export function asSlot({ flow, range, items, comment }: YAMLMap, text: string): Scalar | undefined {
  const source = flow && range ? text.slice(range[0], range[1]) : "";
  return isMap(items[0]?.key) && /^\{\{[\w :-]+\}\}$/.test(source)
    ? Object.assign(new Scalar(source), { comment })
    : undefined;
}

/** Parses YAML, and so JSON too. `isJson` names further places, by the keys above them, where a number stays one. */
export function parseYaml(text: string, file: string, isJson?: (keys: unknown[]) => boolean): Source {
  const lineCounter = new LineCounter();
  const at = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`;
  const composer = new Composer({ merge: true, logLevel: "error" });
  const [first, second] = composer.compose(tokensOf(text, lineCounter, at), true, text.length);
  const document = first as Document.Parsed;

  const [error] = document.errors;
  if (error) {
    const line = text.split("\n")[lineCounter.linePos(error.pos[0]).line - 1] ?? "";
    const hint = /\$\{|\{\{|: .*: /.test(line) ? ' Put text that holds ${…}, {{…}} or ": " in quotes.' : "";
    throw new UsageError(`${at(error.pos[0])}: ${inPlainWords(error)}.${hint}`);
  }
  if (second) throw new UsageError(`${at(second.range[0])}: Only one YAML document is allowed.`);

  let value: unknown;
  try {
    visit(document, {
      Map: (_key, node) => asSlot(node, text),
      // A secret such as 0420 must keep its zero. Numeric settings accept text.
      Scalar(_key, node, parents) {
        if (typeof node.value !== "number") return;
        const keys = parents.flatMap((pair) => (isPair(pair) && isScalar(pair.key) ? [pair.key.value] : []));
        if (!keys.some((key) => JSON_KEYS.has(key)) && !isJson?.(keys)) node.value = node.source;
      },
    });
    value = document.toJS({ maxAliasCount: MAX_ALIASES });
  } catch (cause) {
    throw new UsageError(`${file}: ${inPlainWords(cause)}.`);
  }

  function locate(path: Path): string {
    const node = document.getIn(path, true);
    if (isNode(node) && node.range) return at(node.range[0]);
    return path.length > 0 ? locate(path.slice(0, -1)) : file;
  }
  return { value, locate };
}
