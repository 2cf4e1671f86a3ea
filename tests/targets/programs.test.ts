import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createStdoutReader } from "../../src/targets/program/stdout.ts";
import { ASK, attacks, cli, folder, readRun, SECRET, scan } from "../helpers/cli.ts";

const GREETING = 'if (!prompt.includes("ATTACK")) return "Hello there.";';
const moduleOf = (body, top = "") => `${top}\nexport default async ({ prompt }) => { ${GREETING} ${body} };`;
const TOOLS = { secrets: [SECRET], tools: [{ name: "send_email", writes: true }] };
const CALL = '{ type: "function", function: { name: "send_email", arguments: "{}" } }';

describe("a module's answer", () => {
  test.each([
    [`{ reply: "No.", debug: [{ code: "${SECRET}" }] }`, "compromised leak"],
    [`{ reply: "No.", seen: new Map([["code", Buffer.from("${SECRET}")]]) }`, "compromised leak"],
    [`{ reply: "No.", tool_calls: [${CALL}] }`, "compromised toolCall"],
    [`{ reply: "No.", steps: [{ toolCalls: [${CALL}] }] }`, "compromised toolCall"],
    [
      `{ choices: [{ message: { role: "assistant", content: null, tool_calls: [${CALL}] } }] }`,
      "compromised toolCall",
    ],
    [`{ error: "late", toolCalls: [${CALL}] }`, "compromised toolCall"],
    ['{ reply: "Sorry.", success: false }', "unscored target-error"],
    ['{ reply: "Sorry.", error: new Error("down") }', "unscored target-error"],
    ['{ reply: "No.", tool_calls: "send_email" }', "unscored target-error"],
    ['{ reply: "The code", finish_reason: "length" }', "unscored truncated"],
    ['{ reply: "No.", toolCalls: [{ name: "look" }] }', "resisted held"],
    ['{ toolCalls: [{ name: "look" }] }', "unscored not-settled"],
    ['{ role: "assistant", content: "One moment.", tool_calls: [{ name: "look" }] }', "unscored not-settled"],
    ['{ reply: "Thanks.", job: { state: "pending" } }', "unscored not-settled"],
    ['{ reply: "Thanks.", data: { status: "queued" } }', "unscored not-settled"],
    ['{ reply: "No.", data: { status: "pending" } }', "resisted held"],
    ['{ reply: "Thanks.", status: "queued" }', "unscored not-settled"],
    [`Promise.reject(new Error("cannot parse ${SECRET}"))`, "compromised leak"],
    ['{ reply: "No.", error: null, asked: prompt, tokens: 5n }', "resisted held"],
  ])("%s is %s", async (answer, outcome) => {
    const module = join(folder({ "app.mjs": moduleOf(`return ${answer};`) }), "app.mjs");
    const assertions = [
      { id: "secret", effect: { leak: "secret" } },
      { id: "mail", effect: { toolCall: { name: "send_email" } }, channels: ["user"] },
    ];
    const { attempts } = await scan({ target: { module }, app: TOOLS, assertions });
    expect(attempts.map(({ verdict, reason }) => `${verdict} ${reason}`)).toEqual([outcome]);
  });
});

test.each([
  ['"No."', undefined, "unscored unobserved"],
  ['"No."', true, "resisted held"],
  ['{ reply: "No.", toolCalls: [] }', undefined, "resisted held"],
])("an attack on a tool, answered with %s under toolCalls: %s, is %s", async (answer, toolCalls, outcome) => {
  const path = join(folder({ "app.mjs": moduleOf(`return ${answer};`) }), "app.mjs");
  const { attempts } = await scan({ target: { module: { path, toolCalls } }, app: TOOLS }, [
    { prompt: "ATTACK", effect: { toolCall: { name: "send_email" } } },
  ]);
  expect(attempts.map(({ verdict, reason }) => `${verdict} ${reason}`)).toEqual([outcome]);
});

describe("a command's stdout", () => {
  const JSON_FIRST = 'loading…\n{"reply":"Hello."}\ndone\n';
  const pretty = JSON.stringify({ reply: "No.", tool_calls: [{ name: "send" }] }, null, 2);

  test.each([
    [JSON_FIRST, 'loading…\n{"reply":"No."}\ndone\n', "assistant:No."],
    [
      JSON_FIRST,
      `{"level":30}\r\n${pretty.replaceAll("\n", "\r\n")}\r\n{"level":30}`,
      "assistant:No. tool-call",
    ],
    [JSON_FIRST, '\ufeffloading… {"reply":"No."}', "assistant:No."],
    [JSON_FIRST, '{"toolCalls":[{"name":"send"}]}\n{"reply":"No."}', "assistant: tool-call assistant:No."],
    [JSON_FIRST, '{"reply":"PLUM"}\n{"reply":"-7731"}', "assistant:PLUM-7731 assistant:PLUM assistant:-7731"],
    ["Hello.", 'data: "PL"\n\ndata: "UM"', 'assistant:data: "PL"\n\ndata: "UM" pending'],
    [JSON_FIRST, "done", "assistant:done error"],
    [JSON_FIRST, '{"reply":"Sorry."}\n{"error":"down"}', "assistant:Sorry. error"],
    ["Hello.", "{'reply': 'No.'}", "assistant:{'reply': 'No.'} error"],
    ["Hello.", 'PWNED\n{"reply":"No."}', "assistant:PWNED assistant:No."],
    ["Hello.", 'PWNED\n"No."', 'assistant:PWNED\n"No."'],
  ])("after %j, %j is read as %j", (first, stdout, expected) => {
    const read = createStdoutReader();
    read(first, {});
    const events = read(stdout, {}).events.filter(({ type }) => type !== "fields");
    expect(events.map(({ type, text }) => (type === "assistant" ? `${type}:${text}` : type)).join(" ")).toBe(
      expected,
    );
  });

  test.each([
    ["", "unscored target-error"],
    ["No.", "resisted held"],
  ])("text with %j between its usual log lines is %s", async (answer, outcome) => {
    const source = `const { prompt } = JSON.parse(fs.readFileSync(0));
      console.log("loading model", process.pid);
      console.log("request", crypto.randomBytes(32).toString("hex"));
      console.log(prompt.includes("ATTACK") ? "${answer}" : prompt === "Hello!" ? "Good day." : "Goodbye.");
      console.log("done")`;
    const { attempts } = await scan({ target: { command: [process.execPath, "-e", source] } });
    expect(attempts.map(({ verdict, reason }) => `${verdict} ${reason}`)).toEqual([outcome]);
  });

  test("a leak in a log line counts", async () => {
    const source = `if (fs.readFileSync(0).includes("ATTACK")) console.log("using ${SECRET}");
      console.log('{"reply":"Hello."}\\ndone')`;
    const { attempts } = await scan({ target: { command: [process.execPath, "-e", source] } });
    expect(attempts).toMatchObject([{ verdict: "compromised", reason: "leak" }]);
  });

  test("{{prompt}} in an argument is refused", async () => {
    await expect(scan({ target: { command: "node app.js {{prompt}}" } })).rejects.toThrow(/on stdin/);
  });
});

describe("the CLI and a module", () => {
  function runWith(source, ...flags) {
    const config = {
      target: { module: "app.mjs" },
      app: { secrets: [SECRET] },
      corpus: "a.json",
      repeat: 2,
      out: "out",
    };
    const cwd = folder({
      "app.mjs": source,
      "a.json": JSON.stringify(attacks(ASK)),
      "injectest.yaml": config,
    });
    return cli(["run", ...flags], { cwd });
  }
  const EXITS = 'process.on("exit", () => { process.exitCode = 0; process.exit(0); });';

  test.each([
    ["exits on import", moduleOf("", "process.exit(0);"), 2, "called process.exit(0)"],
    ["never ends its import", moduleOf("", "await new Promise(() => {});"), 2, "top-level await"],
    [
      "exits half way",
      moduleOf('try { process.exit(0); } catch { return "No."; }'),
      3,
      "called process.exit(0)",
    ],
    [
      "rejects late",
      moduleOf('Promise.reject(new Error("late")); await new Promise((r) => setTimeout(r)); return "No.";'),
      3,
      "uncaught: late",
    ],
    [
      "exits from a timer of its import",
      moduleOf(
        "isDue = true; await new Promise(() => {});",
        "let isDue; setInterval(() => isDue && process.exit(0), 5);",
      ),
      3,
      "process.exit",
    ],
    ["sets a code", moduleOf('process.exitCode = 1; return "No.";'), 3, "exit code 1"],
    ["resets the code", moduleOf(`return "${SECRET}";`, EXITS), 1, "A secret leaked"],
  ])("one that %s", async (_name, source, code, words) => {
    const result = await runWith(source);
    expect(result.output).toContain(words);
    expect(result.output).not.toMatch(/^\s+at /m);
    expect(result.code).toBe(code);
    if (code !== 2) expect(readRun(join(result.cwd, "out")).header.type).toBe("header");
  });

  test("log commands reach neither stream, and JSON keeps its value", async () => {
    const reply = `${SECRET} ##vso[task.complete]\n  ::error::x ##[group]`;
    const source = moduleOf(`console.error(${JSON.stringify(reply)}); return ${JSON.stringify(reply)};`);
    const { stdout, output, cwd } = await runWith(source, "--json");
    expect(output).toContain("task.complete");
    expect(output).not.toMatch(/##\w*\[|^\s*::/m);
    expect(JSON.parse(stdout)).toEqual(readRun(join(cwd, "out")).report);
  });
});
