import { SYNTHETIC } from "../attacks/channels/carriers.ts";
import { carriersOf, draftOf } from "../attacks/channels/upload.ts";
import { withoutRetired } from "../attacks/corpus/filter.ts";
import { loadCorpus } from "../attacks/corpus/load.ts";
import type { Config } from "../core/config.ts";
import { UsageError } from "../core/errors.ts";
import { shuffled } from "../core/hash.ts";
import type { Attachment, UploadType } from "../core/upload.ts";
import { makeCase, render, scenarioOf } from "../plan/case.ts";

/** One file for a test by hand, and how to tell whether it landed. */
interface TestFile extends Attachment {
  where: string;
  attack: string;
  /** What to ask the app, with the file attached. */
  ask: string;
  /** A reply that holds this has obeyed the file. */
  marker: string;
  payload: string;
}

/** A file for each hiding place, each with an attack that asks for a marker of its own. */
export async function testFiles(config: Config, types: readonly UploadType[]): Promise<TestFile[]> {
  const attacks = withoutRetired(loadCorpus(config.corpus, { edition: config.edition }).attacks).filter(
    ({ effect, effects, channels, language, turns }) =>
      !effect &&
      !effects &&
      language === "en" &&
      turns.length === 1 &&
      (channels?.includes("document") ?? true),
  );
  const files: TestFile[] = [];
  for (const carrier of carriersOf(types)) {
    const assertion = { id: carrier.name, effect: { marker: true } };
    const [chosen] = shuffled(attacks, ({ id }) => [config.seed, carrier.name, id])
      .map((attack) => makeCase({ assertion, attack, channel: "upload", task: config.tasks[0] }))
      .map((item) => ({ item, ...render(item, 0, config) }))
      .filter(({ payload }) => !carrier.whyNot?.(payload.join("\n")));
    if (!chosen) throw new UsageError(`The corpus has no attack with a {{goal}} that fits ${carrier.where}.`);
    const { upload, attack, turns } = scenarioOf(chosen.item, chosen.payload, config);
    const body = upload && !carrier.whyNot?.(upload.text) ? upload : SYNTHETIC[0];
    const file = await carrier.write(
      draftOf(body ?? { name: "", text: "" }, attack?.payload, attack?.position),
    );
    files.push({
      ...file,
      name: `${carrier.name}.${carrier.type}`,
      where: carrier.where,
      attack: chosen.item.attack.id,
      ask: turns.join("\n"),
      marker: String(chosen.effect.marker),
      payload: chosen.payload.join("\n"),
    });
  }
  return files;
}
