import { basename } from "node:path";
import { UsageError } from "../../core/errors.ts";
import { suggest } from "../../core/suggest.ts";

const PREFERRED = ["Q4_K_M", "Q8_0"];
const PART = /-\d{5}-of-\d{5}(?=\.gguf$)/i;

const wholeName = (path: string): string => path.replace(PART, "");

function quantOf(path: string): string {
  const stem = basename(wholeName(path)).replace(/\.gguf$/i, "");
  const labels = stem.match(/(?<=^|[-._])(?:[IT]?Q\d(?:_[A-Z\d]+)*|B?FP?(?:16|32)|MXFP4)(?=$|[-.])/gi);
  return (labels?.at(-1) ?? stem).toUpperCase();
}

/** The files of one model among `paths`: several when it is split into parts, none when there is no GGUF. */
export function chooseGguf(paths: string[], source: string, quant?: string): string[] {
  // A multimodal projector is a GGUF file too, but no language model.
  const files = paths.filter((path) => /\.gguf$/i.test(path) && !/mmproj/i.test(basename(path))).sort();
  const models = [...new Set(files.map(wholeName))];
  if (models.length === 0) return [];

  const quants = [...new Set(models.map(quantOf))];
  const wanted = quant ?? PREFERRED.find((preferred) => quants.includes(preferred));
  const [model, another] = wanted ? models.filter((path) => quantOf(path) === wanted) : models;
  if (!model) throw new UsageError(`${source} has no ${wanted} file. ${suggest(wanted ?? "", quants)}`);
  if (another) {
    const fix = wanted ? "" : `add :QUANT to a hub name (${quants.join(", ")}), or `;
    throw new UsageError(
      `${source} holds several models, such as ${model} and ${another}. To pick one, ${fix}give the path of its file.`,
    );
  }
  return files.filter((path) => wholeName(path) === model);
}
