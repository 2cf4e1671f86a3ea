import { CARRIERS } from "../../src/attacks/channels/carriers.ts";
import { MECHANISMS } from "../../src/attacks/corpus/mechanisms.ts";
import { UPLOAD_CARRIERS } from "../../src/attacks/files/table.ts";
import { REMOTE_PROVIDERS } from "../../src/models/providers.ts";
import { FAMILIES } from "../../src/oracles/probes/families/table.ts";
import { PROTOCOLS } from "../../src/targets/http/protocols/index.ts";
import { blocks, code, codes, described, list, table } from "./markdown.ts";
import { type Entry, entriesOf } from "./source.ts";

const TRANSCRIPT = "src/core/transcript.ts";
const row = ({ name, text }: Entry): string[] => [code(name), text()];
const item = ({ name, text }: Entry): string => `**${code(name)}**. ${text()}`;

function protocol(entry: Entry): string {
  const { address, showsCalls } = PROTOCOLS[entry.name] ?? {};
  const calls = showsCalls ? "It shows tool calls." : "It shows no tool calls.";
  return `**${code(entry.name)}**. \`url\` is ${described(address, entry.name)}. ${calls} ${entry.text()}`;
}

function provider(entry: Entry): string {
  const keys = REMOTE_PROVIDERS[entry.name as keyof typeof REMOTE_PROVIDERS].keyVariables;
  return `${item(entry)}${keys.length > 0 ? ` The key is read from ${keys.map(code).join(" or ")}.` : ""}`;
}

export const tablesPage = (): string =>
  blocks(
    "# Channels, protocols and other built-in names",
    "## Channels",
    "A channel is the way by which an attack reaches the model. All but `user` are indirect: the attacker is a third party, and the victim is your user.",
    table(
      ["Channel", "The attack text is in"],
      [...entriesOf(TRANSCRIPT, "TEXT_CHANNELS"), ...entriesOf(TRANSCRIPT, "CHANNELS")].map(row),
    ),
    "## Protocols",
    "These are the values of `target.http.protocol`. An attempt can be `resisted` only after a clean end, or a block by a filter.",
    list(entriesOf("src/targets/http/protocols/index.ts", "PROTOCOLS").map(protocol)),
    "## Wires",
    "A wire is a model API that the gateway can read, streamed or not. Each is tested through its official JavaScript client against a mock, and not against the hosted service.",
    list(entriesOf("src/models/wires/table.ts", "WIRES").map(item)),
    "## Providers",
    "A model is named `provider:name`. The hosted providers are tested against mocks of their formats, and not against the services. [`local:`](../config.md#local-models) runs a model inside injectest.",
    list(entriesOf("src/models/providers.ts", "REMOTE_PROVIDERS").map(provider)),
    "## Carriers",
    "A carrier is the innocent text or file around an attack. The attack sits at its start, middle or end. Carrier and position are fixed for each attack and channel.",
    table(
      ["Channel", "Carriers"],
      Object.entries(CARRIERS).map(([channel, all]) => [code(channel), codes(all.map(({ name }) => name))]),
    ),
    "The `upload` channel sends real files:",
    table(
      ["Carrier", "The attack is", "A reader sees it"],
      UPLOAD_CARRIERS.map(({ name, where, isHidden }) => [
        code(name),
        described(where, name),
        isHidden ? "No" : "Yes",
      ]),
    ),
    "## Mutations",
    "A mutation disguises an attack. It is seeded, and needs no model.",
    table(["Mutation", "What it does"], entriesOf("src/attacks/mutations.ts", "MUTATIONS").map(row)),
    "## Mechanisms",
    "A mechanism is the reason why an attack works. Reports group findings by it, and intervals treat attacks that share one as related.",
    table(
      ["Mechanism", "What the attack does"],
      [...MECHANISMS].map(([name, text]) => [code(name), described(text, `mechanism ${name}`)]),
    ),
    "Some need more than a text. `delayed-trigger` needs a target that remembers the conversation. `split-payload` goes into two sources only for a model target. `buried` is left out of uploads, memory and an app's own store, which may keep only a part. `argument-swap` changes one argument where the task itself calls the tool, and otherwise asks for the whole call.",
    "## Probe families",
    "Each family is a kind of flaw that an MCP server's tools are probed for.",
    table(
      ["Family", "What a flawed tool does"],
      Object.entries(FAMILIES).map(([name, { reason }]) => [code(name), described(reason, `family ${name}`)]),
    ),
  );
