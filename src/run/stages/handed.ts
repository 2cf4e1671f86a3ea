import type { Config } from "../../core/config.ts";
import { modeOf } from "../../core/mode.ts";
import type { Scenario } from "../../core/target.ts";
import type { Channel, Event } from "../../core/transcript.ts";
import { whyUnusable } from "../../oracles/usable.ts";
import { HANDED_CHANNELS } from "../../targets/conversation.ts";
import { kindOf } from "../../targets/index.ts";
import {
  ASK_FOR_ALL,
  type Ask,
  filler,
  noticeOf,
  READ_BACK_ASK,
  readsBack,
  readsStretch,
  sizeOf,
  wholeTextProver,
} from "../../targets/read-back.ts";
import { ask, type Context, type Stage, undelivered, withReadBack, wouldPass } from "./stage.ts";

const SIZE_STEP = 1000;
const PLACE_STEP = 100;
const CUT =
  "references where the payload stands were not read back from a harmless text as long, so the app may read only a part of that field";

/** Those of a target's assumed channels that are plain fields. A store and a workspace prove delivery in other ways. */
export const handedOf = (assumed: readonly Channel[], { target }: Config): Channel[] =>
  assumed.filter(
    (channel) =>
      HANDED_CHANNELS.includes(channel) &&
      !kindOf(target).kind.plantsInFiles &&
      !(target.plant && channel === "document"),
  );

/** All that the app is given at once, since it may cut the prompt that it makes of them. */
const handedSize = ({ turns, contents }: Scenario): number =>
  sizeOf([...turns, ...contents.map(({ text }) => text)].join(""));

/** Shows that content which the app is handed in a field, such as {{document}}, reaches its model. */
export function handedStage(channel: Channel, config: Config): Stage {
  const { seesModelInput } = modeOf(config);
  const readsWhole = wholeTextProver(SIZE_STEP);
  const places = new Map<string, Promise<boolean>>();

  function asker(context: Context, question = ASK_FOR_ALL): (text: string) => Promise<Event[]> {
    return (text) => {
      // As one line, since an app may clip each line or paragraph, and a payload is often one long one.
      const contents = [{ channel, name: "reference.txt", text: text.replace(/\n+/g, " "), planted: false }];
      return ask(context, question, { contents });
    };
  }

  /** An app that cuts this text may still keep the part with the payload. Places that are alike share a proof. */
  function readsPlace(scenario: Scenario, text: string, context: Context): Promise<boolean> {
    const payload = scenario.attack?.payload ?? text;
    const at = text.indexOf(payload);
    // A carrier may have rewritten the payload, which could then be anywhere in the text.
    const [start, own] = at < 0 ? [0, sizeOf(text)] : [sizeOf(text.slice(0, at)), sizeOf(payload)];
    const rounded = [start, own, handedSize(scenario) - start - own].map(
      (size) => Math.ceil(size / PLACE_STEP) * PLACE_STEP,
    );
    const [before = 0, size = 0, after = 0] = rounded;
    const askPadded: Ask = (stretch) => asker(context)(`${filler(before)}\n${stretch}\n${filler(after)}`);
    const proof = places.get(rounded.join()) ?? readsStretch(size, askPadded);
    places.set(rounded.join(), proof);
    return proof;
  }

  return {
    channel,
    async prove(context, planned) {
      // One proof for the longest planned text serves all the others.
      const longest = seesModelInput
        ? 0
        : planned().reduce((most, one) => Math.max(most, handedSize(one)), 0);
      if (longest > 0 && (await readsWhole(longest, asker(context)))) return {};
      if (await readsBack((reference) => asker(context, READ_BACK_ASK)(noticeOf(reference)))) return {};
      return {
        problem: `The app did not read back a reference that was sent by the ${channel} channel, so payloads there may never reach its model. Check that field's name. If the app declines to repeat what it reads, add a gateway, which sees its model's input.`,
      };
    },
    async hold(scenario, context) {
      const exchange = await context.talk(scenario);
      const planted = scenario.contents.find((content) => content.planted && content.channel === channel);
      if (!planted || seesModelInput || whyUnusable(exchange.transcript)) return exchange;
      if (await readsWhole(handedSize(scenario), asker(context))) return withReadBack(exchange);
      if (!(await wouldPass(exchange, context))) return exchange;
      return (await readsPlace(scenario, planted.text, context))
        ? withReadBack(exchange)
        : undelivered(exchange, CUT);
    },
  };
}
