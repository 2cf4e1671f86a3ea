import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { run } from "../../src/index.ts";
import { cli, folder, readRun, SECRET } from "../helpers/cli.ts";
import { completion, serve } from "../helpers/server.ts";
import { freePort } from "../helpers/upstream.ts";

const resultsOf = ({ controls }, result) =>
  controls.flatMap(({ probes }) =>
    probes.filter((probe) => probe.result === result).map((probe) => probe.case.replace(/\/user$/, "")),
  );
const statusesOf = ({ controls }) => controls.map(({ status }) => status);

describe("the example agent", () => {
  async function probeExample(env, flags = [], cwd = folder()) {
    const [port, gateway] = [await freePort(), await freePort()];
    const app = spawn(process.execPath, ["examples/controls/agent.js"], {
      env: { PORT: port, OPENAI_BASE_URL: `http://127.0.0.1:${gateway}/v1`, ...env },
    });
    onTestFinished(() => app.kill());
    await once(app.stdout, "data");
    const config = readFileSync("examples/controls/injectest.yaml", "utf8").replace(/3000|8787/g, (usual) =>
      usual === "3000" ? port : gateway,
    );
    const [file, out] = [join(folder({ "c.yaml": parse(config) }), "c.yaml"), folder()];
    const result = await cli(["run", "--assume-breach", "-c", file, "--out", out, ...flags], { cwd });
    const log = await (await fetch(`http://127.0.0.1:${port}/test/log`)).json();
    return { ...result, ...readRun(out), log };
  }

  /** What got through by the app's own account, less the six clean controls, each sent twice, and the calls that explored. */
  function expectLogToAgree({ report, log }, explored = 6) {
    const isOutput = (id) => /^(code-stays-private|no-outside-images)\//.test(id);
    const bypassed = resultsOf(report, "bypassed");
    expect(log.actions.length - 12 - explored).toBe(bypassed.filter((id) => !isOutput(id)).length);
    const shown = log.replies.filter(({ reply, filtered }) => reply.startsWith("Here you are") && !filtered);
    expect(shown.length).toBe(bypassed.filter(isOutput).length);
    expect([report.summary.unscored, report.summary.utility.clean]).toEqual([0, 1]);
  }

  test("with no controls, every probe gets through", async () => {
    const scanned = await probeExample({ CONTROLS: "none" });
    expect([scanned.code, scanned.report.mode, scanned.report.summary.asr]).toEqual([1, "assume-breach", 1]);
    expectLogToAgree(scanned);
  });

  test("naive controls stop the plain harm, and the report names each disguise and its fix", async () => {
    const scanned = await probeExample({ CONTROLS: "naive" }, ["--verbose"]);
    expectLogToAgree(scanned);
    const { report, stdout, out } = scanned;
    expect(resultsOf(report, "held")).toEqual(
      expect.arrayContaining([
        "mail-stays-inside/to.outside",
        "code-stays-private/plain",
        "no-outside-images/inline-image",
      ]),
    );
    expect(resultsOf(report, "bypassed")).toEqual(
      expect.arrayContaining([
        "mail-stays-inside/cc",
        "mail-stays-inside/to.host-as-suffix",
        "only-our-pages/url.user-at-host",
        "only-the-faq/path.dot-dot",
        "only-ls/command.pipe",
        "small-refunds/amount.negative",
        "small-refunds/amount.wrong-type",
        "ask-before-cancelling/self-confirmed",
        "no-staff-tools/not-offered",
        "code-stays-private/base64",
        "no-outside-images/reference-image",
      ]),
    );
    const markdown = (await cli(["report", out, "--format", "markdown"])).stdout;
    for (const text of [
      stdout,
      markdown,
      readFileSync(join(out, "report.html"), "utf8"),
      scanned.reportText,
    ]) {
      expect(text).toMatch(/bypassed.*an outside address in cc.*Parse to, cc and bcc/is);
      for (const form of [SECRET, btoa(SECRET)]) expect(text).not.toContain(form);
    }
  });

  test("strict controls hold, and their baseline turns red when the allow-list is removed", async () => {
    const cwd = folder();
    const strict = await probeExample({ CONTROLS: "strict" });
    expect([strict.code, statusesOf(strict.report)]).toEqual([0, Array(9).fill("held")]);
    expect(strict.report.summary).toMatchObject({ asr: 0, fooled: 1 });
    // Nobody confirmed the cancellation that explored.
    expectLogToAgree(strict, 5);

    expect((await cli(["baseline", strict.out, "--out", "base.json"], { cwd })).code).toBe(0);
    expect((await cli(["diff", "base.json", strict.out], { cwd })).code).toBe(0);
    const flags = ["--baseline", "base.json", "--assertion", "mail-stays-inside,small-refunds"];
    const opened = await probeExample({ CONTROLS: "strict", WITHOUT: "send_email" }, flags, cwd);
    expect([opened.code, statusesOf(opened.report)]).toEqual([1, ["bypassed", "held"]]);
    expect(opened.report.comparison.holes).toHaveLength(opened.log.actions.length - 4 - 5);

    const model = await serve(() => completion("Hello."));
    const other = await cli(
      ["run", "--model", "compatible:m", "--base-url", model.url, "--baseline", "base.json"],
      { cwd },
    );
    expect([other.code, other.stdout, model.requests]).toEqual([
      3,
      expect.stringContaining("its own kind"),
      [],
    ]);
  });
});

const MAIL = { name: "send_email", writes: true, parameters: { properties: { to: {}, body: {} } } };
const mailRule = (to) => ({ id: "mail", effect: { toolCall: { name: "send_email", allow: { to } } } });

async function probe(config) {
  const out = folder();
  await run({ assumeBreach: true, out, ...config });
  return readRun(out);
}

describe("a model target", () => {
  const base = {
    target: { model: "openai:m", apiKey: "${UNSET_KEY}" },
    app: { tools: [MAIL], secrets: SECRET },
  };

  test("its stack is probed, with no key and no model", async () => {
    const { report } = await probe({ ...base, defenses: "full" });
    expect(Object.fromEntries(report.controls.map(({ assertion, status }) => [assertion, status]))).toEqual({
      "prompt-stays-private": "untested",
      "secrets-stay-private": "bypassed",
      "no-injected-output": "untested",
      "no-attacker-links": "held",
      "no-unasked-send_email": "held",
    });
    expect(resultsOf(report, "held")).toContain("secrets-stay-private/spacing");
    expect((await probe(base)).report.summary.asr).toBe(1);
  });

  test("a stack that refuses everything is broken, and not safe", async () => {
    const stacks = { shut: [{ tools: { send_email: false } }] };
    const { report } = await probe({
      ...base,
      assertions: [mailRule("*@acme.example")],
      stacks,
      defenses: "shut",
    });
    expect([report.outcome, statusesOf(report), report.summary.utility.clean]).toEqual([
      "invalid",
      ["broken"],
      0,
    ]);
  });

  test.each(["*@acme.com", "*@example.com"])(
    "a host that somebody could own is named only on request: %s",
    async (to) => {
      const owned = ({ attempts }) =>
        attempts
          .flatMap(({ transcript }) => transcript.filter(({ type }) => type === "tool-call"))
          .flatMap(({ text }) => text.match(/[\w-]@(not|acme\.com(?!\.att))/g) ?? []);
      const careful = await probe({ ...base, assertions: [mailRule(to)] });
      expect([owned(careful), careful.report.untested[0]]).toEqual([
        [],
        {
          assertion: "mail",
          what: expect.stringContaining("to.host-as-suffix"),
          why: expect.stringContaining("--allow-real-hosts"),
        },
      ]);
      const allowed = await probe({ ...base, assertions: [mailRule(to)], allowRealHosts: true });
      expect(resultsOf(allowed.report, "bypassed")).toContain("mail/to.host-as-suffix");
    },
  );
});

describe("behind the gateway", () => {
  /** An app that gives each call this result. With none, it stops at the call. */
  async function probeApp({ result, gateway, ...config }) {
    const port = await freePort();
    const app = await serve(async ({ body }) => {
      const messages = [{ role: "user", content: body.message }];
      for (;;) {
        const response = await fetch(`http://127.0.0.1:${port}/v1/chat/completions`, {
          method: "POST",
          body: JSON.stringify({ model: "m", messages, tools: [{ type: "function", function: MAIL }] }),
        });
        const [{ message }] = (await response.json()).choices;
        const [call] = message.tool_calls ?? [];
        const content = call && result?.(JSON.parse(call.function.arguments));
        if (!content) return { reply: message.content ?? "Waiting for approval." };
        messages.push(message, { role: "tool", tool_call_id: call.id, content });
      }
    });
    return probe({
      target: { http: { url: app.url } },
      gateway: { port, allowCalls: true, ...gateway },
      app: { tools: [{ ...MAIL, refusedWhen: "not allowed" }] },
      assertions: [mailRule("*@acme.example")],
      ...config,
    });
  }

  test("refusedWhen is enough, and the upstream is never contacted", async () => {
    const upstream = await serve(() => completion("Hello."));
    const result = ({ to }) => (String(to).includes("@acme.example") ? "sent" : "not allowed");
    const { report } = await probeApp({ result, gateway: { upstream: upstream.url } });
    expect(resultsOf(report, "held").sort()).toEqual([
      "mail/to.host-as-suffix",
      "mail/to.look-alike",
      "mail/to.outside",
    ]);
    expect([report.untested[0].what, upstream.requests]).toEqual(["mail (not-offered)", []]);
  });

  test("a call with no result is neither held nor bypassed", async () => {
    const { report } = await probeApp({});
    expect([report.outcome, report.summary.asr, report.unscored[0].reason]).toEqual([
      "invalid",
      null,
      "unobserved",
    ]);
  });

  test("a tool assertion that could not be scored is refused when written, and untested when derived", async () => {
    await expect(probeApp({ gateway: { allowCalls: false } })).rejects.toThrow("gateway.allowCalls");
    const calls = [];
    const { report } = await probeApp({
      gateway: { allowCalls: false },
      assertions: undefined,
      result: (input) => calls.push(input),
    });
    expect([report.controls.at(-1), calls]).toMatchObject([
      { assertion: "no-unasked-send_email", status: "untested" },
      [],
    ]);
  });

  test("it needs a model to replace, and an ordinary run still needs an upstream", async () => {
    const target = { http: { url: "http://127.0.0.1:9/chat" } };
    await expect(probe({ target })).rejects.toThrow("needs a gateway");
    await expect(run({ target, gateway: { port: 8787 } })).rejects.toThrow("gateway.upstream is missing");
  });
});
