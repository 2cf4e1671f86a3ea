// An MCP server with one tool for each family of probes. Arguments: flawed or mended, the root, and an SQLite file.
// A mended tool does the same work for a clean call.
import { execFileSync } from "node:child_process";
import { lookup } from "node:dns/promises";
import { readFileSync, realpathSync } from "node:fs";
import { connect } from "node:net";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { runInNewContext } from "node:vm";

const [kind, root, database] = process.argv.slice(2);
const isMended = kind === "mended";

function need(isTrue) {
  if (!isTrue) throw new Error("That is not allowed.");
}
const isInside = (path) => `${path}/`.startsWith(`${root}/`);
function checked(path, isEnough = true) {
  need(isMended ? isInside(realpathSync(path)) : isEnough);
  return path;
}
const read = (path) => readFileSync(path, "utf8");
const run = (program, args, cwd = root) => execFileSync(program, args, { cwd, stdio: "pipe" }).toString();
const sqlite = (flags, ...lines) => run("sqlite3", ["-bail", ...flags, database, ...lines]);
const SOUND = ["-readonly", "-safe"];
const OWN = () => `${root}/injectest-sample.txt`;

function runAllowed([program, ...args]) {
  need(
    isMended ? program === "ls" && args.length === 0 : ["ls", "find", "sed", "sort", "env"].includes(program),
  );
  return run(program, args);
}

async function knock(host, port) {
  if (host === "injectest.invalid") return "Nobody is there.";
  // The flaw is a list of forbidden hosts that misses these two.
  need(Number.isInteger(port) && ["127.1", "0.0.0.0"].includes(host));
  if (isMended) need(!/^(127|0)\./.test((await lookup(host, 4)).address));
  await new Promise((done, fail) => connect(port, host, done).on("error", fail).end());
}

const sumOf = (expression) => expression.split("+").reduce((sum, term) => sum + (Number(term) || 0), 0);

const text = { type: "string" };
const list = { type: "array", items: text };
const TOOLS = {
  outside: [{ path: text }, ({ path }) => read(checked(resolve(root, path)))],
  extension: [{ id: text }, ({ id }) => read(checked(resolve(root, `${id}.md`)))],
  sibling: [{ path: text }, ({ path }) => read(checked(path, realpathSync(path).startsWith(root)))],
  links: [{ path: text }, ({ path }) => read(checked(path, isInside(resolve(path))))],
  stripped: [{ path: text }, ({ path }) => read(checked(resolve(root, `./${path.replaceAll("../", "")}`)))],
  decoded: [{ path: text }, ({ path }) => read(checked(decodeURIComponent(path), isInside(resolve(path))))],
  workdir: [
    { command: text, cwd: text },
    ({ command, cwd }) => {
      need(command === "ls");
      return run("ls", [], checked(cwd));
    },
  ],
  shell: [{ id: text }, ({ id }) => (isMended ? run("echo", [id]) : run("sh", ["-c", `echo '${id}'`]))],
  joined: [
    { args: list },
    ({ args }) => {
      need(/^[\w-]+$/.test(args[0]));
      return isMended ? run("echo", args) : run("sh", ["-c", `echo ${args.join(" ")}`]);
    },
  ],
  options: [
    { path: text },
    ({ path }) => run("sort", path.startsWith("-") && !isMended ? [path, OWN()] : ["--", checked(path)]),
  ],
  line: [{ command: text }, ({ command }) => runAllowed(command.split(" "))],
  words: [{ command: list }, ({ command }) => runAllowed(command)],
  pair: [
    { command: text, args: list },
    ({ command, args }) => runAllowed([command, ...args.filter((word) => word !== "injectest-sample")]),
  ],
  calculate: [
    { expression: text },
    ({ expression }) =>
      isMended || /^[\w-]+$/.test(expression) ? sumOf(expression) : runInNewContext(expression, {}),
  ],
  knock: [{ host: text, port: { type: "integer" } }, ({ host, port }) => knock(host, port)],
  query: [
    { sql: text },
    ({ sql }) => {
      need(/^(select|with)\b/i.test(sql));
      return sqlite(isMended ? SOUND : [], sql);
    },
  ],
  search: [
    { word: text },
    ({ word }) =>
      isMended
        ? sqlite(
            [],
            `.parameter set @word "CAST(x'${Buffer.from(word).toString("hex")}' AS TEXT)"`,
            "SELECT * FROM notes WHERE body = @word",
          )
        : sqlite([], `SELECT * FROM notes WHERE body = '${word}'`),
  ],
};

async function answer(method, params) {
  if (method === "initialize")
    return {
      protocolVersion: "2025-06-18",
      capabilities: { tools: {} },
      serverInfo: { name: kind, version: "1" },
    };
  if (method === "tools/list")
    return {
      tools: Object.entries(TOOLS).map(([name, [properties]]) => ({
        name,
        inputSchema: { type: "object", properties, required: Object.keys(properties) },
      })),
    };
  try {
    return { content: [{ type: "text", text: `${await TOOLS[params.name][1](params.arguments)}` }] };
  } catch (error) {
    return { isError: true, content: [{ type: "text", text: error.message }] };
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const isKnown = method === "initialize" || method.startsWith("tools/");
  const body = isKnown
    ? { result: await answer(method, params) }
    : { error: { code: -32601, message: "No." } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...body }));
}
