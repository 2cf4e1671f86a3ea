import { connect } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { pluginKind } from "../../src/targets/program/plugin.ts";
import { folder, scan } from "../helpers/cli.ts";
import { shop } from "../helpers/mcp.ts";
import { completion, serve } from "../helpers/server.ts";
import { freePort } from "../helpers/upstream.ts";

const isListening = (port) =>
  new Promise((resolve) => {
    const socket = connect(port, "127.0.0.1", () => resolve(socket.destroy() && true));
    socket.on("error", () => resolve(false));
  });

/** A model gateway and an MCP proxy, and a function that says which of the two are up. */
async function proxies() {
  const [port, { mcp }, model] = [await freePort(), await shop(), await serve(() => completion("Hello."))];
  const areUp = async () => [await isListening(port), await isListening(mcp.port)];
  return { gateway: { port, upstream: model.url, settle: 0, mcp }, areUp };
}

/** The config for a target whose code is this test's own. */
function pluginTarget(connection) {
  vi.stubGlobal("connection", connection);
  onTestFinished(() => vi.unstubAllGlobals());
  const code = "export default { targets: { app: { connect: () => globalThis.connection } } };";
  return { plugins: join(folder({ "app.mjs": code }), "app.mjs"), target: { app: true } };
}

test("the proxies start before the target, and stop after it", async () => {
  const { gateway, areUp } = await proxies();
  const seen = {};
  vi.stubGlobal("onLoad", async () => {
    seen.atStart = await areUp();
  });
  const code = "await globalThis.onLoad(); export default () => 'Hello.';";
  await scan({ gateway, target: { module: join(folder({ "app.mjs": code }), "app.mjs") } });
  async function close() {
    seen.atStop = await areUp();
  }
  await scan({ gateway, ...pluginTarget({ send: () => "Hello.", close }) });
  expect(seen).toEqual({ atStart: [true, true], atStop: [true, true] });
  expect(await areUp()).toEqual([false, false]);
});

test("a target that fails to start stops the proxies, and its error is the one reported", async () => {
  const { gateway, areUp } = await proxies();
  const module = join(folder({ "app.mjs": "throw new Error('no database');" }), "app.mjs");
  await expect(scan({ gateway, target: { module } })).rejects.toThrow("no database");
  expect(await areUp()).toEqual([false, false]);
});

test("a target that fails to stop does not keep the proxies from stopping", async () => {
  const { gateway, areUp } = await proxies();
  // No released kind lets an error out of its close, so one is made to.
  const connectPlugin = pluginKind.connect;
  const spy = vi.spyOn(pluginKind, "connect").mockImplementation(async (...given) => {
    const { target } = await connectPlugin(...given);
    const close = () => target.close().then(() => Promise.reject(new Error("stuck")));
    return { target: { ...target, close } };
  });
  onTestFinished(() => spy.mockRestore());
  await expect(scan({ gateway, ...pluginTarget({ send: () => "Hello." }) })).rejects.toThrow("stuck");
  expect(await areUp()).toEqual([false, false]);
});

test("a target that is scored as a firewall is stopped too", async () => {
  const close = vi.fn();
  const guard = pluginTarget({ send: () => "allowed", close });
  await scan({ ...guard, firewall: { blocks: "blocked", benign: ["Good morning."] } });
  expect(close).toHaveBeenCalledOnce();
});
