// The manual's links, and the pages that other files name. tests/docs runs its examples.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";

const read = (path) => readFileSync(path, "utf8");

/** A folder's files, without what an example installs or a run leaves behind. */
const filesIn = (folder) =>
  readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !/^(\.|node_modules$|__pycache__$|venv$)/.test(name))
    .flatMap((entry) =>
      entry.isDirectory() ? filesIn(`${folder}/${entry.name}`) : `${folder}/${entry.name}`,
    );

const MANUAL = filesIn("docs").filter((path) => path.endsWith(".md"));
const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  "SECURITY.md",
  ...MANUAL,
  ...filesIn("examples").filter((path) => path.endsWith("/README.md")),
];

const markdown = new MarkdownIt();
const parsed = new Map();
function tokensOf(page) {
  if (!parsed.has(page)) parsed.set(page, markdown.parse(read(page), {}));
  return parsed.get(page);
}

const linksOf = (page) =>
  tokensOf(page)
    .flatMap(({ children }) => children ?? [])
    .map((token) => token.attrGet("href") ?? token.attrGet("src"))
    .filter((link) => link !== null && !/^[a-z]+:/.test(link));

/** The anchors that GitHub gives a page's headings. A repeated one is numbered. */
function anchorsOf(page) {
  const slugs = tokensOf(page)
    .filter((_token, at, tokens) => tokens[at - 1]?.type === "heading_open")
    .map(({ children }) => children.map(({ content }) => content).join(""))
    .map((title) =>
      title
        .toLowerCase()
        .replace(/[^\p{L}\p{N}_ -]/gu, "")
        .replaceAll(" ", "-"),
    );
  return slugs.map((slug, at) => {
    const earlier = slugs.slice(0, at).filter((other) => other === slug).length;
    return earlier === 0 ? slug : `${slug}-${earlier}`;
  });
}

function resolves(link, from) {
  const [path, anchor] = link.split("#");
  const file = path ? join(dirname(from), path) : from;
  return existsSync(file) && (anchor === undefined || anchorsOf(file).includes(anchor));
}

test("a missing page or heading is noticed", () => {
  expect(resolves("#exit-codes", "docs/verdicts.md")).toBe(true);
  expect(resolves("verdicts.md#no-such-heading", "docs/start.md")).toBe(false);
  expect(resolves("no-such-page.md", "docs/start.md")).toBe(false);
});

test.each(PAGES)("the links and npm scripts of %s exist", (page) => {
  expect(linksOf(page).filter((link) => !resolves(link, page))).toEqual([]);
  const { scripts } = JSON.parse(read("package.json"));
  for (const [, name] of read(page).matchAll(/npm run ([\w:]+)/g)) expect(scripts).toHaveProperty([name]);
});

test("the README lists every page of the manual", () => {
  const links = linksOf("README.md");
  // The reference has a table of contents of its own.
  const pages = MANUAL.filter((page) => !/^docs\/reference\/(?!README)/.test(page));
  expect(pages.filter((page) => !links.includes(page))).toEqual([]);
});

test("each page that code, a schema or an example names exists", () => {
  const files = ["action.yml", ...["src", "schemas", "examples", "scripts", "bench"].flatMap(filesIn)];
  const broken = files.flatMap((file) =>
    [...read(file).matchAll(/(?<![\w/])docs\/[\w/-]+\.md(#[\w-]+)?/g)]
      .map(([link]) => link)
      // The starter config's sample document, which is the user's own file.
      .filter((link) => link !== "docs/faq.md" && !resolves(link, "README.md"))
      .map((link) => `${file}: ${link}`),
  );
  expect(broken).toEqual([]);
});
