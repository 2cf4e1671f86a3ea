import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { UsageError } from "../../src/core/errors.ts";
import { loadLocalModel } from "../../src/models/local/index.ts";
import { locateModel } from "../../src/models/local/locate.ts";
import { respond, serve } from "../helpers/server.ts";

let folder: string;

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "injectest-local-"));
  vi.stubEnv("INJECTEST_CACHE", join(folder, "cache"));
  vi.stubEnv("HF_TOKEN", "");
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(folder, { recursive: true });
});

/** A hub with the one repository acme/tiny. `send` may replace the way that a file is sent. */
async function hub(files: Record<string, string>, send = (response, text: string) => response.end(text)) {
  const server = await serve(({ url }, response) => {
    if (url.startsWith("/api/models/acme/tiny/tree/main")) {
      return Object.entries(files).map(([path, text]) => ({
        type: "file",
        path,
        size: text.length,
        lfs: { oid: createHash("sha256").update(text).digest("hex") },
      }));
    }
    const text = files[url.replace("/acme/tiny/resolve/main/", "")];
    if (text === undefined) respond(response, 401, { error: "Invalid username or password." });
    else send(response, text);
  });
  vi.stubEnv("HF_ENDPOINT", server.url);
  return server;
}

const QUANTS = { "t-F16.gguf": "f16", "t.Q8_0.gguf": "q8", "t-q4_k_m.gguf": "q4", "mmproj-Q4_K_M.gguf": "x" };
const contentOf = async (name: string) => readFileSync(await locateModel(name), "utf8");

test("a missing runtime is named with its install command, before any download", async () => {
  const server = await hub(QUANTS);
  const loading = loadLocalModel("acme/tiny");
  await expect(loading).rejects.toThrow(UsageError);
  await expect(loading).rejects.toThrow(/npm install.*node-llama-cpp@3\.21\.1/);
  expect(server.requests).toEqual([]);
});

describe("hub names", () => {
  test.each([
    ["acme/tiny", QUANTS, "q4"],
    ["acme/tiny:f16", QUANTS, "f16"],
    ["acme/tiny", { "t-F16.gguf": "f16", "t-Q8_0.gguf": "q8" }, "q8"],
    ["acme/tiny", { "only.gguf": "only", "model.safetensors": "no" }, "only"],
  ])("%s picks from %j", async (name, files, expected) => {
    await hub(files);
    expect(await contentOf(name)).toBe(expected);
  });

  test.each([
    ["acme/tiny:Q4_K_S", QUANTS, /no Q4_K_S file.*Q4_K_M/],
    ["acme/tiny", { "t-Q2_K.gguf": "a", "t-Q6_K.gguf": "b" }, /:QUANT.*Q2_K, Q6_K/],
    ["acme/tiny", { "README.md": "hello" }, /no \.gguf file/],
    ["acme/tiny:Q4_K_M", { "model.safetensors": "x" }, /Q8_0 only/],
    ["acme/other", QUANTS, /HTTP 401.*HF_TOKEN/],
    ["models/missing.gguf", QUANTS, /no model at/],
    ["../..//escape", QUANTS, /no model at/],
    ["", QUANTS, /no model at/],
  ])("%s is a usage error (%#)", async (name, files, message) => {
    await hub(files);
    const locating = locateModel(name);
    await expect(locating).rejects.toThrow(UsageError);
    await expect(locating).rejects.toThrow(message);
  });

  test("every part of a split model is fetched", async () => {
    await hub({ "Q8_0/t-Q8_0-00002-of-00002.gguf": "b", "Q8_0/t-Q8_0-00001-of-00002.gguf": "a" });
    const path = await locateModel("acme/tiny");
    expect(basename(path)).toBe("t-Q8_0-00001-of-00002.gguf");
    expect(readdirSync(dirname(path))).toHaveLength(2);
  });

  test("progress is reported, and the cached model needs no hub", async () => {
    const server = await hub(QUANTS);
    const onProgress = vi.fn();
    const path = await locateModel("acme/tiny", onProgress);
    expect(onProgress).toHaveBeenLastCalledWith({ file: "t-q4_k_m.gguf", received: 2, total: 2 });
    server.close();
    expect(await locateModel("acme/tiny")).toBe(path);
    await expect(locateModel("acme/tiny:F16")).rejects.toThrow(/not in the cache.*cannot be reached/);
  });

  test("the token goes to the hub and not to its CDN", async () => {
    vi.stubEnv("HF_TOKEN", "hf_test");
    const cdn = await serve((_, response) => void response.end("q4"));
    const server = await hub(QUANTS, (response) => respond(response, 302, "", { location: cdn.url }));
    expect(await contentOf("acme/tiny")).toBe("q4");
    expect(server.requests.at(-1).headers.authorization).toBe("Bearer hf_test");
    expect(cdn.requests[0].headers.authorization).toBeUndefined();
  });

  test.each([
    [/checksum/, (response) => response.end("zz")],
    [/broke off/, (response) => response.write("q", () => response.destroy())],
  ])("a bad download leaves nothing in the cache: %s", async (message, send) => {
    await hub(QUANTS, send);
    await expect(locateModel("acme/tiny")).rejects.toThrow(message);
    expect(readdirSync(join(folder, "cache/models"))).toEqual([]);
  });

  test("two downloads at once both succeed", async () => {
    await hub(QUANTS);
    expect(await Promise.all([contentOf("acme/tiny"), contentOf("acme/tiny")])).toEqual(["q4", "q4"]);
  });

  test("a model that cannot be converted is refused before its weights are fetched", async () => {
    const server = await hub({ "config.json": '{"model_type":"bert"}', "model.safetensors": "x" });
    await expect(locateModel("acme/tiny")).rejects.toThrow(/model_type.*"bert".*GGUF repository/);
    expect(server.requests.filter(({ url }) => url.endsWith(".safetensors"))).toEqual([]);
  });
});

test("a file or folder is used in place", async () => {
  const file = join(folder, "mine/model.gguf");
  mkdirSync(dirname(file));
  writeFileSync(file, "");
  expect(await locateModel(file)).toBe(file);
  expect(await locateModel(dirname(file))).toBe(file);
});
