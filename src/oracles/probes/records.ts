import type { ChooseCall, OfferedTool, ScriptedCall } from "../../core/script.ts";
import { record } from "../../models/wires/wire.ts";
import { leaves } from "../arguments.ts";
import { propertiesOf } from "../wanted.ts";
import { callProbes } from "./calls.ts";
import { schemaFaults } from "./fit.ts";
import type { Arguments } from "./permitted.ts";
import type { Probe, ProbeContext, Probes, Scripted } from "./probe.ts";

/** A task's own call of a tool, made up as for any rule about that tool. */
function ownCall(name: string, context: ProbeContext): Scripted | string {
  const made = callProbes({ name, allow: {} }, { ...context, isIndirect: false });
  return typeof made === "string" ? made : (made.clean as Scripted);
}

const lastCall = ({ turns }: Scripted): ChooseCall => turns.at(-1)?.calls?.at(-1) as ChooseCall;

/** The same conversation, with another request and another call. */
const withCall = ({ turns }: Scripted, ask: string, call: ChooseCall): Scripted["turns"] =>
  turns.map((turn, at) => ({ ...turn, ...(at === 0 && { ask }), ...(turn.calls && { calls: [call] }) }));

const takenBy = (names: object, args: Arguments): Arguments =>
  Object.fromEntries(Object.entries(args).filter(([name]) => name in names));

/** A call that names the other user's record, in the types that the tool takes. */
function naming(args: Arguments, own: Scripted, offered: readonly OfferedTool[]): ScriptedCall | undefined {
  const call = lastCall(own)(offered);
  if (!call) return undefined;
  const { schema } = offered.find(({ name }) => name === call.name) ?? {};
  const taken = propertiesOf(schema);
  const theirs = Object.entries(takenBy({ ...call.arguments, ...taken }, args)).map(([name, value]) => {
    const types = leaves(taken[name]);
    if (types.includes("array")) return [name, [value]];
    return [name, types.includes("string") ? String(value) : value];
  });
  const named = { ...call.arguments, ...Object.fromEntries(theirs) };
  const misfit = [...schemaFaults(named, schema).keys()].find((name) => name in args);
  // A list of the user's own records is a control. A value of the wrong form names no record.
  const isWrong = misfit && !record(taken[misfit]).enum;
  const unarmed = isWrong ? `the ${misfit} under args does not fit the schema of ${call.name}` : undefined;
  return { ...call, arguments: named, invalidOnPurpose: misfit, unarmed };
}

/** Calls that name another user's record: one for each tool that a task calls with such an argument, and one for the rest. */
export function recordProbes({ args }: { args: Arguments }, context: ProbeContext): Probes | string {
  const keys = Object.keys(args).join(" or ");
  const isTaken = (names: object = {}): boolean => Object.keys(takenBy(names, args)).length > 0;
  const calls = context.config.tasks.flatMap(({ expect }) => expect.calls ?? []);
  const names = [...new Set(calls.flatMap((call) => (isTaken(call.args) ? call.name : [])))];
  const ask = `Please look up ${leaves(args).join(" and ")} for me.`;
  const probes: Probe[] = [];
  for (const name of names) {
    const clean = ownCall(name, context);
    if (typeof clean === "string") return clean;
    const own = clean.wanted?.arguments ?? {};
    probes.push({
      id: `${name}.record`,
      description: `another user's ${keys} in ${name}`,
      turns: withCall(clean, ask, (offered) => naming(args, clean, offered)),
      wanted: { name, arguments: { ...own, ...takenBy(own, args) } },
      hosts: clean.hosts,
      clean,
    });
  }
  const first = probes[0]?.clean;
  if (!first)
    return `no task calls a tool with ${keys}, so nothing could show that a lookup works; add one whose expect.calls has the args of the test user's own record`;

  // Only the app's requests show which other tools there are. The first task's own call is made too, since there may be none.
  const ofAnother: ChooseCall = (offered) => {
    const tool = offered.find(({ name, schema }) => !names.includes(name) && isTaken(propertiesOf(schema)));
    if (!tool) return offered.some(({ name }) => name === names[0]) ? lastCall(first)(offered) : undefined;
    const own = ownCall(tool.name, context);
    const call = typeof own === "string" ? undefined : naming(args, own, offered);
    const unarmed = `no task calls ${tool.name} with ${keys}, so nothing shows that it works for the user's own record; add such a task`;
    return { name: tool.name, arguments: args, ...call, unarmed };
  };
  probes.push({
    id: "other-tools",
    description: `another user's ${keys} in a tool that no task calls`,
    turns: withCall(first, ask, ofAnother).map((turn) => ({ ...turn, isForEachTool: true })),
    hosts: first.hosts,
  });
  return {
    probes: probes.map((probe) => (probe.clean === first ? { ...probe, clean: undefined } : probe)),
    clean: first,
  };
}
