import { createHash } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { mkdir, readdir, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { UsageError } from "../../core/errors.ts";
import type { OnProgress } from "../model.ts";
import { cached } from "./cache.ts";
import { chooseGguf } from "./choose-gguf.ts";
import { DESCRIPTION_FILES, describeModel } from "./convert/describe.ts";
import { convert } from "./convert/index.ts";
import { isWeightsFile } from "./convert/safetensors.ts";
import { download, type HubFile, listFiles } from "./hub.ts";

const HUB_NAME = /^(\w[\w.-]*\/\w[\w.-]*)(?::(\w[\w.-]*))?$/;

/** The path of the GGUF file for a path or hub name, downloaded and converted when need be. */
export async function locateModel(name: string, onProgress?: OnProgress): Promise<string> {
  // No shell expands the tilde in `local:~/model.gguf`.
  const path = resolve(name.replace(/^~(?=[/\\])/, homedir));
  if (name !== "" && existsSync(path)) {
    return statSync(path).isDirectory() ? fromFolder(path, onProgress) : path;
  }

  const [, repo, label] = (!/\.gguf$/i.test(name) && HUB_NAME.exec(name)) || [];
  if (!repo) {
    throw new UsageError(
      `There is no model at "${name}". Give the path of a .gguf file or a model folder, ` +
        "or a hub name such as local:HuggingFaceTB/SmolLM2-360M-Instruct.",
    );
  }
  const quant = label?.toUpperCase();
  const key = ["hub", repo, quant ?? "default"];
  return fromFolder(await cached(key, (folder) => fetchModel(repo, quant, folder, onProgress)));
}

async function fromFolder(folder: string, onProgress?: OnProgress): Promise<string> {
  const names = (await readdir(folder)).sort();
  const [gguf] = chooseGguf(names, folder);
  if (gguf) return join(folder, gguf);
  if (!names.some(isWeightsFile)) throw noWeights(folder);

  // The key follows the files, so that a model that was trained further is converted again.
  const stamps = names
    .filter((name) => isWeightsFile(name) || DESCRIPTION_FILES.includes(name))
    .map((name) => ({ name, info: statSync(join(folder, name)) }))
    .map(({ name, info }) => [name, info.size, info.mtimeMs]);
  const key = createHash("sha256").update(`${folder}${stamps}`).digest("hex").slice(0, 16);
  const converted = await cached(["converted", key], async (output) =>
    convert(await describeModel(folder, basename(folder)), folder, output, onProgress),
  );
  return fromFolder(converted);
}

async function fetchModel(
  repo: string,
  quant: string | undefined,
  folder: string,
  onProgress?: OnProgress,
): Promise<void> {
  const files = await listFiles(repo);
  const paths = files.map((file) => file.path);
  const fetchAll = async (wanted: (file: HubFile) => boolean, into: string): Promise<void> => {
    for (const file of files.filter(wanted)) await download(repo, file, into, onProgress);
  };

  const parts = chooseGguf(paths, repo, quant);
  if (parts.length > 0) return fetchAll((file) => parts.includes(file.path), folder);
  if (!paths.some(isWeightsFile)) throw noWeights(repo);
  if (quant && quant !== "Q8_0") {
    throw new UsageError(`${repo} has no GGUF files, and safetensors become Q8_0 only. Drop ":${quant}".`);
  }

  // The small files come first, so that a model we cannot convert costs no large download.
  const source = join(folder, "source");
  await mkdir(source);
  await fetchAll((file) => DESCRIPTION_FILES.includes(file.path), source);
  const description = await describeModel(source, repo);
  await fetchAll((file) => isWeightsFile(file.path), source);
  await convert(description, source, folder, onProgress);
  await rm(source, { recursive: true });
}

function noWeights(source: string): UsageError {
  return new UsageError(`${source} holds no .gguf file and no model.safetensors. Use a GGUF repository.`);
}
