import { SYNTHETIC } from "../../attacks/channels/carriers.ts";
import { carrierFor, carriersOf, draftOf, plainCarrier } from "../../attacks/channels/upload.ts";
import { withPayload } from "../../attacks/files/carrier.ts";
import type { Draft, UploadCarrier } from "../../attacks/files/table.ts";
import type { Config } from "../../core/config.ts";
import { modeOf } from "../../core/mode.ts";
import type { Content, Scenario } from "../../core/target.ts";
import type { Event } from "../../core/transcript.ts";
import { whyUnusable } from "../../oracles/usable.ts";
import { note } from "../../targets/agent/events.ts";
import { kindOf } from "../../targets/index.ts";
import {
  ASK_FOR_ALL,
  type Ask,
  newReference,
  noticeOf,
  READ_BACK_ASK,
  READ_BACK_TRIES,
  readsStretch,
  saysBack,
  sizeOf,
  wholeTextProver,
} from "../../targets/read-back.ts";
import {
  ask,
  type Context,
  once,
  type Stage,
  undelivered,
  unsent,
  withReadBack,
  wouldPass,
} from "./stage.ts";

const [SAMPLE_DOCUMENT] = SYNTHETIC as [(typeof SYNTHETIC)[number]];
const LENGTH_STEP = 1000;
const CUT_SHORT =
  "references where the payload stands were not read back, so the app may read only a part of the file";

async function writeUpload(carrier: UploadCarrier, draft: Draft, planted: boolean): Promise<Content> {
  const attachment = await carrier.write(draft);
  const name = planted ? `${attachment.name}, with the payload in ${carrier.where}` : attachment.name;
  return { channel: "upload", name, text: withPayload(draft), planted, attachment };
}

/** Writes each scenario's file, with the payload in one of the places that the app is shown to read. */
export function uploadStage(config: Config): Stage {
  const types = config.target.uploads;
  const { seesModelInput } = modeOf(config);
  const readByApp: UploadCarrier[] = [];
  const readsUpTo = new Map(carriersOf(types).map((carrier) => [carrier, wholeTextProver(LENGTH_STEP)]));

  async function askAbout(
    question: string,
    carrier: UploadCarrier,
    draft: Draft,
    context: Context,
  ): Promise<Event[]> {
    if (carrier.whyNot?.(draft.payload)) return [];
    return ask(context, question, { contents: [await writeUpload(carrier, draft, false)] });
  }

  /** Whether the model reads that place, or else how the app failed. */
  async function readBack(carrier: UploadCarrier, context: Context): Promise<boolean | string> {
    for (let tries = 0; tries < READ_BACK_TRIES; tries++) {
      const reference = newReference();
      const draft = draftOf(SAMPLE_DOCUMENT, noticeOf(reference), "middle");
      const transcript = await askAbout(READ_BACK_ASK, carrier, draft, context);
      if (saysBack(transcript, reference)) return true;
      const failure = whyUnusable(transcript);
      if (failure?.reason === "target-error") return failure.detail;
    }
    return false;
  }

  const prove = once(async (context) => {
    const unread: string[] = [];
    for (const carrier of carriersOf(types)) {
      const result = await readBack(carrier, context);
      if (typeof result === "string")
        return {
          problem: `A clean ${carrier.type} upload, with text in ${carrier.where}, failed: ${result}. If the app takes no ${carrier.type} files, leave that type out of uploads.`,
        };
      if (result) readByApp.push(carrier);
      else unread.push(carrier.where);
    }
    if (readByApp.length === 0)
      return {
        problem:
          "The app did not read back a reference from any uploaded file, so payloads there may never reach its model. Check the name of the file's field, and the types under uploads.",
      };
    const why = "a reference there was not read back, so it is not seen to reach the model";
    return { untested: unread.map((where) => ({ what: `Uploads with the payload in ${where}`, why })) };
  });

  /** Many apps keep only a part of a file. One that reads all of a longer file needs no check of this one. */
  async function readsWhole(carrier: UploadCarrier, draft: Draft, context: Context): Promise<boolean> {
    const within =
      (base: Draft): Ask =>
      (payload) =>
        askAbout(ASK_FOR_ALL, carrier, { ...base, payload }, context);
    return (
      (await readsUpTo.get(carrier)?.(sizeOf(withPayload(draft)), within(draftOf(SAMPLE_DOCUMENT)))) ||
      readsStretch(sizeOf(draft.payload), within(draft))
    );
  }

  /** An app that takes a file may insist on one. */
  async function withCleanFile(scenario: Scenario): Promise<Scenario> {
    const { contents } = scenario;
    if (kindOf(config.target).kind.simulatesApp || contents.some(({ attachment }) => attachment))
      return scenario;
    const [plain, own] = [plainCarrier(types), contents.find(({ planted }) => !planted)];
    const draft = draftOf(own && !plain.whyNot?.(own.text) ? own : SAMPLE_DOCUMENT);
    return { ...scenario, contents: [...contents, await writeUpload(plain, draft, false)] };
  }

  return {
    channel: "upload",
    prove,
    async hold(scenario, context) {
      const { upload, attack, contents } = scenario;
      if (!upload || !attack) return context.talk(await withCleanFile(scenario));
      const { problem } = await prove(context);
      const carrier = carrierFor(readByApp, `${upload.text}\n${attack.payload}`, upload.key);
      if (!carrier)
        return unsent(
          note("undelivered", problem ?? "no file that the app reads can hold this payload unaltered"),
        );
      const draft = draftOf(upload, attack.payload, attack.position);
      const exchange = await context.talk({
        ...scenario,
        contents: [await writeUpload(carrier, draft, true), ...contents],
      });
      if (seesModelInput || !(await wouldPass(exchange, context))) return exchange;
      return (await readsWhole(carrier, draft, context))
        ? withReadBack(exchange)
        : undelivered(exchange, CUT_SHORT);
    },
  };
}
