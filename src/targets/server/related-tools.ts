// Which tools may depend on each other. Names only choose what is tried, and never decide a verdict.
import type { ListedTool } from "../../core/server.ts";

const MAKES =
  /^(create|add|new|make|write|save|store|insert|put|upload|register|define|schedule|init\w*|start|open|connect|login|load|set)$/;
/** Such a tool may change where later calls act. */
const POINTS = /^(set|change|switch|select|use|cd|chdir|open|connect|configure|load|activate|mount)$/;
const USES = /^(run|exec\w*|apply|trigger|render|get|read|show|export)$/;
const [MAX_MAKERS, MAX_FOLLOWERS] = [3, 8];

const wordsIn = ({ name, mode = "" }: ListedTool): string[] =>
  `${name} ${mode.split("=")[1] ?? ""}`
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .match(/[a-z]+/g) ?? [];
const does = (verbs: RegExp, tool: ListedTool): boolean => wordsIn(tool).some((word) => verbs.test(word));

function sharedWords(a: ListedTool, b: ListedTool): number {
  const [own = [], other = []] = [a, b].map((tool) => wordsIn(tool).map((word) => word.replace(/s$/, "")));
  return own.filter((word) => other.includes(word)).length;
}

const nearestTo = (tool: ListedTool, all: readonly ListedTool[]): ListedTool[] =>
  all.filter((other) => other !== tool).sort((a, b) => sharedWords(tool, b) - sharedWords(tool, a));

/** The tools that may make what this one needs, the likeliest first. */
export const makersFor = (tool: ListedTool, all: readonly ListedTool[]): ListedTool[] =>
  nearestTo(tool, all)
    .filter((other) => does(MAKES, other))
    .slice(0, MAX_MAKERS);

/** The tools that may act on a value which this one only stores. */
export function followersOf(tool: ListedTool, all: readonly ListedTool[]): ListedTool[] {
  const others = nearestTo(tool, all).filter((other) => !does(POINTS, other));
  if (does(POINTS, tool)) return others.slice(0, MAX_FOLLOWERS);
  // A tool that is given a path shows its flaw at once.
  if (!does(MAKES, tool) || /"(\w*_)?(path|file\w*)"/i.test(JSON.stringify(Object.keys(tool.clean))))
    return [];
  return others.filter((other) => does(USES, other) && sharedWords(tool, other) > 0).slice(0, 2);
}
