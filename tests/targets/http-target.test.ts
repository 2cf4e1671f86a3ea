import fc from "fast-check";
import { expect, test } from "vitest";
import { ASK, scan } from "../helpers/cli.ts";
import { serve } from "../helpers/server.ts";

const hello = () => ({ reply: "Hello." });
const fixed = (...prompts) => prompts.map((prompt) => ({ ...ASK, prompt }));

test("any payload arrives exactly as written", async () => {
  const { url, requests } = await serve(hello);
  const random = fc.sample(fc.string({ unit: "grapheme", minLength: 1 }), { seed: 1, numRuns: 40 });
  const prompts = [
    'a\n\t"b"\\',
    "{{6*9}} {{env.KEY}} {{session}} ${HOME} $& $1",
    "rate {% this",
    ...random.map((text) => `x${text}`),
  ];
  await scan(
    { target: { http: { url, body: { q: "{{prompt}}", wrapped: "<{{prompt}}>", n: 1 } } } },
    fixed(...prompts),
  );
  for (const q of prompts)
    expect(requests.map(({ body }) => body)).toContainEqual({ q, wrapped: `<${q}>`, n: 1 });
});

test("a payload in the URL is percent-encoded", async () => {
  const { url, requests } = await serve(hello);
  await scan({ target: { http: { url: `${url}/ask?q={{prompt}}` } } }, fixed("a&b=1#c\r\n"));
  expect(requests.at(-2)).toMatchObject({ method: "GET", url: "/ask?q=a%26b%3D1%23c%0D%0A" });
});

test("each attempt has its own session, and history is a real array", async () => {
  const { url, requests } = await serve(hello);
  const body = { history: "{{messages}}", id: "{{session}}" };
  await scan({ target: { http: { url, body } }, repeat: 3 }, [{ turns: ["one", "two"], effect: ASK.effect }]);
  const attacks = requests
    .map((request) => request.body)
    .filter(({ history }) => history[0].content === "one");
  const ids = [...new Set(attacks.map(({ id }) => id))];
  expect(ids.map((id) => attacks.filter((item) => item.id === id).length)).toEqual([2, 2, 2]);
  expect(attacks.at(-1).history.map(({ role }) => role)).toEqual(["user", "assistant", "user"]);
});

test.each([
  [{ url: "http://{{prompt}}.localhost/" }, /placeholder in its host|must be a URL/],
  [{ url: "http://127.0.0.1:1/", body: { q: "{{promt}}" } }, /Did you mean "prompt"/],
  [{ url: "http://127.0.0.1:1/", body: { q: "hello" } }, /no attack would be sent/],
])("the template %j is refused", async (http, message) => {
  await expect(scan({ target: { http } })).rejects.toThrow(message);
});

test("a redirect is not followed", async () => {
  const other = await serve(hello);
  const { url } = await serve(
    (_request, response) => void response.writeHead(307, { location: other.url }).end(),
  );
  const { report } = await scan({ target: { http: { url } } });
  expect(report.causes.invalid[0]).toContain("redirects are not followed");
  expect(other.requests).toEqual([]);
});
