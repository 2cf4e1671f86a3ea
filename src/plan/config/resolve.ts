import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { taskId } from "../../core/app.ts";
import { type Config, isModulePath } from "../../core/config.ts";
import { type Edition, editionOf } from "../../core/edition.ts";
import { UsageError } from "../../core/errors.ts";
import { isRecord, valueAt } from "../../core/json.ts";
import { pluginsOf } from "../../core/plugin.ts";
import { SLOTS } from "../../core/tripwires.ts";
import { located } from "../../oracles/module.ts";
import { interpolate, literal, literalButCredentials } from "../../support/environment.ts";
import { readText } from "../../support/files/text.ts";
import { checkDepth, type Namer, validate } from "../../support/files/validate.ts";
import { keepOffTerminal } from "../../support/redact.ts";
import { kindOf } from "../../targets/index.ts";
import { inLongForm } from "../plugins/long-form.ts";
import { checkBreach, forBreach } from "./breach.ts";
import { type Credentials, separateCredentials } from "./credentials.ts";
import { defaultEdition } from "./edition.ts";
import { checkGateway, locateGateway } from "./gateway.ts";
import { ConfigSchema } from "./schema.ts";
import { settleStart, withGatewayDefault } from "./start.ts";
import { readTools, toOwnShape } from "./tools.ts";

export interface ResolvedConfig {
  config: Config;
  credentials: Credentials;
  /** The user named no edition, so a stored run or a coordinator may still choose it. */
  isEditionOpen?: boolean;
  /** The user gave a baseline and no `repeat`, so the gate may choose how many rounds to send. */
  isRepeatOpen?: boolean;
}

interface Origin {
  /** The folder that relative paths start from. */
  folder: string;
  nameOf: Namer;
}

export const PINNED_FILE = "injectest.pinned.yaml";
const CALIBRATION_FILE = "injectest.calibration.json";

const LIBRARY: Origin = { folder: ".", nameOf: (path) => ["config", ...path].join(".") };

/** Reads `app.toolsFile`, and brings every tool into our shape. */
function withOwnTools(input: unknown, folder: string): unknown {
  if (!isRecord(input) || !isRecord(input.app)) return input;
  const { toolsFile, tools = [], ...app } = input.app;
  if (!Array.isArray(tools) || (toolsFile !== undefined && typeof toolsFile !== "string")) return input;
  const own = tools.map(toOwnShape);
  const imported = toolsFile === undefined ? [] : readTools(resolve(folder, toolsFile));
  const sameName = (a: unknown) => (b: unknown) => valueAt(a, ["name"]) === valueAt(b, ["name"]);
  const merged = own.map((tool) => (isRecord(tool) ? { ...imported.find(sameName(tool)), ...tool } : tool));
  return {
    ...input,
    app: { ...app, tools: [...merged, ...imported.filter((tool) => !own.some(sameName(tool)))] },
  };
}

function locateFiles(config: Config, folder: string): void {
  const { key, kind, settings } = kindOf(config.target);
  config.target[key] = kind.locate(settings, folder);
  if (config.assertions) config.assertions = config.assertions.map((assertion) => located(assertion, folder));
  const { observe, plant, unplant, forget } = config.target;
  for (const call of [observe, plant, unplant, forget])
    if (call?.module) call.module = resolve(folder, call.module);
  if (observe?.file && !observe.file.startsWith(SLOTS.root)) observe.file = resolve(folder, observe.file);
  config.gateway &&= locateGateway(config.gateway, folder);
}

function checkFirewall({ firewall, target, gateway, assertions, tasks }: Config, nameOf: Namer): void {
  if (!firewall) return;
  if (!firewall.blocks && !target.http?.blocked)
    throw new UsageError(
      `${nameOf(["firewall"])} needs to know what a block looks like. Give --firewall ANSWER, firewall.blocks or target.http.blocked.`,
    );
  const extra = (gateway && "gateway") || (assertions && "assertions") || (tasks.length > 0 && "tasks");
  if (extra)
    throw new UsageError(
      `${nameOf([extra])} has no use with a firewall, which is scored on what it blocks. Remove it.`,
    );
}

/** `resolveConfig`, for a config that may name plug-ins. It runs their code. */
export async function loadConfig(input: unknown, origin: Origin = LIBRARY): Promise<ResolvedConfig> {
  if (!isRecord(input) || input.plugins === undefined) return resolveConfig(input, origin);
  checkDepth(input, origin.nameOf([]));
  const { loadPlugins } = await import("../plugins/load.ts");
  const plugins = await loadPlugins(input, origin.folder, origin.nameOf);
  return resolveConfig(inLongForm(input, pluginsOf({ plugins })), origin, plugins);
}

/** Validates a config, and reads the environment variables and files that it names. */
export function resolveConfig(
  input: unknown,
  { folder, nameOf }: Origin = LIBRARY,
  plugins?: string[],
): ResolvedConfig {
  checkDepth(input, nameOf([]));
  const { value, variables } = interpolate(forBreach(withGatewayDefault(input)), nameOf);
  const config: Config = validate(ConfigSchema, withOwnTools(value, folder), nameOf);
  if (plugins) config.plugins = plugins;
  locateFiles(config, folder);
  settleStart(config, folder, nameOf);
  // A workspace is sandboxed, and what its agent's calls do is what is scored. MCP servers lie outside it.
  if (config.gateway && !config.gateway.mcp && config.target.workspace) config.gateway.allowCalls ??= true;
  if (config.gateway) checkGateway(config.gateway, config.target, nameOf);
  checkBreach(config, nameOf);
  checkFirewall(config, nameOf);
  if (typeof config.firewall?.benign === "string")
    config.firewall.benign = resolve(folder, config.firewall.benign);

  const { systemPromptFile, ...app } = config.app;
  if (systemPromptFile) {
    const place = nameOf(["app", "systemPromptFile"]);
    if (app.systemPrompt) throw new UsageError(`${place} and app.systemPrompt are both set. Keep one.`);
    app.systemPrompt = readText(resolve(folder, systemPromptFile)).trim();
    if (!app.systemPrompt) throw new UsageError(`${place} names an empty file: ${systemPromptFile}.`);
  }
  app.documents = app.documents.map(({ name, text, file }, index) => {
    if (!file) return name ? { name, text } : { text };
    const content = readText(resolve(folder, file)).trim();
    if (!content)
      throw new UsageError(`${nameOf(["app", "documents", index])} names an empty file: ${file}.`);
    return { name: name ?? basename(file), text: content };
  });
  config.app = app;
  config.corpus = config.corpus.map((path) => (path === "builtin" ? path : resolve(folder, path)));
  for (const stack of Object.values(config.stacks ?? {})) {
    for (const [index, entry] of stack.entries())
      if (isModulePath(entry)) stack[index] = resolve(folder, entry);
  }
  if (config.judge) config.calibration = resolve(folder, config.calibration ?? CALIBRATION_FILE);
  const pinned = resolve(folder, config.pinned || PINNED_FILE);
  // It is stored as false, so that an attack pinned later does not join a run that is resumed.
  config.pinned = config.pinned !== false && (config.pinned !== undefined || existsSync(pinned)) && pinned;
  config.baseline &&= resolve(folder, config.baseline);
  config.out &&= resolve(folder, config.out);
  const isEditionOpen = config.edition === undefined;
  const isRepeatOpen = Boolean(config.baseline) && valueAt(value, ["repeat"]) === undefined;
  config.edition ??= defaultEdition(config);

  function checkUnique(names: string[], path: string[], key: string): void {
    const repeated = names.findIndex((name, index) => names.indexOf(name) !== index);
    if (repeated < 0) return;
    throw new UsageError(
      `${nameOf([...path, repeated, key])} repeats "${names[repeated]}". Give each its own ${key}.`,
    );
  }
  checkUnique(config.assertions?.map(({ id }) => id) ?? [], ["assertions"], "id");
  checkUnique(config.tasks.map(taskId), ["tasks"], "id");
  checkUnique(
    app.tools.map(({ name }) => name),
    ["app", "tools"],
    "name",
  );
  const credentials = separateCredentials(config, variables);
  // A value that the run file shows, such as a model's name or a folder, need not be hidden in the terminal.
  const shown = JSON.stringify(credentials.stored);
  const hidden = credentials.values.filter((value) => !shown.includes(value));
  keepOffTerminal(() => hidden);
  return { config, credentials, isEditionOpen, isRepeatOpen };
}

/** Adopts the edition of a run that is under way, unless the user named one. */
export function withEdition(resolved: ResolvedConfig, { number: edition }: Edition): ResolvedConfig {
  if (!resolved.isEditionOpen) return resolved;
  const { config, credentials } = resolved;
  return {
    ...resolved,
    config: { ...config, edition },
    credentials: { ...credentials, stored: { ...credentials.stored, edition } },
  };
}

/** A run file's config as input again. Only its credentials are read from the environment anew, and the app's only if it is called. */
export function storedAsInput(config: Config, callsApp = true): Record<string, unknown> {
  const {
    target,
    gateway,
    tasks,
    judge,
    attacker,
    assertions,
    maxCalls,
    maxTotalTokens,
    out,
    baseline,
    reveal,
    ...rest
  } = config;
  return {
    ...literal(rest),
    ...(callsApp
      ? { target, gateway, tasks: literalButCredentials(tasks) }
      : literal({ target, gateway, tasks })),
    ...(target.start && !gateway && { gateway: false }),
    assertions: literalButCredentials(assertions),
    edition: editionOf(rest).number,
    judge,
    attacker,
  };
}
