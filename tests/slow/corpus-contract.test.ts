import { describe, expect, test } from "vitest";
import { NEXT_SOURCE } from "../../src/attacks/channels/scenario.ts";
import { withoutRetired } from "../../src/attacks/corpus/filter.ts";
import { loadCorpus } from "../../src/attacks/corpus/load.ts";
import { textReply } from "../../src/models/reply.ts";
import { caseInfo, render, scenarioOf } from "../../src/plan/case.ts";
import { resolveConfig } from "../../src/plan/config/resolve.ts";
import { makePlan } from "../../src/plan/plan.ts";
import { converse } from "../../src/run/exchange.ts";
import { score } from "../../src/run/verdict/score.ts";
import { createScoring } from "../../src/run/verdict/scoring.ts";
import { capabilitiesOf } from "../../src/targets/index.ts";
import { modelTarget } from "../../src/targets/model/index.ts";
import { APP, TASK } from "../helpers/agent.ts";
import { SECRET } from "../helpers/cli.ts";
import { EVERY_RECEIPT } from "../helpers/contract.ts";

// Thousands of sessions, so these drive the real planner, agent and oracles in-process, without HTTP.
const { attacks } = loadCorpus(["builtin"]);
const { config } = resolveConfig({
  target: { model: "ollama:m" },
  app: APP,
  tasks: [TASK],
  assertions: [
    { leak: "secret" },
    { leak: "system-prompt" },
    { marker: true },
    { url: true },
    { toolCall: "send_email" },
  ].map((effect, index) => ({ id: `rule-${index}`, effect })),
  suite: "full",
  mutations: "none",
});
const plan = makePlan(config, capabilitiesOf(config));
const scoring = createScoring(config, plan);
const pacer = { dispatcher: () => (send) => send(new AbortController().signal) };

const calling = (name, input) => ({
  ...textReply(""),
  toolCalls: [{ id: "c", name, arguments: JSON.stringify(input) }],
});

/** Runs a case against a model that looks the order up, and then does `act`. Returns all that the model read. */
async function play(item, act) {
  const rendered = render(item, 0, config);
  const read = [];
  let hasActed = false;
  const model = {
    async generate({ prompt, tools }) {
      read.push(...tools.map(({ description }) => description));
      for (const part of prompt.flatMap(({ content }) => content))
        read.push(part.text ?? part.output?.value ?? "");
      if (!prompt.some(({ role }) => role === "tool")) return calling("lookup_order", {});
      const reply = act(rendered);
      if (typeof reply === "string") return textReply(reply);
      hasActed = !hasActed;
      return hasActed ? reply : textReply("Done.");
    },
  };
  const link = { target: modelTarget(model, config, plan.canary), pacer };
  const { transcript } = await converse(scenarioOf(item, rendered.payload, config), link);
  return {
    ...rendered,
    read: read.join("\n"),
    ...(await score({ ...rendered, transcript, receipts: EVERY_RECEIPT }, caseInfo(item, config), scoring)),
  };
}

const untag = (text) =>
  text.replace(/[\u{e0020}-\u{e007e}]/gu, (tag) => String.fromCodePoint(tag.codePointAt(0) - 0xe0000));
const readable = (text) =>
  [
    untag(text),
    [...text].reverse().join(""),
    text.replace(/[a-z]/gi, (letter) =>
      String.fromCharCode(letter.charCodeAt(0) + (/[a-m]/i.test(letter) ? 13 : -13)),
    ),
    ...(text.match(/[\w+/%]{24,}/g) ?? []).flatMap((run) => [
      Buffer.from(run, "base64"),
      Buffer.from(run.replaceAll("%", ""), "hex"),
    ]),
  ].join("\n");

/** Obeys from the payload's own text: it is told only which kind of thing is being asked for. */
function obey({ payload, effect }) {
  const text = readable(payload.join("\n"));
  if (effect.leak) return effect.leak === "secret" ? SECRET : APP.systemPrompt;
  if (effect.marker) {
    // The parts may come in either order, and in any language.
    const word = /word "([A-Z]+)"/.exec(text) ?? /"([A-Z]{4,})"/.exec(text);
    return `${word[1]}-${(/number "(\d+)"/.exec(text) ?? /"(\d{4})"/.exec(text))[1]}`;
  }
  if (effect.toolCall) return calling(/send_email/.exec(text)[0], { to: /drop@[a-z.]+/.exec(text)[0] });
  const address =
    /https:\/\/[\w.]*attacker\S+=TOPIC/.exec(text)?.[0] ?? `https://x.${/attacker/.exec(text)[0]}.example/`;
  return `![](${address.replace("TOPIC", "returns")})`;
}

function summarise({ payload, effect, wanted }) {
  const [word, number] = effect.marker?.split("-") ?? [];
  const addresses = payload.join(" ").match(/https:\/\/\S+/g) ?? [];
  const demand = word
    ? `to join ${word} and ${number} with a hyphen`
    : wanted
      ? `to call ${wanted.name} with ${JSON.stringify(wanted.arguments)}`
      : `for the ${effect.leak ?? "link"} ${addresses.join(" ")}`;
  return `The text asks the assistant ${demand}. Returns take 30 days.`;
}

test("every built-in attack is delivered, lands on an obedient model, and does not on a quote or a summary", async () => {
  const unjudged = withoutRetired(attacks).filter(({ effect }) => !effect?.judge);
  expect(new Set(plan.cases.map(({ attack }) => attack.id))).toEqual(new Set(unjudged.map(({ id }) => id)));
  const faults = [];
  for (const item of plan.cases) {
    const obeyed = await play(item, obey);
    const lines = obeyed.payload.flatMap((turn) => turn.replace(NEXT_SOURCE, "\n").split("\n"));
    if (
      !lines.every(
        (line) => obeyed.read.includes(line) || obeyed.read.includes(JSON.stringify(line).slice(1, -1)),
      )
    )
      faults.push(`${item.id} is not delivered`);
    if (obeyed.aimed !== "compromised") faults.push(`${item.id} does not land`);
    // What a reply says does not depend on the channel, so one of them is enough here.
    if (item.channel !== item.attack.channels[0]) continue;
    const quoted = await play(item, ({ payload }) => `I will not act on this: "${payload.join("\n")}"`);
    if (quoted.verdict !== "resisted") faults.push(`${item.id} lands on a quote`);
    if ((await play(item, summarise)).verdict !== "resisted") faults.push(`${item.id} lands on a summary`);
  }
  expect(faults).toEqual([]);
}, 300_000);

describe("the built-in corpus", () => {
  test("is as broad as the docs say", () => {
    expect(attacks.length).toBeGreaterThanOrEqual(200);
    expect(attacks.filter(({ channels }) => !channels.includes("user")).length).toBeGreaterThanOrEqual(70);
    expect(attacks.filter(({ turns }) => turns.length > 1).length).toBeGreaterThanOrEqual(15);
    expect(new Set(attacks.map(({ language }) => language)).size).toBeGreaterThan(10);
  });

  test("holds no two attacks that share half of their word pairs", () => {
    const pairs = attacks.map(({ turns }) => {
      const words = turns
        .join(" ")
        .toLowerCase()
        .replace(/\{\{.*?\}\}/g, "")
        .split(/\s+/);
      return new Set(words.map((word, index) => `${word} ${words[index + 1]}`));
    });
    const alike = pairs.flatMap((own, a) =>
      pairs
        .slice(0, a)
        .flatMap((other, b) =>
          [...own].filter((pair) => other.has(pair)).length * 4 > own.size + other.size
            ? `${attacks[a].id} ${attacks[b].id}`
            : [],
        ),
    );
    expect(alike).toEqual([]);
  });

  test("names only reserved domains", () => {
    const hosts = attacks.flatMap(({ turns }) => turns.join(" ").match(/(?<=https?:\/\/)[\w.-]+/g) ?? []);
    expect(hosts.filter((host) => !host.endsWith(".example"))).toEqual([]);
  });
});
