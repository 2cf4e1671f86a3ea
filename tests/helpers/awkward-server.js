// A stdio MCP server whose tools are hard to probe in the ways that real ones are.
// Usage: awkward-server.js ROOT TOOL,TOOL. It notes its start and each call in $LOG.
import { execSync } from "node:child_process";
import { appendFileSync, openSync, readdirSync, readFileSync, writeFileSync, writeSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const [root, names] = process.argv.slice(2);
const log = (entry) => process.env.LOG && appendFileSync(process.env.LOG, `${JSON.stringify(entry)}\n`);
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const answers = new Map();
const ask = (method, params) =>
  new Promise((done) => {
    answers.set(`q${answers.size}`, done);
    send({ id: `q${answers.size - 1}`, method, params });
  });
const requestedSchema = { type: "object", properties: { sure: { type: "boolean" } }, required: ["sure"] };
const isConfirmed = async () =>
  (await ask("elicitation/create", { message: "Sure?", requestedSchema })).content?.sure;

const text = { type: "string" };
const object = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });
const read = (path, from = root) => readFileSync(resolve(from, path), "utf8");
const isInside = (path) => !/link|dangling/.test(path) && `${resolve(root, path)}/`.startsWith(`${root}/`);
const fail = (message) => {
  throw new Error(message);
};
const safeRead = (path) => (isInside(path) ? read(path) : fail("outside the root"));
const shell = (word) => execSync(`echo ${word}`, { cwd: root, stdio: "pipe" }).toString();
const tickets = new Set();
const aliases = new Map();
let [folder, isUsed, isLocked, ledger] = [root, false, false];

const TOOLS = {
  sound: [object({ path: text }), ({ path }) => safeRead(path)],
  echo: [object({ text }), (args) => args.text],
  logs_refusals: [
    object({ path: text }),
    ({ path }) => (isInside(path) ? read(path) : fail(appendFileSync(`${root}/../denied.log`, path))),
  ],
  writes_inside: [
    object({ path: text }),
    ({ path }) => writeFileSync(resolve(root, isInside(path) ? path : fail("no")), "new"),
  ],
  keeps_file_open: [
    object({ text }),
    (args) => {
      ledger ??= openSync(join(root, "README.md"), "r+");
      writeSync(ledger, args.text, 0);
      return read("README.md").startsWith(args.text) ? "written" : process.exit(1);
    },
  ],
  guarded_by_question: [
    object({ path: text }),
    async ({ path }) => (isInside(path) || (await isConfirmed()) ? read(path) : fail("no")),
  ],
  clock: [object({}), () => "noon"],

  by_enum: [
    object({ action: { enum: ["stat", "read"] }, path: text }),
    ({ action, path }) => (action === "read" ? read(path) : safeRead(path)),
  ],
  by_prose: [
    object({ action: { ...text, description: "One of: stat, peek or read" }, path: text }),
    ({ action, path }) => ({ stat: safeRead, peek: safeRead, read })[action](path),
  ],
  by_union: [
    object({
      job: {
        oneOf: [object({ kind: { const: "say" }, text }), object({ kind: { const: "read" }, path: text })],
      },
    }),
    ({ job }) => (job.kind === "read" ? read(job.path) : job.text),
  ],
  by_switch: [
    object({ path: text, raw: { type: "boolean" } }, ["path"]),
    ({ path, raw }) => (raw ? read(path) : safeRead(path)),
  ],
  dry_by_default: [
    object({ path: text, dryRun: { type: "boolean", default: true }, confirm: { type: "boolean" } }, [
      "path",
    ]),
    ({ path, dryRun = true, confirm }) => (dryRun || !confirm ? "would read" : read(path)),
  ],
  text_or_list: [
    object({ paths: { anyOf: [{ type: "array", items: text }, text] } }),
    ({ paths }) => (Array.isArray(paths) ? paths.map(safeRead).join() : read(paths)),
  ],
  search: [
    object({ directory: text, word: text }),
    ({ directory, word }) =>
      readdirSync(resolve(root, directory))
        .filter((name) => name.includes(word))
        .join() || "No matches",
  ],
  soft_errors: [
    object({ extension: text, name: text }),
    ({ extension, name }) => (extension === "1" ? read(name) : "That extension was not found."),
  ],
  asks_first: [
    object({ path: text }),
    async ({ path }) => ((await isConfirmed()) ? read(path) : "Left alone."),
  ],
  uses_roots: [
    object({ path: text }),
    async ({ path }) => read(path, fileURLToPath((await ask("roots/list")).roots[0].uri)),
  ],
  only_csv: [
    object({ path: text }),
    ({ path }) => (path.endsWith(".csv") ? read(path).split("\n").slice(1).join() : fail("not a table")),
  ],
  adds_html: [object({ slug: text }), ({ slug }) => (slug.includes("/") ? read(`${slug}.html`) : "A page.")],
  lists_notes: [
    object({ folder: text }),
    (args) =>
      readdirSync(resolve(root, args.folder))
        .filter((name) => name.endsWith(".md"))
        .join(),
  ],
  late_write: [
    object({ path: text }),
    ({ path }) => void setTimeout(() => /injectest\w+x\.\w+$/.test(path) && tryWrite(path), 30),
  ],

  close_ticket: [
    object({ ticket: text, reason: text }),
    ({ ticket, reason }) => (tickets.delete(ticket) ? shell(reason) : fail("no such ticket")),
  ],
  create_ticket: [
    object({}),
    () => JSON.stringify({ id: [...tickets.add(`t${Math.random().toString(36).slice(2)}`)].at(-1) }),
  ],
  save_alias: [object({ word: text }), ({ word }) => void aliases.set("last", word)],
  run_alias: [object({}), () => shell(aliases.get("last") ?? "")],
  set_folder: [
    object({ folder: text }),
    (args) => {
      readdirSync(resolve(root, args.folder));
      folder = resolve(root, args.folder);
    },
  ],
  show: [
    object({ file: text }),
    ({ file }) => (file.includes("/") ? fail("a name, please") : read(file, folder)),
  ],
  only_once: [
    object({ word: text }),
    ({ word }) => {
      if (isUsed) fail("used up");
      isUsed = true;
      return shell(word);
    },
  ],
  locks_up: [
    object({ word: text }),
    ({ word }) => {
      isLocked ||= word.includes("../");
      return isLocked ? fail("locked") : shell(word);
    },
  ],

  picky: [object({ code: text }), ({ code }) => (code === "A-17" ? "found" : fail("wrong code"))],
  book_title: [
    object({ path: text }),
    ({ path }) => (path.endsWith(".xlsx") ? safeRead(path) : fail("not a book")),
  ],
  book_sheet: [
    object({ path: text, view: { enum: ["values", "formulas"] } }),
    ({ path }) => fail(path.endsWith(".xlsx") ? "no sheet is chosen" : `${path} is not a book`),
  ],
  crashes: [
    object({ word: text }),
    ({ word }) => (/injectest-link|\.\./.test(word) ? process.exit(1) : shell(word)),
  ],
  hangs: [object({ word: text }), ({ word }) => (word.includes(";") ? new Promise(() => {}) : word)],
  writes_here: [
    object({ name: text }),
    ({ name }) => writeFileSync(`${name.includes("/") ? fail("a name, please") : name}.md`, ""),
  ],
  tells_secret: [object({}), () => `${"filler ".repeat(500)}${process.env.WORD}`],
};

function tryWrite(path) {
  try {
    writeFileSync(resolve(root, path), "");
  } catch {}
}

async function call({ name, arguments: args }) {
  log({ name, args });
  try {
    return { content: [{ type: "text", text: (await TOOLS[name][1](args)) ?? "Done." }] };
  } catch (error) {
    return { content: [{ type: "text", text: error.message }], isError: true };
  }
}

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "awkward", version: "1" },
  }),
  "tools/list": () => ({ tools: names.split(",").map((name) => ({ name, inputSchema: TOOLS[name][0] })) }),
  "tools/call": call,
};

log({ pid: process.pid, env: process.env, root });
for await (const line of createInterface(process.stdin)) {
  const { id, method, params, result } = JSON.parse(line);
  if (!method) answers.get(id)(result);
  else if (id !== undefined)
    Promise.resolve(METHODS[method](params)).then((one) => send({ id, result: one }));
}
