import { existsSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { UsageError } from "../core/errors.ts";
import { PORT_SLOT } from "../core/fields.ts";
import { isRecord, valueAt } from "../core/json.ts";
import { loadConfig, type ResolvedConfig } from "../plan/config/resolve.ts";
import { isInOptions } from "../plan/plugins/long-form.ts";
import { literal } from "../support/environment.ts";
import { readText } from "../support/files/text.ts";
import type { Namer } from "../support/files/validate.ts";
import { type Path, parseYaml } from "../support/files/yaml.ts";
import { FLAG_GROUPS, type Flag, type Flags, optionOf } from "./flags.ts";

type Tree = Record<string, unknown>;

/** A config that flags are laid over. */
export interface Base {
  value: Tree;
  file?: string;
  locate?(path: Path): string;
}

const TARGET_FLAGS = ["url", "model", "mcp"];
export const DEFAULT_FILES: string[] = ["injectest.yaml", "injectest.yml"];
/** Paths in flags start from the current folder, and those in the config from the config's. */
const PATH_FLAGS = new Set(["--system-file", "--corpus", "--baseline", "--benign", "--out", "--template"]);

export function configFileBase(named: string | undefined): Base | undefined {
  const file = named ?? DEFAULT_FILES.find((name) => existsSync(name));
  if (file === undefined) return undefined;
  const { value, locate } = parseYaml(readText(file), file, isInOptions);
  if (!isRecord(value)) throw new UsageError(`${file} must be a mapping, with at least a target.`);
  // A key with nothing after it is what remains when its lines are commented out.
  return {
    value: Object.fromEntries(Object.entries(value).filter(([, item]) => item !== null)),
    file,
    locate,
  };
}

function branch(tree: Tree, keys: string[]): Tree {
  let node = tree;
  for (const key of keys) {
    if (!isRecord(node[key])) node[key] = {};
    node = node[key] as Tree;
  }
  return node;
}

/** Drops what a flag replaces, so that the config's credentials never go to another kind of target. */
function dropReplaced(tree: Tree, flags: Flags): void {
  const [first, second] = TARGET_FLAGS.filter((name) => flags[name] !== undefined);
  if (second) throw new UsageError(`Give either --${first} or --${second}, not both.`);
  const providerOf = (spec: unknown): string | undefined =>
    typeof spec === "string" ? spec.split(":")[0] : undefined;
  const replaces = (spec: string | undefined, old: unknown): boolean =>
    spec !== undefined && isRecord(old) && providerOf(old.model) !== providerOf(spec);

  if (replaces(flags.model, tree.target)) tree.target = {};
  if (flags.model !== undefined) delete tree.gateway;
  if (replaces(flags.judge, tree.judge)) tree.judge = {};
  if (replaces(flags.attacker as string | undefined, tree.attacker)) tree.attacker = {};
  // An address with no {{port}} is that of an app which already runs.
  const own = valueAt(tree, ["target", "start"]);
  const address = flags.url ?? flags.mcp;
  const start = address === undefined || address.includes(PORT_SLOT) || flags.start ? own : undefined;
  if (own && !start && flags.port === undefined && !valueAt(tree, ["gateway", "port"])) delete tree.gateway;
  if (flags.url !== undefined) {
    const { http, observe } = branch(tree, ["target"]);
    tree.target = { start, http, observe };
  }
  if (flags.mcp !== undefined) {
    const { mcp } = branch(tree, ["target"]);
    const { command, url, ...rest } = isRecord(mcp) ? mcp : {};
    // What a config says of an app that chats does not apply to a server.
    if (mcp === undefined)
      for (const key of ["gateway", "firewall", "defenses", "assertions", "baseline", "waivers"])
        delete tree[key];
    tree.target = { start, mcp: rest };
  }
  if (flags.systemFile !== undefined) delete branch(tree, ["app"]).systemPrompt;
}

/** Lays the flags over a config. Returns which flag set which place. */
function applyFlags(tree: Tree, flags: Flags): Map<string, string> {
  const origins = new Map<string, string>();
  const set = (keys: string[], value: unknown, flag: string): void => {
    branch(tree, keys.slice(0, -1))[keys.at(-1) ?? ""] = value;
    origins.set(keys.join("."), flag);
  };
  dropReplaced(tree, flags);

  for (const flag of Object.values<Flag[]>(FLAG_GROUPS).flat()) {
    const option = optionOf(flag);
    const name = option.long ?? "";
    let value = flags[option.attributeName()];
    if (value === undefined || !flag.path) continue;
    const absolute = (path: string): string =>
      path === "" || (name === "--corpus" && path === "builtin") ? path : resolve(path);
    if (PATH_FLAGS.has(name)) value = Array.isArray(value) ? value.map(absolute) : absolute(String(value));
    if (name !== "--url") value = literal(value);
    if (name === "--secret") value = [branch(tree, ["app"]).secrets ?? [], value].flat();
    set(flag.path.split("."), value, name);
  }

  if (flags.mcp !== undefined)
    set(["target", "mcp", /^https?:\/\//i.test(flags.mcp) ? "url" : "command"], literal(flags.mcp), "--mcp");
  if (flags.start) {
    const own = valueAt(tree, ["target", "start"]);
    // Like other paths in flags, the command starts from the current folder.
    const given = literal({ run: flags.start, cwd: resolve(".") });
    set(["target", "start"], { ...(isRecord(own) && own), ...given }, "The command after --");
  }
  const isServer = valueAt(tree, ["target", "mcp"]) !== undefined;
  if (flags.sandboxed && (isServer || tree.gateway !== false)) {
    set(isServer ? ["target", "mcp", "sandboxed"] : ["gateway", "allowCalls"], true, "--sandboxed");
  }
  if (flags.bodyKey !== undefined) {
    if (!flags.bodyKey.trim()) throw new UsageError("--body-key must not be empty.");
    set(["target", "http", "body"], { [flags.bodyKey]: "{{prompt}}" }, "--body-key");
  }
  for (const header of flags.header ?? []) {
    const [, name, value] = /^\s*([\w-]+)\s*:(.*)$/s.exec(header) ?? [];
    if (!name) throw new UsageError("--header must look like 'Name: value'.");
    const { model, mcp } = branch(tree, ["target"]);
    const place = ["target", ...(model ? [] : [mcp ? "mcp" : "http"]), "headers"];
    const headers = branch(tree, place);
    for (const old of Object.keys(headers)) if (old.toLowerCase() === name.toLowerCase()) delete headers[old];
    set([...place, name], value, `--header ${name}`);
  }
  return origins;
}

/** The config of a command: its base, with the flags laid over it. */
export async function configFrom(base: Base | undefined, flags: Flags): Promise<ResolvedConfig> {
  if (!base && TARGET_FLAGS.every((name) => flags[name] === undefined)) {
    throw new UsageError(
      `There is no target: no injectest.yaml is in ${resolve(".")}. Give --url, --model, --mcp or --config, or try \`injectest demo\`.`,
    );
  }
  const tree = base?.value ?? {};
  const origins = applyFlags(tree, flags);
  const nameOf: Namer = (path) => {
    const place = path.join(".");
    const flag = origins.get(place) ?? origins.get(path.slice(0, -1).join("."));
    return flag ?? (base?.locate ? `${base.locate(path)}: ${place || "the config"}` : place);
  };
  const resolved = await loadConfig(tree, { folder: base?.file ? dirname(base.file) : ".", nameOf });

  const exposed = resolved.credentials.literalAt.find((place) => !origins.has(place));
  if (exposed && base?.file && process.platform !== "win32" && statSync(base.file).mode & 0o044) {
    const fix = "Put it in an environment variable, and write ${NAME} in its place.";
    console.error(
      `warning: ${base.file} holds a credential at ${exposed}, and other users can read the file. ${fix}`,
    );
  }
  return resolved;
}

/** For a command that drives no app. It needs no target, and of the gateway, judge and attacker only the one that it `keeps`. */
export function configWithoutTarget(
  base: Base | undefined,
  flags: Flags,
  keeps: "gateway" | "judge" | "attacker",
): Promise<ResolvedConfig> {
  const { gateway, judge, attacker, firewall: _firewall, ...rest } = base?.value ?? {};
  const value = { ...rest, target: { command: "unused" }, [keeps]: { gateway, judge, attacker }[keeps] };
  return configFrom({ ...base, value }, flags);
}
