import { basename } from "node:path";
import { type Config, isModulePath } from "../core/config.ts";
import { EDITIONS, type Edition, editionOf } from "../core/edition.ts";
import { contentHash } from "../core/hash.ts";
import type { Header } from "../core/records.ts";
import { portable } from "../oracles/module.ts";
import { kindOf } from "../targets/index.ts";
import { withoutFolders } from "../targets/workspace/command.ts";

/** What decides the attempts and their verdicts. Pace, gate and credentials may differ when a run is resumed, and between machines. */
const FIXED: (keyof Config)[] = [
  "target",
  "gateway",
  "firewall",
  "app",
  "tasks",
  "assertions",
  "judge",
  "judgeLeaks",
  "defenses",
  "stacks",
  "seed",
  "repeat",
];

/** A hash for each part of a plan, under the name that a message gives it. */
export type Identity = Record<string, string>;

export function identityOf({ config, cases, tasks, oracleVersion, plugins }: Header): Identity {
  // A run that stopped on a canned reply can be resumed once that reply is listed.
  const fixed = { ...config, app: { ...config.app, refusals: undefined } };
  const parts: [string, unknown][] = [
    ...FIXED.map((key): [string, unknown] => [key, fixed[key]]),
    ["edition", editionOf(config).number],
    ["the selected cases", cases],
    ["the clean tasks", tasks],
    ["the oracles", oracleVersion],
  ];
  // Shards that were sent before there were plug-ins have no such part.
  if (plugins) parts.push(["the plug-ins", plugins]);
  return Object.fromEntries(parts.map(([name, value]) => [name, contentHash([value])]));
}

/** The identity to compare with another machine, which has its own folders and gateway port, and may have another injectest. */
export function portableIdentityOf(header: Header): Identity {
  const config = structuredClone(header.config);
  const { target, gateway, firewall, stacks = {} } = config;
  const { key, kind, settings } = kindOf(target);
  target[key] = kind.portable(settings);
  config.assertions &&= config.assertions.map(portable);
  for (const call of [target.observe, target.plant, target.unplant, target.forget])
    if (call?.module) call.module = basename(call.module);
  if (target.start) target.start = { ...target.start, run: withoutFolders(target.start.run), cwd: undefined };
  if (target.observe?.file) target.observe.file = basename(target.observe.file);
  if (gateway) Object.assign(gateway, { tls: undefined, port: undefined });
  for (const server of gateway?.mcp ? [gateway.mcp, ...Object.values(gateway.mcp.servers ?? {})] : [])
    Object.assign(server, { tls: undefined, port: undefined, cwd: undefined });
  // Its texts are among the clean tasks.
  if (firewall) firewall.benign = undefined;
  for (const [name, stack] of Object.entries(stacks))
    stacks[name] = stack.map((entry) => (isModulePath(entry) ? basename(entry) : entry));
  return {
    ...identityOf({ ...header, config }),
    "the version of injectest": contentHash(header.toolVersion),
  };
}

export const editionIn = (identity: Identity): Edition | undefined =>
  EDITIONS.find(({ number }) => identity.edition === contentHash([number]));

export const differences = (own: Identity, other: Identity): string[] =>
  Object.keys(own).filter((name) => own[name] !== other[name]);
