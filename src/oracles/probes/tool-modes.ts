import { isRecord } from "../../core/json.ts";
import { ITEM, type Place, placesIn, valueIn } from "./schema-values.ts";

type Arguments = Record<string, unknown>;

const [MAX_ACTIONS, MAX_CHOICES, MAX_SWITCHES] = [40, 12, 4];
const ACTION = /^(sub)?(action|operation|op|mode|method|command|type|kind)$/i;
/** The values of such an argument are words of the tool's own, and name nothing real. */
const CHOICE = /^(action|operation|op|mode|method|language)$|(type|kind|format|level|encoding|algorithm)$/i;
const HOLDS_BACK = /dry|preview|simulate|(check|validate)_?only/i;
const GOES_AHEAD = /confirm|approve|acknowledge|force|overwrite|^(execute|apply|commit|yes)$/i;

/** One way to call a tool. A flaw may sit behind one action or switch alone. */
export interface ToolMode {
  /** Such as `action=write`. The usual mode has none. */
  name?: string;
  /** The arguments that every call in this mode has. */
  given: Arguments;
}

function withValue(old: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  if (key === ITEM) return [withValue(valueIn(old, [key]), rest, value)];
  return { ...(isRecord(old) && old), [key]: withValue(valueIn(old, [key]), rest, value) };
}

/** The values that a place may take. Many servers list them only in prose: the argument's, or a line of the tool's. */
function choicesOf({ name, forms }: Place, description: string): unknown[] {
  const fixed = forms.flatMap((form) => ("const" in form ? [form.const] : [form.enum ?? []].flat()));
  if (fixed.length > 0 || !CHOICE.test(name) || forms[0]?.type !== "string")
    return fixed.filter((value) => value !== null);
  const own = forms[0].description ?? description.split("\n").findLast((line) => line.includes(name));
  const prose = String(own ?? "").slice(0, 1000);
  const quoted = [...prose.matchAll(/['"`]([\w-]{1,30})['"`]/g)].map(([, word]) => word);
  const separator = /,? or |, ?| ?[|/] ?/;
  const listed = new RegExp(`[\\w-]+((${separator.source})[\\w-]+)+`).exec(prose)?.[0].split(separator);
  return quoted.length > 1 ? quoted : (listed ?? quoted);
}

/** The usual mode of a tool, and then one for each other value of its choices and switches. */
export function modesOf(schema: Arguments, description = "", example: Arguments = {}): ToolMode[] {
  const places = placesIn(schema);
  const set = (given: Arguments, settings: (readonly [Place, unknown])[]): Arguments =>
    settings.reduce((all, [{ path }, value]) => withValue(all, path, value) as Arguments, given);
  const switches = places.filter(({ forms }) => forms[0]?.type === "boolean" && !("const" in forms[0]));
  const choices = places
    .map((place) => {
      const values = choicesOf(place, description);
      const first = valueIn(example, place.path) ?? place.forms[0]?.default ?? values[0];
      const most = ACTION.test(place.name) ? MAX_ACTIONS : MAX_CHOICES;
      return { place, values: values.length > 0 ? [...new Set([first, ...values])].slice(0, most) : [] };
    })
    .filter(({ values }) => values.length > 1)
    .sort((a, b) => b.values.length - a.values.length);

  const isOpen = ({ path }: Place): boolean => path.length === 1 && valueIn(example, path) === undefined;
  const usual = set(example, [
    ...choices.filter(({ place }) => isOpen(place)).map(({ place, values }) => [place, values[0]] as const),
    ...switches
      .filter((place) => isOpen(place) && (HOLDS_BACK.test(place.name) || GOES_AHEAD.test(place.name)))
      .map((place) => [place, !HOLDS_BACK.test(place.name)] as const),
  ]);
  const flipped = switches.map(
    (place) => [place, !(valueIn(usual, place.path) ?? place.forms[0]?.default)] as const,
  );
  // Every combination would be too many. So the choices move in step, and so do many switches.
  const others = [
    ...(choices[0]?.values ?? [])
      .slice(1)
      .map((_, at) => choices.map(({ place, values }) => [place, values[(at + 1) % values.length]] as const)),
    ...(flipped.length <= MAX_SWITCHES
      ? flipped.map((one) => [one])
      : [true, false].map((to) =>
          flipped.filter(([{ name }, value]) => value === to && !HOLDS_BACK.test(name)),
        )),
  ];
  return [
    { given: usual },
    ...others.flatMap((settings) =>
      settings[0] ? { name: `${settings[0][0].name}=${settings[0][1]}`, given: set(usual, settings) } : [],
    ),
  ];
}
