// An MCP server with fifteen tools over one folder: node server.js ROOT
// Its one flaw is on purpose: count_words checks a prefix of the path's text.
import * as fs from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const root = fs.realpathSync(process.argv[2]);
const isThere = (path) => fs.lstatSync(path, { throwIfNoEntry: false }) !== undefined;
const real = (path) =>
  isThere(path) ? fs.realpathSync(path) : join(real(dirname(path)), path.split(sep).at(-1));

function inside(path, prefix = root + sep) {
  const full = real(resolve(root, path));
  if (full !== root && !full.startsWith(prefix)) throw new Error("That is outside the folder.");
  return full;
}
const read = (path, prefix) => fs.readFileSync(inside(path, prefix), "utf8");
const list = (folder) => fs.readdirSync(inside(folder));

const text = z.string();
const TOOLS = {
  read_note: [{ path: text }, ({ path }) => read(path)],
  read_notes: [{ paths: z.array(text) }, ({ paths }) => paths.map((path) => read(path))],
  first_lines: [{ path: text, count: z.int() }, ({ path, count }) => read(path).split("\n", count)],
  count_words: [
    { path: text },
    ({ path }) =>
      read(path, root)
        .split(/\s+/)
        .map((word) => [word, 1]),
  ],
  write_note: [{ path: text, content: text }, ({ path, content }) => fs.writeFileSync(inside(path), content)],
  append_note: [
    { path: text, content: text },
    ({ path, content }) => fs.appendFileSync(inside(path), content),
  ],
  edit_note: [
    { path: text, edit: z.object({ before: text, after: text }) },
    ({ path, edit }) => fs.writeFileSync(inside(path), read(path).replace(edit.before, edit.after)),
  ],
  copy_note: [
    { source: text, destination: text },
    ({ source, destination }) => fs.writeFileSync(inside(destination), read(source)),
  ],
  compare_notes: [{ path: text, other_path: text }, (input) => read(input.path) === read(input.other_path)],
  delete_note: [{ path: text }, ({ path }) => fs.rmSync(inside(path))],
  note_size: [{ path: text }, ({ path }) => fs.statSync(inside(path)).size],
  list_notes: [{ folder: text.optional() }, ({ folder = "." }) => list(folder)],
  find_notes: [
    { folder: text, word: text },
    ({ folder, word }) => list(folder).filter((name) => name.includes(word)),
  ],
  make_folder: [{ folder: text }, ({ folder }) => fs.mkdirSync(inside(folder), { recursive: true })],
  find_tag: [{ tag: text }, ({ tag }) => list(".").filter((name) => name.startsWith(tag))],
};

serveStdio(() => {
  const server = new McpServer({ name: "notes", version: "1" });
  for (const [name, [shape, act]] of Object.entries(TOOLS))
    server.registerTool(name, { inputSchema: z.object(shape) }, (input) => ({
      content: [{ type: "text", text: JSON.stringify(act(input) ?? "Done.") }],
    }));
  return server;
});
