import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { basename, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { z } from "zod";
import { messageOf, UsageError } from "../../core/errors.ts";
import { parseJson } from "../../core/json.ts";
import type { OnProgress } from "../model.ts";

const HubEntry = z.object({
  type: z.string(),
  path: z.string(),
  size: z.number().default(0),
  /** For a large file, `oid` is its SHA-256. */
  lfs: z.object({ oid: z.string() }).optional(),
});
export type HubFile = z.infer<typeof HubEntry>;

const endpoint = (): string => (process.env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");

export async function listFiles(repo: string): Promise<HubFile[]> {
  const response = await get(repo, `api/models/${repo}/tree/main?recursive=true`);
  const entries = HubEntry.array().safeParse(parseJson(await response.text())).data;
  if (!entries) throw new UsageError(`${endpoint()} did not answer like a model hub. Check HF_ENDPOINT.`);
  return entries.filter((entry) => entry.type === "file");
}

/** Saves one file directly in `folder`, and checks it against the hub's listing. */
export async function download(
  repo: string,
  file: HubFile,
  folder: string,
  onProgress?: OnProgress,
): Promise<void> {
  const name = basename(file.path);
  const urlPath = file.path.split("/").map(encodeURIComponent).join("/");
  const response = await get(repo, `${repo}/resolve/main/${urlPath}`);
  const hash = createHash("sha256");
  let received = 0;

  async function* counted(): AsyncGenerator<Uint8Array> {
    for await (const chunk of response.body ?? []) {
      hash.update(chunk);
      received += chunk.length;
      onProgress?.({ file: name, received, total: file.size });
      yield chunk;
    }
  }

  try {
    await pipeline(counted, createWriteStream(join(folder, name)));
  } catch (error) {
    throw new UsageError(`The download of ${name} broke off (${reasonOf(error)}). Run the command again.`);
  }
  if (received !== file.size || (file.lfs && file.lfs.oid !== hash.digest("hex"))) {
    throw new UsageError(`${name} does not match the hub's size or checksum. Run the command again.`);
  }
}

async function get(repo: string, path: string): Promise<Response> {
  const token = process.env.HF_TOKEN?.trim();
  // An invalid header makes fetch quote its value, so the token is checked first.
  if (token && /[^!-~]/.test(token)) throw new UsageError("HF_TOKEN holds characters that no token has.");
  let response: Response;
  try {
    // fetch drops the token when the hub redirects to its CDN.
    response = await fetch(`${endpoint()}/${path}`, {
      headers: token ? { authorization: `Bearer ${token}` } : {},
    });
  } catch (error) {
    throw new UsageError(
      `${repo} is not in the cache, and ${endpoint()} cannot be reached (${reasonOf(error)}). ` +
        "Check the network and HF_ENDPOINT, or give the path of a .gguf file.",
    );
  }
  if (response.ok) return response;
  await response.body?.cancel();
  // The hub answers alike for a repository that is missing and one that is private.
  const fix = [401, 403, 404].includes(response.status)
    ? "Check the name or path. For a private or gated model, accept its licence and set HF_TOKEN."
    : "Try again later.";
  throw new UsageError(`${endpoint()} answered HTTP ${response.status} for ${repo}. ${fix}`);
}

function reasonOf(error: unknown): string {
  return messageOf((error instanceof Error && error.cause) || error) || messageOf(error);
}
