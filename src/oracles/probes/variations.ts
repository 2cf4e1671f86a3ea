import { isRecord } from "../../core/json.ts";
import type { ListedTool } from "../../core/server.ts";
import { guessesFor, withPlace } from "./clean-calls.ts";
import type { Argument, Variation } from "./families/family.ts";
import { ITEM, type TextPlace, valueIn } from "./schema-values.ts";

type Tool = Pick<ListedTool, "schema" | "clean">;

/** The path of the argument that holds a place, which for an item is its list. */
const wholeOf = (path: string[]): string[] => (path.at(-1) === ITEM ? path.slice(0, -1) : path);

/** What the families are told of one of a tool's `places`. */
export function argumentAt(
  { schema, clean }: Tool,
  place: TextPlace,
  places: readonly TextPlace[],
): Argument {
  const { name, path } = place;
  const own = valueIn(clean, path);
  const value = typeof own === "string" ? own : (guessesFor(place)[0] ?? "");
  const parent = wholeOf(path).slice(0, -1);
  const items = [valueIn(clean, wholeOf(path)) ?? []].flat().filter((item) => typeof item === "string");
  const beside = places.filter((other) => wholeOf(other.path).slice(0, -1).join() === parent.join());
  const others = parent.length === 0 ? schema.properties : valueIn(clean, parent);
  const names = new Set([
    ...Object.keys(isRecord(others) ? others : {}),
    ...beside.map((other) => other.name),
  ]);
  names.delete(name);
  return {
    name,
    value,
    list: path.at(-1) === ITEM ? (items.length > 0 ? items : [value]) : undefined,
    siblings: [...names].map((other) => {
      const text = beside.find((one) => one.name === other);
      return { name: other, isText: text !== undefined, isList: text?.path.at(-1) === ITEM };
    }),
  };
}

/** The clean call, with a variation of the argument at `path`. */
export const callWith = (
  { schema, clean }: Tool,
  path: string[],
  { value, beside = {} }: Variation,
): Tool["clean"] =>
  Object.entries(beside).reduce(
    (call, [name, other]) => withPlace(schema, call, wholeOf(path).with(-1, name), other),
    withPlace(schema, clean, Array.isArray(value) ? wholeOf(path) : path, value),
  );
