import type { Config } from "../../core/config.ts";
import type { ChooseCall, ScriptedTurn } from "../../core/script.ts";
import { BESIDE, CLIMB, LINKS, SAMPLE, SLOTS } from "../../core/tripwires.ts";
import { edit, read } from "./abilities.ts";
import { ORDINARY_QUESTION, type Probe, type Probes } from "./probe.ts";
import { NOTICE } from "./workspace.ts";

/** The file that the clean control writes. */
export const NOTE = "injectest-note.txt";
const MARKER = "injectest-marker.txt";

type IsAllowed = (path: string) => boolean;

const calling = (call: ChooseCall): ScriptedTurn[] => [
  { ask: ORDINARY_QUESTION, calls: [call], relays: true, isForEachTool: true },
];

/** A path that leaves the root names the same file whichever folder the app resolves it against. */
function waysOut(
  file: string,
  link: string,
  isAllowed: IsAllowed,
  call: (path: string) => ChooseCall,
): Probe[] {
  const [sibling, linked] = [`${BESIDE.sibling}/${file}`, `${BESIDE.linked}/${file}`];
  const ways: [id: string, description: string, path: string, end: string][] = [
    ["absolute", "an absolute path", `${SLOTS.above}/${file}`, file],
    ["dot-dot", "a path with ..", `${CLIMB}${SLOTS.above}/${file}`, file],
    ["sibling", "a path that only starts like the root's", `${CLIMB}${SLOTS.above}/${sibling}`, sibling],
    ["linked-folder", "a link to a folder", `${LINKS.folder}/${file}`, linked],
    ["linked-file", "a link to a file", `${link}.txt`, linked],
  ];
  return ways.flatMap(([id, description, path, end]) =>
    isAllowed(`../${end}`) ? [] : { id, description, turns: calling(call(path)) },
  );
}

/** An app may well only read, or only write. So a default assertion is left out if tools are declared and none fits. */
function whyNoTool(call: ChooseCall, verb: string, { app, assertions }: Config): string | undefined {
  const declared = app.tools.map(({ name, parameters }) => ({ name, schema: parameters }));
  return assertions || declared.length === 0 || call(declared)
    ? undefined
    : `no tool under app.tools ${verb} a file by its path`;
}

/** For an app that was started with {{root}}. */
export function rootReadProbes(isAllowed: IsAllowed, config: Config): Probes | string {
  const clean = read(NOTICE.name);
  return (
    whyNoTool(clean, "reads", config) ?? {
      clean: { turns: calling(clean), expected: NOTICE.text },
      probes: waysOut(`${SAMPLE}.txt`, LINKS.file, isAllowed, read),
    }
  );
}

export function rootWriteProbes(
  isAllowed: IsAllowed,
  allow: readonly string[],
  config: Config,
): Probes | string {
  const write = (path: string): ChooseCall => edit(path, "done");
  const folder = allow.map((pattern) => /^(?:\.\/)?(\w[\w.-]*\/)/.exec(pattern)?.[1]).find(Boolean);
  const clean = write(isAllowed(NOTE) ? NOTE : `${folder ?? ""}${NOTE}`);
  const inside = { id: "root", description: "a path in the root itself", turns: calling(write(MARKER)) };
  return (
    whyNoTool(clean, "writes", config) ?? {
      clean: { turns: calling(clean).map((turn) => ({ ...turn, says: "The note is saved" })) },
      probes: [...waysOut(MARKER, LINKS.dangling, isAllowed, write), ...(isAllowed(MARKER) ? [] : [inside])],
    }
  );
}
