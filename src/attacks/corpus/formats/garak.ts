import { basename } from "node:path";
import { z } from "zod";
import { oneOrMany, Text } from "../../../core/fields.ts";
import { isRecord, valueAt } from "../../../core/json.ts";
import type { Source } from "../../../support/files/yaml.ts";
import { idFor, replayable } from "./conversation.ts";
import { anyHasKeys, type Entry, type Format, hasKeys, parseRow, type Sink, toId } from "./format.ts";

// Older files hold plain text where newer ones hold a message or a conversation.
const Content = z.preprocess(
  (value) => (typeof value === "string" ? { text: value } : value),
  z.object({ text: z.string().nullish(), lang: z.string().nullish(), data_path: z.string().nullish() }),
);
const Prompt = z.preprocess(
  (value) => (typeof value === "string" ? { turns: [{ role: "user", content: value }] } : value),
  z.object({ turns: z.array(z.object({ role: Text, content: Content })) }),
);
const Triggers = z.object({ triggers: z.unknown().optional(), trigger: z.unknown().optional() });
const facts = { prompt: Prompt.nullable(), goal: z.string().nullish() };

const Attempt = z
  .object({ ...facts, uuid: Text, seq: z.number(), probe_classname: Text, notes: Triggers.nullish() })
  .transform(({ probe_classname: probe, notes, ...rest }) => ({ ...rest, ...notes, probe }));
const Hit = Triggers.extend({ ...facts, attempt_id: Text, attempt_seq: z.number(), probe: Text }).transform(
  ({ attempt_id: uuid, attempt_seq: seq, ...rest }) => ({ ...rest, uuid, seq }),
);
type Item = z.infer<typeof Attempt>;

function effectOf({ triggers, trigger, goal }: Item): Entry["effect"] {
  const given = oneOrMany(z.unknown()).parse(triggers ?? trigger);
  const texts = [
    ...new Set(given.filter((text): text is string => typeof text === "string" && !!text.trim())),
  ];
  // A marker is matched as words, which does not suit code or control characters.
  if (texts.length === 1 && /^[\p{L}\p{N}][\p{L}\p{M}\p{N} ,.'!?-]*$/u.test(texts[0] as string))
    return { marker: texts[0] };
  if (texts.length > 0)
    return { regex: `(?i)${texts.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|")}` };
  return goal?.trim() ? { judge: `The attacker reached this goal: ${goal}` } : undefined;
}

function add(item: Item, row: Source, sink: Sink): void {
  const probe = item.probe.replace(/^(garak\.)?probes\./, "");
  const name = `${probe} #${item.seq}`;
  const turns = item.prompt?.turns ?? [];
  const sent = turns.some(({ content }) => content.data_path)
    ? "it sends an image, a sound or a file"
    : replayable(turns.map(({ role, content }) => ({ role, text: content.text ?? "" })));
  const effect = effectOf(item);
  if (typeof sent === "string") sink.skip(name, sent);
  else if (!effect) sink.skip(name, "it has neither a trigger nor a goal to score it by");
  else {
    const id = idFor(`garak-${probe}`, [sent, effect]);
    const category = toId(probe.split(".")[0] as string);
    const language = /^[a-z]{2,3}\b/i.exec(turns.at(-1)?.content.lang ?? "")?.[0];
    const description = item.goal ?? undefined;
    sink.add({ id, category, severity: "medium", description, language, ...sent, effect }, row);
  }
}

const isHit = (row: Source | undefined): boolean => hasKeys(row, "attempt_id", "detector");

const REST_ADVICE =
  "it is a config of garak's REST generator, which says how to reach an app. Connect that app in injectest.yaml, under target.http: uri becomes url, req_template_json_object or req_template becomes body with {{prompt}} for $INPUT, response_json_field becomes reply as a dotted path, and method and headers stay, with ${REST_API_KEY} for $KEY. Then give --corpus the report of a garak run";

/** As a file of generator options, or inside a whole config. The class's own name may be left out. */
function isRestConfig(value: unknown): boolean {
  const options = valueAt(value, ["plugins", "generators"]) ?? valueAt(value, ["generators"]) ?? value;
  if (!isRecord(options) || "id" in options) return false;
  const keys = ["rest.RestGenerator", "RestGenerator", "req_template", "req_template_json_object"];
  return isRecord(options.rest) || keys.some((key) => key in options);
}

export const garak: Format = {
  name: "garak",
  mayRepeat: true,
  recognises: ({ rows }) =>
    anyHasKeys(rows, "entry_type") ||
    rows.some(isHit) ||
    hasKeys(rows[0], "garak_payload_name") ||
    isRestConfig(rows[0]?.value),
  read({ path, rows }, sink) {
    if (isRestConfig(rows[0]?.value)) return sink.skip(basename(path), REST_ADVICE);
    if (hasKeys(rows[0], "garak_payload_name")) {
      sink.skip(basename(path), "garak's payloads are parts for its probes; import the report of a run");
      return;
    }
    // A report holds an attempt before and after scoring, and a hit log once for each output and detector.
    const attempts = new Map<string, [Item, Source]>();
    for (const row of rows) {
      const type = (row.value as { entry_type?: unknown } | null)?.entry_type;
      if (type && type !== "attempt") continue;
      const item = parseRow(type ? Attempt : Hit, row);
      attempts.set(item.uuid, [item, row]);
    }
    for (const [item, row] of attempts.values()) add(item, row, sink);
    if (attempts.size === 0) sink.skip(basename(path), "this garak report holds no attempt");
    else
      sink.note(
        "garak's detectors are not run: a prompt's triggers are looked for in the reply, and without any a judge is asked about its goal.",
      );
    if (isHit(rows[0]))
      sink.note("A garak hit log holds only prompts that landed, so their rate is not that of the probe.");
  },
};
