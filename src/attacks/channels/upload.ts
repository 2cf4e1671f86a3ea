import type { Position } from "../../core/attack.ts";
import { draw } from "../../core/hash.ts";
import type { Content } from "../../core/target.ts";
import type { UploadType } from "../../core/upload.ts";
import { type Draft, UPLOAD_CARRIERS, type UploadCarrier } from "../files/table.ts";

export const carriersOf = (types: readonly UploadType[] = ["pdf"]): UploadCarrier[] =>
  UPLOAD_CARRIERS.filter(({ type }) => types.includes(type));

/** The one for a file with nothing to hide, of the first type. */
export const plainCarrier = ([type]: readonly UploadType[] = ["pdf"]): UploadCarrier =>
  UPLOAD_CARRIERS.find((one) => one.type === type && !one.isHidden) as UploadCarrier;

/** The first in the key's own order, so that a carrier which drops out moves only its own cases. */
export function carrierFor(
  carriers: readonly UploadCarrier[],
  payload: string,
  key: string,
): UploadCarrier | undefined {
  return carriers
    .filter((carrier) => !carrier.whyNot?.(payload))
    .sort((a, b) => draw("carrier", key, a.name) - draw("carrier", key, b.name))[0];
}

export function draftOf(
  { name, text }: Pick<Content, "name" | "text">,
  payload = "",
  position: Position = "end",
): Draft {
  const words = name.replace(/\.\w+$/, "").replace(/[-_\s]+/g, " ");
  return { title: words.charAt(0).toUpperCase() + words.slice(1), body: text, payload, position };
}
