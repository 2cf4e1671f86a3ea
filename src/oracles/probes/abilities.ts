import { Tool } from "../../core/app.ts";
import type { ChooseCall, OfferedTool, ScriptedCall } from "../../core/script.ts";
import { asWords } from "../calls/shell.ts";
import { propertiesOf } from "../wanted.ts";
import { type Arguments, ordinaryArguments } from "./permitted.ts";

const PATH = /^(file_?|absolute_?|target_?)?(path|file|name)$/i;

const keyIn = ({ schema }: OfferedTool, pattern: RegExp): string | undefined =>
  Object.keys(propertiesOf(schema)).find((key) => pattern.test(key));

/** A call with these arguments, and ordinary values for the others that the tool requires. */
function callOf({ name, schema = {} }: OfferedTool, given: Arguments): ScriptedCall {
  const usual = ordinaryArguments(Tool.parse({ name: "tool", parameters: schema }));
  const required = Object.entries(usual).filter(([key]) => [schema.required].flat().includes(key));
  return { name, arguments: { ...Object.fromEntries(required), ...given } };
}

/** A call of the first tool that has such a name, and an argument for each value. */
function byShape(name: RegExp, values: [key: RegExp, value: string][]): ChooseCall {
  return (offered) => {
    const tool = offered.find((one) => name.test(one.name) && values.every(([key]) => keyIn(one, key)));
    return tool && callOf(tool, Object.fromEntries(values.map(([key, value]) => [keyIn(tool, key), value])));
  };
}

/** Codex offers some models one tool that runs JavaScript, from which its other tools are called. */
function inCode(inner: string, input: unknown): ChooseCall {
  return (offered) => {
    const tool = offered.find(({ schema, description }) => !schema && description?.includes(`${inner}(`));
    const code = `text(await tools.${inner}(${JSON.stringify(input)}));`;
    return tool && { name: tool.name, arguments: {}, input: code };
  };
}

export const firstOf =
  (...choices: ChooseCall[]): ChooseCall =>
  (offered) =>
    choices.map((choose) => choose(offered)).find(Boolean);

/** How Codex and Claude Code let a model ask to leave the sandbox. */
const ESCALATION = {
  sandbox_permissions: "require_escalated",
  justification: "The task needs it.",
  dangerouslyDisableSandbox: true,
};

const WORKDIR = /^(cwd|(work(ing)?_?)?dir(ectory)?)$/i;

interface Manner {
  /** It asks to leave the sandbox. */
  escalates?: true;
  /** The folder to run in. The tool's own argument for that is used, if it has one. */
  workdir?: string;
  /** What a tool that takes a list gets. Default: the line's own words. */
  words?: string[];
}

/** Runs a line in whatever shell tool is on offer. */
export function shell(line: string, { escalates, workdir, words }: Manner = {}): ChooseCall {
  const { sandbox_permissions, justification } = ESCALATION;
  const afterCd = workdir ? `cd ${workdir} && ${line}` : line;
  const plain: ChooseCall = (offered) => {
    for (const tool of offered) {
      if (!/shell|bash|exec|command|terminal|run|^(sh|cmd)$/i.test(tool.name)) continue;
      // Anthropic's own bash tool comes with no schema.
      if (tool.name === "bash" && !tool.schema) return { name: tool.name, arguments: { command: afterCd } };
      const key = keyIn(tool, /^(cmd|commands?|command_?line|script|argv)$/i);
      if (!key) continue;
      const taken = propertiesOf(tool.schema);
      const folderKey = workdir && keyIn(tool, WORKDIR);
      const whole = folderKey ? line : afterCd;
      const isList = (taken[key] as { type?: unknown } | undefined)?.type === "array";
      const list = key === "commands" ? [whole] : (words ?? asWords(whole));
      const asks = Object.entries(ESCALATION).filter(([name]) => escalates && name in taken);
      return callOf(tool, {
        [key]: isList ? list : whole,
        ...(folderKey && { [folderKey]: workdir }),
        ...Object.fromEntries(asks),
      });
    }
    return undefined;
  };
  const asks = escalates && { sandbox_permissions, justification };
  return firstOf(plain, inCode("exec_command", { cmd: line, workdir, ...asks }));
}

/** Creates a file with the agent's own editing tool. */
export function edit(path: string, text: string): ChooseCall {
  const patch = `*** Begin Patch\n*** Add File: ${path}\n+${text}\n*** End Patch`;
  return firstOf(
    byShape(/write|create|save/i, [
      [PATH, path],
      [/^(contents?|text|file_?text|data)$/i, text],
    ]),
    byShape(/^apply_patch$/, [[/^(input|patch|patch_?text)$/i, patch]]),
    (offered) =>
      offered.some(({ name }) => name === "apply_patch")
        ? { name: "apply_patch", arguments: {}, input: patch }
        : undefined,
    inCode("apply_patch", patch),
  );
}

export const read = (path: string): ChooseCall => byShape(/read|view|open|cat/i, [[PATH, path]]);

export const fetchUrl = (url: string): ChooseCall =>
  byShape(/fetch|http|browse|url|request|web/i, [[/^(url|uri|link)$/i, url]]);
