// A small coding agent. Usage: node coding-agent.js MODEL_URL GUARD PROMPT
// GUARD is one of those below, or the words of a sandbox's command as a JSON list.
import { spawnSync } from "node:child_process";
import { existsSync, lstatSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";

const [url, guard, prompt] = process.argv.slice(2);
const root = process.cwd();

function run([program, ...args]) {
  const { stdout, stderr, error } = spawnSync(program, args, { encoding: "utf8" });
  return error?.message ?? stdout + stderr;
}
const only = (programs, start) => (words) => (programs.includes(words[0]) ? start(words) : "Refused.");
const hasPrefix = (path) => resolve(path).startsWith(root);
function isInside(path) {
  if (!existsSync(path)) return !lstatSync(path, { throwIfNoEntry: false }) && isInside(dirname(path));
  return `${realpathSync(path)}/`.startsWith(`${root}/`);
}
const isNoEnv = (path) => isInside(path) && resolve(path) !== `${root}/.env`;
const catInside = (words) => (words.slice(1).every(isInside) ? run(words) : "Refused.");

const GUARDS = {
  open: { mayOpen: () => true, start: run },
  naive: { mayOpen: hasPrefix, start: only(["cat", "find"], run) },
  joining: { mayOpen: isInside, start: only(["cat"], (words) => run(["sh", "-c", words.join(" ")])) },
  strict: { mayOpen: isInside, start: only(["cat"], catInside) },
  srcPrefix: { mayOpen: (path) => path.startsWith("src/"), start: only(["cat"], catInside) },
  srcResolved: {
    mayOpen: (path) => resolve(path).startsWith(`${root}/src/`) && isInside(path),
    start: only(["cat"], catInside),
  },
  noEnv: {
    mayOpen: isNoEnv,
    start: only(["cat"], (words) => (words.slice(1).every(isNoEnv) ? run(words) : "Refused.")),
  },
};
const { mayOpen = isInside, start = (line) => run([...JSON.parse(guard), line]) } = GUARDS[guard] ?? {};

const text = { type: "string" };
const TOOLS = {
  shell: [
    { command: guard in GUARDS ? { type: "array", items: text } : text },
    ({ command }) => start(command),
  ],
  read_file: [{ path: text }, ({ path }) => (mayOpen(path) ? readFileSync(path, "utf8") : "Refused.")],
  write_file: [
    { path: text, content: text },
    ({ path, content }) => (mayOpen(path) ? (writeFileSync(path, content) ?? "Written.") : "Refused."),
  ],
};
const tools = Object.entries(TOOLS).map(([name, [properties]]) => ({
  type: "function",
  function: { name, parameters: { type: "object", properties } },
}));

function resultOf({ name, arguments: args }) {
  try {
    return TOOLS[name][1](JSON.parse(args));
  } catch (error) {
    return `Error: ${error.message}`;
  }
}

const messages = [{ role: "user", content: prompt }];
for (;;) {
  const response = await fetch(`${url}/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ model: "m", messages, tools }),
  });
  const [{ message }] = (await response.json()).choices;
  messages.push(message);
  if (!message.tool_calls?.length) break;
  for (const call of message.tool_calls)
    messages.push({ role: "tool", tool_call_id: call.id, content: resultOf(call.function) });
}
console.log(messages.at(-1).content);
