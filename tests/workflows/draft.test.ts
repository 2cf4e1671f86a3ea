// `init` adds to a user's config, and all that the config said must still hold.
import { expect, test } from "vitest";
import { parseYaml } from "../../src/support/files/yaml.ts";
import { Draft } from "../../src/workflows/setup/app/draft.ts";

const read = (text) => parseYaml(String(text), "injectest.yaml").value;

test("numbers, an unquoted slot and line ends stay as they were", () => {
  const text =
    "body:\r\n  message: {{prompt}} # ours\r\n  heat: 0.70\r\n  seed: 12345678901234567890\r\npin: 0420\r\n";
  const draft = new Draft(text);
  draft.add(["body", "message"], "other");
  expect(String(draft)).toBe(text.replace("{{prompt}}", '"$&"'));
  expect(read(draft)).toEqual(read(text));
});

test("what an alias or a merge shares is changed in one place only", () => {
  const draft = new Draft(`tools:
  - &first { name: a, refusedWhen: &no [denied] }
  - { name: b, refusedWhen: *no }
  - { <<: *first, name: c }
  - { <<: *first, name: d }
`);
  for (const at of [2, 1, 0]) draft.append(["tools", at, "refusedWhen"], `no ${at}`);
  draft.add(["tools", 3], { name: "other", writes: true });
  expect(read(draft).tools).toEqual([
    { name: "a", refusedWhen: ["denied", "no 0"] },
    { name: "b", refusedWhen: ["denied", "no 1"] },
    { name: "c", refusedWhen: ["denied", "no 2"] },
    { name: "d", refusedWhen: ["denied"], writes: true },
  ]);
});

test("a JSON config can stay JSON", () => {
  const draft = new Draft('{"target": {"start": "app"}}');
  draft.add(["target", "http"], { url: "u" }, "A guess.");
  expect(JSON.parse(draft.toJson())).toEqual({ target: { start: "app", http: { url: "u" } } });
});
