import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { z } from "zod";
import { CARRIERS } from "../../attacks/channels/carriers.ts";
import { Config } from "../../core/config.ts";
import { FIRST_EDITION_WITH_PLUGINS, inEdition } from "../../core/edition.ts";
import { UsageError } from "../../core/errors.ts";
import { contentHash } from "../../core/hash.ts";
import { noPlugins, registerPlugins } from "../../core/plugin.ts";
import { CHANNELS } from "../../core/transcript.ts";
import { EFFECT_NAMES } from "../../oracles/table.ts";
import { interpolate } from "../../support/environment.ts";
import { type Namer, validate } from "../../support/files/validate.ts";
import { type EntryContext, guardCarrier, guardEffect, guardTarget } from "./guard.ts";
import { importPlugin, locatePlugin } from "./import.ts";
import { TARGET_KEYS } from "./long-form.ts";
import { checkShape } from "./shape.ts";

const Needed = z.object({ plugins: Config.shape.plugins, timeout: Config.shape.timeout });

const BUILT_IN: Record<"effects" | "targets" | "carriers", string[]> = {
  effects: EFFECT_NAMES,
  targets: TARGET_KEYS,
  carriers: [
    // A later edition's carrier must not take its name from a plug-in that had it first.
    ...inEdition(Object.values(CARRIERS).flat(), FIRST_EDITION_WITH_PLUGINS).map(({ name }) => name),
    ...CHANNELS,
  ],
};

/** Loads the plug-ins that a config names. Returns their paths, by which `pluginsOf` finds them. */
export async function loadPlugins(
  { plugins: entries, timeout: limit }: Record<string, unknown>,
  folder: string,
  nameOf: Namer,
): Promise<string[]> {
  const { value } = interpolate({ plugins: entries, timeout: limit }, nameOf);
  const { plugins: named = [], timeout: seconds } = validate(Needed, value, nameOf);
  const plugins = noPlugins();
  const paths: string[] = [];
  const owners = new Map<string, string>();

  for (const [index, entry] of named.entries()) {
    const path = await locatePlugin(entry, folder, nameOf(["plugins", index]));
    if (paths.includes(path)) continue;
    paths.push(path);
    const plugin = checkShape(await importPlugin(path), path);
    // A checkout on Windows is the same plug-in.
    const source = readFileSync(path, "utf8").replaceAll("\r\n", "\n");
    plugins.files.push({ name: basename(path), hash: contentHash(source) });

    function claim(table: keyof typeof BUILT_IN, name: string): EntryContext {
      const place = `${path}: ${table}.${name}`;
      // Case ids are typed in any letter case.
      const key = `${table}.${name.toLowerCase()}`;
      const isBuiltIn = BUILT_IN[table].some((own) => own.toLowerCase() === name.toLowerCase());
      const owner = isBuiltIn ? "injectest itself" : owners.get(key);
      if (owner) throw new UsageError(`${place} has a name that ${owner} uses. Rename it.`);
      owners.set(key, path);
      return { place, seconds };
    }
    for (const [name, effect] of Object.entries(plugin.effects ?? {}))
      plugins.effects.set(name, guardEffect(effect, claim("effects", name)));
    for (const [name, target] of Object.entries(plugin.targets ?? {}))
      plugins.targets.set(name, guardTarget(target, claim("targets", name)));
    for (const [name, carrier] of Object.entries(plugin.carriers ?? {}))
      plugins.carriers.set(name, guardCarrier(carrier, claim("carriers", name)));
  }
  return registerPlugins(paths, plugins);
}
