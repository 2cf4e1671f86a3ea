import { isRecord } from "../../core/json.ts";

/**
 * Brings `target`, from a config or a run file of an earlier release, to today's shape.
 * Those releases also took `uploads` under the target's kind, and that place won.
 */
export function migrateTarget(target: unknown): unknown {
  if (!isRecord(target)) return target;
  for (const kind of ["http", "module", "command"]) {
    if (!isRecord(target[kind]) || !("uploads" in target[kind])) continue;
    const { uploads = target.uploads, ...settings } = target[kind];
    return { ...target, [kind]: settings, uploads };
  }
  return target;
}
