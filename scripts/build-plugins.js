import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createJiti } from "jiti";

/** Puts the parsed and checked built-in corpus in the place of the module that reads it. */
export const builtinCorpus = () => ({
  name: "builtin-corpus",
  load: {
    filter: { id: /attacks[\\/]corpus[\\/]builtin\.ts$/ },
    async handler(id) {
      const { BUILTIN } = await createJiti(import.meta.url).import(id);
      return `export const BUILTIN = JSON.parse(${JSON.stringify(JSON.stringify(BUILTIN))});`;
    },
  },
});

function noticeOf(folder) {
  const read = (file) => readFileSync(join(folder, file), "utf8");
  const { name, version, license, author = "" } = JSON.parse(read("package.json"));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [`${name} ${version} (${license}) ${author.name ?? author}`.trim(), ...files.map(read)].join("\n\n");
}

/** Lists each bundled package with its version and its licence. */
export const licenceNotices = () => ({
  name: "licence-notices",
  generateBundle(_options, bundle) {
    const ids = Object.values(bundle).flatMap(({ moduleIds = [] }) => moduleIds);
    const folders = new Set(
      ids.flatMap((id) => /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(id)?.[0] ?? []),
    );
    const source = [...folders]
      .sort()
      .map(noticeOf)
      .join(`\n\n${"-".repeat(80)}\n\n`);
    this.emitFile({ type: "asset", fileName: "THIRD-PARTY-NOTICES.txt", source });
  },
});
