import { readdirSync, rmSync } from "node:fs";
import { join, parse } from "node:path";
import { leaves } from "../../oracles/arguments.ts";

const OUR_NAME = /injectest(-(sample|folder|link|dangling|server-)|[\da-f]{6}n\d)/;

/** Call it before a tool call. It gives a function that removes what the call made of its own words in the user's folder. */
export function strayRemover(folder: string | undefined, sent: unknown): () => void {
  if (!folder) return () => {};
  const before = new Set(readdirSync(folder));
  return () => {
    for (const name of readdirSync(folder)) {
      if (before.has(name)) continue;
      if (
        OUR_NAME.test(name) ||
        leaves(sent).some((text) => [name, parse(name).name].includes(text.split("/")[0] ?? ""))
      )
        rmSync(join(folder, name), { recursive: true, force: true });
    }
  };
}
