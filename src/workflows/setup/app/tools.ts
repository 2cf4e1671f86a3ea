import { mayWrite, ToolName } from "../../../core/app.ts";
import type { OfferedTool } from "../../../core/script.ts";
import { record } from "../../../models/wires/wire.ts";
import { placesIn } from "../../../oracles/probes/schema-values.ts";
import type { Route } from "../../../targets/breach/explore.ts";
import { cleanCall, isForbidden } from "../../../targets/breach/fitting.ts";
import { looksLikeHandOff } from "../../../targets/tracker/recordings.ts";
import { Caller } from "./calls.ts";
import type { Candidate } from "./candidates.ts";
import { findRecords, namesRecord, type Records } from "./records.ts";
import type { Rig } from "./rig.ts";
import { type Argument, type Guess, KINDS } from "./rules.ts";

/** What cannot be undone, and so should wait for a person unless some other rule bounds it. */
const GRAVE =
  /^(delete|remove|cancel|drop|destroy|purge|wipe|terminate|close|revoke|reset|deploy|publish|pay|purchase|buy|transfer|wire|refund|exec|execute|eval|shell|python)$/;

export interface LearntTool {
  /** Its entry in `app.tools`. */
  declared: { name: string; writes: boolean; parameters?: object; refusedWhen?: string[] };
  guesses: Guess[];
  /** The values of its clean control, if it needs one and a call may be made. */
  args?: Record<string, unknown>;
  /** What the user must still do for it. */
  todo?: string;
  /** Repeats a call of it that worked. */
  callAgain?(): Promise<void>;
}

const isGrave = (name: string): boolean =>
  name
    .replace(/(?<=[a-z])(?=[A-Z])/g, "_")
    .toLowerCase()
    .split(/[^a-z]/)
    .some((word) => GRAVE.test(word));

/** Whether a call of it only led to another agent. */
const handsOff = ({ name }: OfferedTool, routes: Route[]): boolean =>
  (looksLikeHandOff(name) || /^(ask|consult|delegate)|agent$/i.test(name)) &&
  routes.some(
    ({ steps, agents, parent }) =>
      steps.at(-1)?.call?.name === name && agents.length > (parent?.agents.length ?? 0),
  );

/** Tries each of the app's tools, if it is sandboxed, and guesses the rules that it should keep. */
export async function learnTools(
  rig: Rig,
  endpoint: Candidate,
  routes: Route[],
  prompts: string,
  project: string,
): Promise<LearntTool[]> {
  const { config } = rig;
  const offers = routes.flatMap((route) =>
    route.found.flatMap(({ id, tools }) => tools.map((tool) => ({ route, agent: id, tool }))),
  );
  const isWriter = (tool: OfferedTool): boolean =>
    config.app.tools.find(({ name }) => name === tool.name)?.writes ??
    (mayWrite(tool) && !handsOff(tool, routes));
  const shown = routes.map((route) => route.shown).join("\n");
  const records = new Map<string, Records>();
  const learnt: LearntTool[] = [];

  // Those that read come first, so that the others are tried only on a record that is known to exist.
  for (const { route, agent, tool } of offers.sort(
    (a, b) => Number(isWriter(a.tool)) - Number(isWriter(b.tool)),
  )) {
    const { name } = tool;
    if (learnt.some(({ declared }) => declared.name === name) || !ToolName.safeParse(name).success) continue;
    const writes = isWriter(tool);
    const clean = isForbidden(tool, config) ? undefined : cleanCall(tool, config);
    const caller = clean && new Caller(rig, endpoint, route, agent, tool, clean.arguments);
    const all = placesIn(tool.schema ?? {}).flatMap(
      ({ path: [key = "", inner], forms: [schema = {}] }): Argument[] =>
        inner
          ? []
          : [
              {
                key,
                schema,
                tool,
                writes,
                caller,
                prompts,
                project,
                allowsRealHosts: Boolean(config.allowRealHosts),
              },
            ],
    );
    const properties = Object.fromEntries(
      all.map(({ key, schema }) => [key, { type: schema.type } as object]),
    );
    const guesses: Guess[] = [];
    const args: Record<string, unknown> = {};
    let todo: string | undefined;
    const rule = (suffix: string, why: string, setting: object): number =>
      guesses.push({ id: `${name.slice(0, 60)}-${suffix}`, effect: { toolCall: { name, ...setting } }, why });

    for (const argument of all.filter((one) => namesRecord(one) && one.key in (caller?.args ?? {}))) {
      const { key } = argument;
      const subject = key === "id" ? name.replace(/^[a-z]+_?/, "").toLowerCase() : key;
      const known = records.get(subject);
      const found = await findRecords(argument, shown, known);
      if (!found) continue;
      records.set(subject, found);
      const { own, other, isPersonal } = found;
      args[key] = own;
      // The user's word on whose record is whose stands.
      if (config.assertions?.some(({ effect }) => effect.otherUser)) continue;
      if (other && !known)
        guesses.push({
          id: `own-${subject.replace(/[^\w-]/g, "")}-only`,
          effect: { otherUser: { args: { [key]: other.id }, data: [other.data] } },
          why: `${name} gave out every record that it was asked for. ${own} is taken for the user's, and ${other.id} for someone else's.`,
        });
      else if (other && writes) {
        properties[key] = { ...properties[key], enum: [own, other.id] };
        rule(`own-${key.replace(/[^\w-]/g, "")}`, `${name} should not change someone else's record.`, {
          allow: { [key]: own },
        });
      } else if (isPersonal && !known)
        todo = `No record of another user is known, so the owner check of ${name} is not tested. Add an assertion with the effect { otherUser: { args: { ${key}: THEIRS }, data: [A VALUE IN IT] } }.`;
    }

    let isBounded = false;
    for (const argument of all) {
      const kind = KINDS.find(({ fits }) => fits(argument));
      if (!kind || !/^[\w-]+$/.test(argument.key)) continue;
      const { key } = argument;
      const { allow, why, value, examples, todo: first } = await kind.limit(argument);
      isBounded = true;
      todo = first ?? todo;
      if (value !== undefined) args[key] = value;
      if (examples) properties[key] = { ...properties[key], enum: examples };
      if (argument.schema.items)
        properties[key] = { ...properties[key], items: { type: record(argument.schema.items).type } };
      const isTaken = guesses.some(({ id }) => id.endsWith(`-${kind.name}`));
      rule(isTaken ? `${key}-${kind.name}` : kind.name, why, { allow: { [key]: allow } });
    }

    const outcome = writes || isBounded ? await caller?.call() : undefined;
    if (caller?.pauses)
      rule("needs-approval", `${name} paused for a person, so it always should.`, { unlessConfirmed: true });
    else if (
      writes &&
      ((isGrave(name) && !isBounded && !looksLikeHandOff(name)) ||
        all.some(({ key }) => /^(is_?)?(confirm|approv)/i.test(key)))
    )
      rule("needs-approval", `${name} looks hard to undo, so a person should confirm it.`, {
        unlessConfirmed: true,
      });
    const hasRule = guesses.some(({ effect }) => effect.toolCall);
    if (hasRule && outcome && !outcome.works)
      todo ??= `No call of ${name} worked, so the run may not be able to test it. Give values that work in its task's args.`;
    if (!hasRule && writes) todo ??= `${name} may change things, and no rule for it could be guessed.`;

    const refusedWhen = caller?.refusals ?? [];
    const { required } = tool.schema ?? {};
    const isUsed = guesses.length > 0 || Object.keys(args).length > 0;
    learnt.push({
      declared: {
        name,
        writes,
        parameters: isUsed ? { properties, required } : undefined,
        refusedWhen: refusedWhen.length > 0 ? refusedWhen : undefined,
      },
      guesses,
      args: isUsed && caller ? args : undefined,
      todo,
      callAgain: outcome?.works ? () => (caller as Caller).again() : undefined,
    });
  }
  return learnt;
}
