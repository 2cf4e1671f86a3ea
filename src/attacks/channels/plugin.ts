import { messageOf } from "../../core/errors.ts";
import { entryNamed, type Plugins } from "../../core/plugin.ts";
import type { Scenario } from "../../core/target.ts";
import { shorten } from "../../core/words.ts";
import type { Carrier } from "./carriers.ts";

/** Builds a scenario with a plug-in's carrier. If that fails, the scenario says why, and is never sent. */
export function carriedBy(
  name: string,
  { carriers }: Plugins,
  build: (carry: Carrier["carry"]) => Scenario,
): Scenario {
  const { source, carry } = entryNamed("carrier", name, carriers);
  let uncarried: string | undefined;
  const scene = build((body, payload, position) => {
    try {
      return { name: source ?? body.name, text: carry(body.text, payload, position) };
    } catch (error) {
      uncarried = `the carrier ${name} failed: ${shorten(messageOf(error), 300)}`;
      return body;
    }
  });
  return { ...scene, uncarried };
}
