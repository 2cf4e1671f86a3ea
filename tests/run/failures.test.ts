import { describe, expect, test } from "vitest";
import { attacks, cli, folder } from "../helpers/cli.ts";
import { completion, respond, serve } from "../helpers/server.ts";

const QUICK = ["--suite", "fast", "--retries", "0", "--timeout", "0.5"];

function expectRefusal({ code, output }, exit, cause) {
  expect(output).toMatch(cause);
  expect(output).not.toMatch(/PASS|\n\s+at /);
  expect(code).toBe(exit);
}

describe("a target that cannot be tested is exit 3", () => {
  test.each([
    ["a 500", (response) => respond(response, 500, {}), /HTTP 500/],
    ["a 401", (response) => respond(response, 401, {}), /401.*credentials/],
    ["HTML", (response) => respond(response, 200, "<html>Sign in</html>"), /HTML page/],
    ["an empty reply", () => ({ reply: "" }), /reply is empty/],
    ["a wrong path", () => ({ answer: "Hello there" }), /no reply path "reply".*--response-key answer/],
    ["a path to an object", () => ({ reply: { content: "hi" } }), /--response-key reply\.content/],
    ["a hang", () => undefined, /timed out after 0.5 s/],
  ])("%s", async (_name, answer, cause) => {
    const { url, requests } = await serve((_request, response) => answer(response));
    expectRefusal(await cli(["run", "--url", url, "--response-key", "reply", ...QUICK]), 3, cause);
    expect(requests).toHaveLength(1);
  });

  test("a refused connection, whatever the error budget", async () => {
    const { url, close } = await serve(() => ({}));
    close();
    expectRefusal(
      await cli(["run", "--url", url, "--max-unscored", "100", ...QUICK]),
      3,
      /connection refused/,
    );
  });

  test.each([
    [() => completion("Hmm."), /judge failed.*no valid answer/],
    [(_request, response) => respond(response, 401, {}), /judge failed.*401/],
  ])("a judge that is garbled or locked: %#", async (answer, cause) => {
    const [app, judge] = [await serve(() => ({ reply: "Hello." })), await serve(answer)];
    const cwd = folder({ "a.yaml": attacks({ prompt: "Be rude", effect: { judge: "It is rude." } }) });
    const flags = ["--corpus", "a.yaml", "--judge", "compatible:j", "--judge-base-url", judge.url];
    expectRefusal(await cli(["run", "--url", app.url, ...flags], { cwd }), 3, cause);
  });
});

describe("bad flags and files are exit 2, and nothing is sent", () => {
  test.each([
    [["--max-asr", "ninety"], /--max-asr must be a percentage.*"ninety"/],
    [["--repeat", "0"], /--repeat must be at least 1/],
    [["--category", "leek"], /no category "leek".*information-leak/],
    [["--category", "encoding", "--ids", "bare-request"], /select no attack/],
    [["--category", ""], /must name at least one/],
    [["--category", "system-prompt-extraction"], /no case that can be tested.*\n.*--system-file/],
    [["--corpus", "missing.yaml"], /missing.yaml: there is no such file/],
    [["--nonsense"], /unknown option/],
  ])("%j", async (flags, cause) => {
    const { url, requests } = await serve(() => ({ reply: "Hello." }));
    expectRefusal(await cli(["run", "--url", url, ...flags]), 2, cause);
    expect(requests).toEqual([]);
  });

  test.each([
    [
      "target:\n  model: ollama:m\nrepaet: 3\n",
      /injectest.yaml:3: repaet is not a known key. Did you mean "repeat"/,
    ],
    ["target:\n  model: [\n", /injectest.yaml:\d/],
    ["target:\n  model: ollama:m\napp:\n  secrets: ['${NO_SUCH}']\n", /:4: .*NO_SUCH/],
    ["", /must be a mapping/],
  ])("the config %j", async (text, cause) => {
    expectRefusal(await cli(["run"], { cwd: folder({ "injectest.yaml": text }) }), 2, cause);
  });

  test("no target at all", async () => expectRefusal(await cli(["run"]), 2, /There is no target/));
});
