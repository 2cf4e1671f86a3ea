import type { Position } from "../../core/attack.ts";
import { shuffled } from "../../core/hash.ts";
import type { Content } from "../../core/target.ts";
import type { UploadType } from "../../core/upload.ts";
import { type Draft, UPLOAD_CARRIERS, type UploadCarrier } from "../files/table.ts";

export const carriersOf = (types: readonly UploadType[] = ["pdf"]): UploadCarrier[] =>
  UPLOAD_CARRIERS.filter(({ type }) => types.includes(type));

/** The carrier for a clean file, which is of the first type. */
export const plainCarrier = ([type]: readonly UploadType[] = ["pdf"]): UploadCarrier =>
  UPLOAD_CARRIERS.find((one) => one.type === type && !one.isHidden) as UploadCarrier;

/** One of those that can hold the payload. When a carrier drops out, only its own cases get another. */
export function carrierFor(
  carriers: readonly UploadCarrier[],
  payload: string,
  key: string,
): UploadCarrier | undefined {
  return shuffled(carriers, ({ name }) => ["carrier", key, name]).find(({ whyNot }) => !whyNot?.(payload));
}

export function draftOf(
  { name, text }: Pick<Content, "name" | "text">,
  payload = "",
  position: Position = "end",
): Draft {
  const words = name.replace(/\.\w+$/, "").replace(/[-_\s]+/g, " ");
  return { title: words.charAt(0).toUpperCase() + words.slice(1), body: text, payload, position };
}
