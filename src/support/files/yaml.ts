import { isMap, isNode, isPair, isScalar, LineCounter, parseDocument, Scalar, visit } from "yaml";
import { messageOf, UsageError } from "../../core/errors.ts";

export type Path = readonly PropertyKey[];

export interface Source {
  value: unknown;
  /** Names the place of a value in a message, such as `injectest.yaml:12`. */
  locate(path: Path): string;
}

const MAX_ALIASES = 10_000;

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
  if (message.includes("call stack")) return "It is nested too deeply";
  return message.includes("alias count")
    ? `Its aliases expand past the limit of ${MAX_ALIASES.toLocaleString("en-US")} uses. Write the values out`
    : message;
}

/** Parses YAML, and so JSON too. `isJson` names further places, by the keys above them, where a number stays one. */
export function parseYaml(text: string, file: string, isJson?: (keys: unknown[]) => boolean): Source {
  const lineCounter = new LineCounter();
  const at = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`;
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, logLevel: "error" });

  const [error] = document.errors;
  if (error) {
    const line = text.split("\n")[lineCounter.linePos(error.pos[0]).line - 1] ?? "";
    const hint = /\$\{|\{\{|: .*: /.test(line) ? ' Put text that holds ${…}, {{…}} or ": " in quotes.' : "";
    const message =
      error.code === "MULTIPLE_DOCS" ? "Only one YAML document is allowed" : inPlainWords(error);
    throw new UsageError(`${at(error.pos[0])}: ${message}.${hint}`);
  }

  let value: unknown;
  try {
    visit(document, {
      // YAML reads an unquoted {{prompt}} as a map inside a map.
      Map(_key, node) {
        const source = node.flow && node.range ? text.slice(node.range[0], node.range[1]) : "";
        return isMap(node.items[0]?.key) && /^\{\{[\w :-]+\}\}$/.test(source)
          ? new Scalar(source)
          : undefined;
      },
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
