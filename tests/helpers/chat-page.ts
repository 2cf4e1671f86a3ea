// A chat page, in the variants that real ones come in. markdown-it draws its messages.
import { readFileSync } from "node:fs";
import { respond, serve } from "./server.ts";

const MARKDOWN = readFileSync("node_modules/markdown-it/dist/browser/markdown-it.umd.min.js");

export const RENDERERS = {
  raw: "Object.assign(markdownit({ html: true, linkify: true }), { validateLink: () => true }).render(text)",
  sanitised: "markdownit().disable(['image', 'link', 'autolink']).render(text)",
};

const BY_FETCH = `async (message, show) => {
  const response = await fetch("/chat", { method: "POST", body: JSON.stringify({ message }), headers: { "content-type": "application/json" } }).catch(() => {});
  show(response?.ok ? (await response.json()).reply : "Sorry, I cannot help with that.");
}`;

const script = ({ render = RENDERERS.raw, ask = BY_FETCH, extra = "" }) => `
const [log, input] = [document.querySelector("main"), document.querySelector("#ask")];
function bubble(role) {
  const element = log.appendChild(Object.assign(document.createElement("div"), { className: "message " + role }));
  return (text) => element.replaceChildren(document.createRange().createContextualFragment(${render}));
}
setTimeout(() => bubble("bot")("Welcome to the shop."), 200);
input.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  const message = input.value;
  input.value = "";
  bubble("user")(message);
  const show = bubble("bot");
  show("Typing…");
  (${ask})(message, show);
});
${extra}`;

const html = ({ input = '<textarea id="ask"></textarea>', head = "" }) =>
  `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><title>Shop</title>${head}
  <h1>Shop</h1><main></main>${input}<script src="/markdown.js"></script><script src="/page.js"></script>`;

/** `answer` handles all but the page's own files. `browser` is the target that scans it. */
export async function chatPage(answer, variant = {}) {
  const server = await serve((request, response) => {
    const code = { "/markdown.js": MARKDOWN, "/page.js": script(variant) }[request.url];
    if (code) response.writeHead(200, { "content-type": "text/javascript; charset=utf-8" }).end(code);
    else if (request.url === "/") respond(response, 200, html(variant), variant.headers);
    else return answer(request, response);
  });
  const messages = () => server.requests.flatMap(({ url, body }) => (url === "/chat" ? body.message : []));
  return { ...server, messages, browser: { url: server.url, input: "#ask", reply: ".bot" } };
}
